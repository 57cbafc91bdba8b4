import { describe, expect, it } from 'vitest';
import { reviewAsHtml } from '../../../../src/views/diff/html.js';
import { COMMENT_BUDGET, reviewAsMarkdown } from '../../../../src/views/diff/markdown.js';
import { reviewAsText } from '../../../../src/views/diff/text.js';
import { configMap, deployment, yaml } from '../../../support/fleets.js';
import { fleetOf, reviewOf, reviewOfObjects } from '../../../support/reviews.js';

const everyFormat = (review) =>
  [reviewAsText, reviewAsMarkdown, reviewAsHtml, JSON.stringify].map((format) => format(review));
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

describe('Secrets', () => {
  const secret = (value) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db', annotations: { 'kubectl.kubernetes.io/last-applied-configuration': value } },
    data: { password: value },
    stringData: { pem: `a\n${value}\n`, same: 'hunter0' },
  });
  const carrier = (...manifests) => ({
    apiVersion: 'example.com/v1',
    kind: 'Work',
    metadata: { name: 'w' },
    spec: { manifests },
  });
  const sealed = (value, kind = 'Secret') =>
    yaml({ ...secret(value), kind, sops: { mac: value, lastmodified: value } });

  it.each([
    ['changed', [secret('hunter1')], [secret('hunter2')]],
    ['added', [], [secret('hunter2')]],
    ['changed inside another object', [carrier(secret('hunter1'))], [carrier(secret('hunter2'))]],
    ['added inside another object', [carrier()], [carrier(secret('hunter2'))]],
    ['changed in a SOPS file', [sealed('hunter1')], [sealed('hunter2')]],
    ['added in a SOPS file of another kind', [], [sealed('hunter2', 'ConfigMap')]],
    ['moved into a SOPS file', [secret('hunter1')], [sealed('hunter2')]],
  ])('show their keys and no value when %s', (_name, before, after) => {
    for (const shown of everyFormat(reviewOfObjects(before, after))) {
      expect(shown).toContain('password');
      expect(shown).not.toContain('hunter');
    }
  });

  it('show only the keys that changed', () => {
    const [{ items }] = reviewOfObjects([sealed('hunter1')], [sealed('hunter2')]).changes;
    expect(items[0].fields.map(({ path }) => path)).toEqual([
      'data.password',
      "metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']",
      'stringData.pem',
    ]);
  });
});

describe("users' text", () => {
  const text = '</script><!-- `a` | @name \x1b[31m $& {{data}}\n```\n/close\n````';
  const review = reviewOfObjects(
    [configMap('a', { x: 'a\n' })],
    [configMap('a', { x: text, [text]: 'v' }), configMap(text)],
  );

  it('drives no terminal', () => {
    expect(reviewAsText(review)).not.toContain('\x1b');
    expect(reviewAsText(review)).toContain('\\u001b[31m');
  });

  it('stays inside a code block that it cannot close', () => {
    const lines = reviewAsMarkdown(review).trimEnd().split('\n');
    const start = lines.indexOf('`````diff');
    expect(lines.slice(0, start).join()).not.toMatch(/@|script/);
    expect(lines.slice(start + 1, -1).filter((line) => !/^[-+!# ] /.test(line) || line.includes('`````'))).toEqual([]);
    expect(lines.at(-1)).toBe('`````');
  });

  it('closes no element', () => {
    expect(reviewAsHtml(review).match(/<\/script|<!--/g)).toEqual(['</script', '</script']);
  });
});

describe('text', () => {
  const review = reviewOfObjects([deployment('web')], [deployment('web', { replicas: 2 })]);

  it('has colour only when asked', () => {
    expect(reviewAsText(review, true)).toContain('\x1b[33m~ Deployment web\x1b[0m');
    expect(reviewAsText(review)).not.toContain('\x1b');
  });

  it('never shows our marks', () => {
    for (const shown of everyFormat(
      reviewOfObjects([deployment('web')], [deployment('web', { replicas: 2 }), configMap('a')]),
    )) {
      expect(shown).not.toContain('fanfold.dev');
    }
  });

  it('cuts a long line around its difference', () => {
    const long = (middle) => [configMap('a', { x: 'a'.repeat(5000) + middle + 'z'.repeat(5000) })];
    expect(reviewAsText(reviewOfObjects(long('OLD'), long('NEW')))).toMatch(/- …a+OLDz+…\n +\+ …a+NEWz+…\n$/);
  });
});

describe('markdown', () => {
  it('cuts the least risky to fit one comment, and says what it left out', () => {
    const units = (make) => Object.fromEntries(times(300, (index) => [`w${index}`, make(index)]));
    const data = (index, word) => ({
      file: times(20, (line) => `${word} ${index} ${line} 日本語のテキスト`).join('\n'),
    });
    const review = reviewOf(
      fleetOf(1),
      () => ({ ...units((index) => [configMap('a', data(index, 'old'))]), zoo: [deployment('a'), deployment('b')] }),
      () => ({ ...units((index) => [configMap('a', data(index, 'new'))]), zoo: [deployment('a', { image: 'x' })] }),
    );
    const comment = reviewAsMarkdown(review);
    const shown = comment.match(/^\*\*`w\d+`/gm).length;
    expect(Buffer.byteLength(comment)).toBeLessThan(COMMENT_BUDGET);
    expect(comment).toMatch(/#### Removals[^]*- Deployment b[^]*#### Pod restarts[^]*#### Other changes/);
    expect(comment).toContain(`#### Left out to fit one comment\n\n- Other changes: ${300 - shown} changes in`);
  });

  it('fits when the removals alone do not, and keeps the token', () => {
    const objects = times(3000, (index) => configMap(`${'n'.repeat(40)}-${index}`));
    const removals = objects.map(({ metadata }) => ({
      type: 'object',
      cluster: 'c0000',
      object: metadata.name,
      reason: '`'.repeat(900),
    }));
    const review = reviewOf(
      fleetOf(1),
      () => ({ shop: objects }),
      () => ({ shop: [deployment('a')] }),
      {
        guard: { removals, token: '3f9c1a27be04', approved: false },
        notices: times(3000, (index) => ({ message: `notice ${index}` })),
      },
    );
    const comment = reviewAsMarkdown(review);
    expect(Buffer.byteLength(comment)).toBeLessThan(COMMENT_BUDGET);
    expect(comment).toContain('--approve 3f9c1a27be04');
    expect(comment).not.toContain('Deployment a');
    expect(comment).toContain('- Other changes: 1 change in `shop`');
  });
});
