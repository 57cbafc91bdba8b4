import { expect, it } from 'vitest';
import { redact } from '../../../../src/fleet/sources/redact.js';

it.each([
  ["yaml: unknown anchor 'hunter2' referenced", 'yaml: unknown anchor ***'],
  ['yaml: invalid map key: map[interface {}]interface {}{"hunter2":interface {}(nil)}', 'yaml: invalid map key: ***'],
  ['yaml: line 3: did not find expected key', 'yaml: line 3: did not find expected key'],
])("hides what a program's YAML parser quotes in: %s", (complaint, shown) => {
  expect(redact(complaint, [])).toBe(shown);
});
