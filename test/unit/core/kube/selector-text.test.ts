import { expect, it } from 'vitest';
import { describeRequirement } from '../../../../src/core/kube/labels.js';
import { parseSelector } from '../../../../src/core/kube/selector-text.js';

it.each([
  [' a.io/b == c , d!=e', 'a.io/b=c; d!=e'],
  ['region in (eu, us),env notin(dev,test),gpu,! edge', 'region in (eu, us); env notin (dev, test); gpu; !edge'],
  ['a=', 'a='],
  ['a=b,', 'a part of it is empty'],
  ['region: eu', '"region: eu" is not a requirement'],
  ['a=b=c', '"a=b=c" is not a requirement'],
  ['!a=b', '"!a=b" is not a requirement'],
  ['a>1', '"a>1" is not the name of a label'],
  ['region=eu-*', '"eu-*" is not the value of a label'],
])('reads %s', (text, wanted) => {
  const parsed = parseSelector(text);
  expect('problem' in parsed ? parsed.problem : parsed.map(describeRequirement).join('; ')).toBe(wanted);
});
