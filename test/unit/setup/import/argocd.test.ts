import { describe, expect, it } from 'vitest';
import { matcherOf } from '../../../../src/setup/import/argocd/globs.js';
import { express, generalise, placeholder } from '../../../../src/setup/import/argocd/placeholders.js';
import { isHarmless, syncOf } from '../../../../src/setup/import/argocd/settings.js';

describe('the sync of a workload', () => {
  const automated = { prune: true, selfHeal: true };
  const policy = (syncPolicy) => ({ argocd: { syncPolicy } });
  const rules = [{ kind: 'Secret', jsonPointers: ['/data'] }];
  it.each([
    ['the defaults', true, { syncPolicy: { automated, syncOptions: ['ServerSideApply=true'] } }, {}],
    ['no automatic sync', true, {}, policy({ automated: { enabled: false } })],
    [
      'one that is off',
      true,
      { syncPolicy: { automated: { enabled: false, prune: true } } },
      policy({ automated: { enabled: false } }),
    ],
    ['no pruning', true, { syncPolicy: { automated: {} } }, policy({ automated: { prune: false, selfHeal: false } })],
    ['no finalizer', false, { syncPolicy: { automated } }, policy({ syncOptions: ['Delete=false'] })],
    ['neither', false, { syncPolicy: { automated: { selfHeal: true } } }, { prune: false }],
    [
      'retries',
      true,
      { syncPolicy: { automated, retry: { limit: 3 } } },
      policy({ retry: { limit: 3, refresh: false, backoff: { maxDuration: '3m' } } }),
    ],
    [
      'a project, and ignored fields',
      true,
      { project: 'a', destination: { namespace: 'b' }, ignoreDifferences: rules, syncPolicy: { automated } },
      { argocd: { project: 'a', destination: { namespace: 'b' }, ignoreDifferences: rules } },
    ],
  ])('for %s', (_name, cascades, spec, sync) => {
    const finalizers = cascades ? ['resources-finalizer.argocd.argoproj.io/background'] : [];
    expect(syncOf({ metadata: { finalizers }, spec })).toEqual(sync);
  });
});

it.each([
  [['syncOptions', 'ServerSideApply'], undefined, 'true', true],
  [['syncOptions', 'ServerSideApply'], 'false', 'true', false],
  [['syncOptions', 'Replace'], undefined, 'true', false],
  [['retry', 'limit'], undefined, 10, true],
  [['retry', 'limit'], undefined, 0, false],
  [['prune'], undefined, true, false],
])('%j going from %s to %s is harmless: %s', (path, old, now, expected) => {
  expect(isHarmless({ path, old, now })).toBe(expected);
});

it.each([
  ['apps/*', 'apps/a/b', false, false],
  ['apps/**', 'apps/a/b', false, false],
  ['apps/[a-c]?', 'apps/b1', false, true],
  ['apps/*.json', 'apps/a/b.json', true, true],
  ['apps/*.json', 'apps/a-json', true, false],
  ['{a/*,*.txt}', 'b/c.txt', true, true],
  ['[z-a]', 'a', true, false],
])('the pattern %s on %s, crossing folders %s, gives %s', (pattern, path, crossesFolders, expected) => {
  expect(matcherOf(pattern, { crossesFolders })(path)).toBe(expected);
});

describe('a placeholder', () => {
  const cluster = { name: 'eu', labels: { size: '3', 'a.b/on': 'true' }, spec: {} };
  const [name, size, on] = [['name'], ['labels', 'size'], ['labels', 'a.b/on']].map((path) => placeholder({ path }));
  it.each([
    ['in text', 'eu-${{ x }}', `${name}-\${{ x }}`, '${{ cluster.name }}-$${{ x }}'],
    ['read as a number', 3, size, '${{ int(cluster.labels.size) }}'],
    ['read as a boolean', true, on, "${{ bool(cluster.labels['a.b/on']) }}"],
    [
      'with a default',
      "it's",
      placeholder({ path: ['properties', 'a'], or: "it's" }),
      "${{ cluster.properties.?a.orValue('it\\'s') }}",
    ],
    ['that a function changed', 'EU', name.toUpperCase(), 'EU'],
    ['that gives another value', 'us', name, 'us'],
  ])('%s', (_name, real, general, expected) => {
    expect(express(generalise([real], [general], cluster))).toEqual([expected]);
  });
});
