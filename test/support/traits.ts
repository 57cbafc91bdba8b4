import { expect, it } from 'vitest';
import { parse } from 'yaml';

import { FanfoldError } from '../../src/core/diagnostics.js';
import { planInMemory } from './compile.js';
import { cluster, placement, traitPolicy, yaml } from './fleets.js';

// Traits are tried through a whole plan in memory, so that their schemas, their order and the validation of their output count.

export const use = (type, properties = undefined, target = undefined) => ({ type, target, properties });

/** An object of any kind, with the rest of its fields as YAML or as a map. */
export function object(apiVersion, kind, id, rest = {}) {
  const [name, namespace] = id.split('/').reverse();
  const { metadata, ...fields } = typeof rest === 'string' ? parse(rest) : rest;
  return { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...fields };
}

export const podTemplate = (name = 'web', spec = {}) =>
  object('v1', 'PodTemplate', name, {
    template: {
      spec: { containers: [{ name, image: `example.com/${name}:1.0`, ports: [{ containerPort: 8080 }] }], ...spec },
    },
  });

/** The object with more in its pod spec. */
export const withPod = ({ spec: { template, ...spec }, ...rest }, more) => ({
  ...rest,
  spec: { ...spec, template: { ...template, spec: { ...template.spec, ...more } } },
});

function planWith(objects, traits, { files = {}, coded = [] } = {}) {
  const fleet = {
    'clusters/all.yaml': yaml(cluster('eu-1', { env: 'prod', region: 'eu' })),
    'templates/shop/all.yaml': yaml(...objects),
    'policies/everywhere.yaml': yaml(placement('everywhere')),
    'policies/traits.yaml': yaml(traitPolicy('traits', { traits })),
    ...files,
  };
  return planInMemory(fleet, coded);
}

/** The messages of the warnings that the traits give. */
export async function warningsOf(objects, traits) {
  const { diagnostics } = await planWith(objects, traits);
  return diagnostics.map(({ message }) => message).filter((message) => message.startsWith('trait '));
}

/** What one cluster gets of a workload of these objects under one policy with these traits, by `Kind/name`. */
export async function applyTraits(objects, traits, options = {}) {
  const bundle = (await planWith(objects, traits, options)).wanted.get('shop').get('eu-1');
  const all = [...bundle.objects, ...bundle.namespaces].map((each) => each.object);
  return Object.fromEntries(all.map((each) => [`${each.kind}/${each.metadata.name}`, each]));
}

/** The errors that the same fleet gives, each as `file:line: cause remedy`. */
export async function errorsOf(objects, traits, options = {}) {
  const error = await applyTraits(objects, traits, options).then(
    () => new FanfoldError([]),
    (thrown) => thrown,
  );
  if (!(error instanceof FanfoldError)) throw error;
  return error.diagnostics
    .filter(({ severity }) => severity === 'error')
    .map(({ file, line, message, remedy }) => `${file}:${line}: ${message} ${remedy}`);
}

/** One test for each `[name, objects, traits, text, options?]`: there is exactly one error, and it holds the text. */
export function itRefuses(cases) {
  it.each(cases.map(([name, objects, traits, text, options]) => [name, { objects, traits, text, options }]))(
    'refuses %s',
    async (_name, { objects, traits, text, options }) => {
      const errors = await errorsOf(objects, traits, options);
      expect(errors, errors.join('\n')).toEqual([expect.stringContaining(text)]);
    },
  );
}

export const podOf = (each) => each.spec.template.spec;
