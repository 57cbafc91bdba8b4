import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { base, merged, pod, web } from '../../../support/merge.js';
import { describeWith } from '../../../support/tools.js';

describeWith(['kubectl'], 'beside kubectl patch', () => {
  it.each([
    ['sets and deletes fields', 'metadata: {labels: {tier: null, team: shop}}\nspec: {replicas: 3}'],
    ['merges an item by its key', web('image: "web:2", env: [{name: MODE, value: safe}]')],
    ['deletes an item', pod('containers: [{name: proxy, $patch: delete}, {name: absent, $patch: delete}]')],
    ['replaces a keyed list', web('env: [{$patch: replace}, {name: ONLY, value: one}]')],
    ['replaces a map', 'metadata: {labels: {$patch: replace, only: one}}'],
    ['replaces lists without keys', pod('tolerations: [{key: gpu}], containers: [{name: web, args: [check]}]')],
    ['drops the nulls of a new map', web('resources: {limits: {cpu: "1", memory: null}}')],
    ['deletes from a set', 'metadata: {$deleteFromPrimitiveList/finalizers: [a.io/one]}'],
    ['retains the listed keys', 'spec: {strategy: {$retainKeys: [type], type: Recreate}}'],
  ])('%s', (_, patch) => {
    const args = ['patch', '--local', '--filename=-', '--output=json', `--patch=${JSON.stringify(parse(patch))}`];
    const theirs = JSON.parse(execFileSync('kubectl', args, { input: JSON.stringify(base), encoding: 'utf8' }));
    expect(theirs).not.toEqual(base);
    expect(merged(patch)).toEqual(theirs);
  });
});
