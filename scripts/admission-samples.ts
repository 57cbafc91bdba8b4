// Compares a build's verdicts with those that three public projects expect of an API server.
// Usage: npm run admission:samples -- FOLDER, where FOLDER holds checkouts named as the keys of SETS below.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { type Json, type JsonObject, parseJson, setIn, stringAt } from '../src/core/json.js';
import { build, type Diagnostic, FanfoldError } from '../src/index.js';

interface Sample {
  readonly name: string;
  readonly expected: string;
  readonly documents: readonly string[];
  /** A refusal counts only if its message has this. */
  readonly by?: string;
}

const text = (...path: string[]): string => readFileSync(join(...path), 'utf8');
const yamlIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.yaml'))
    .sort();
const namespace = (labels: JsonObject): string =>
  stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default', labels } });

/** `spec.containers.[0].name=web`, as Kubescape's tests write a change. */
function edited(document: string, changes: readonly string[]): string {
  const change = (object: Json, written: string): Json => {
    const [field = '', value = ''] = written.split('=');
    const path = field.split('.').map((step) => (step.startsWith('[') ? Number(step.slice(1, -1)) : step));
    return setIn(object, path, value === 'null' ? null : (parseJson(value) ?? value));
  };
  return JSON.stringify(changes.reduce(change, parse(document, { version: '1.1', uniqueKeys: false }) as Json));
}

/** Each gives its samples, and the documents that every cluster gets besides. */
const SETS: Readonly<Record<string, (root: string) => { samples: Sample[]; common: string[] }>> = {
  'cel-admission-library': (root) => ({
    common: [text(root, 'configuration/policy-configuration-definition.yaml'), namespace({})],
    samples: readdirSync(join(root, 'controls')).flatMap((control) => {
      if (!existsSync(join(root, 'controls', control, 'tests.json'))) return [];
      const policy = text(root, 'controls', control, 'policy.yaml');
      const by = stringAt(parse(policy) as Json, 'metadata', 'name');
      const resource = (file: string, changes: string[]): string => edited(text(root, 'test-resources', file), changes);
      type Test = Record<'name' | 'template' | 'expected', string> & {
        field_change_list?: string[];
        binding_template?: string;
        param_template?: string;
      };
      return (JSON.parse(text(root, 'controls', control, 'tests.json')) as Test[]).map((test) => ({
        ...{ name: `${control}: ${test.name}`, expected: test.expected, by },
        documents: [
          policy,
          resource(test.binding_template ?? 'policy-binding.yaml', [`spec.policyName=${by}`]),
          resource(test.param_template ?? 'default-control-configuration.yaml', ['metadata.name=placeholder']),
          resource(test.template, test.field_change_list ?? []),
        ],
      }));
    }),
  }),
  'gateway-api': (root) => ({
    common: yamlIn(join(root, 'config/crd/standard')).map((file) => text(root, 'config/crd/standard', file)),
    samples: Object.entries({ 'examples/standard': 'pass', 'hack/invalid-examples/standard': 'fail' }).flatMap(
      ([folder, expected]) =>
        yamlIn(join(root, folder)).map((file) => ({
          name: `${folder}/${file}`,
          expected,
          documents: [text(root, folder, file)],
        })),
    ),
  }),
  'pod-security-admission': (root) => ({
    common: [],
    samples: yamlIn(join(root, 'test/testdata')).map((name) => {
      const [level, version, expected = ''] = name.split('/');
      // Some are named with a "_", so the project's own tests give each another name too.
      const pod = edited(text(root, 'test/testdata', name), ['metadata.name=sample']);
      const labels = {
        'pod-security.kubernetes.io/enforce': level,
        'pod-security.kubernetes.io/enforce-version': version,
      };
      return { name, expected, by: 'Pod Security', documents: [namespace(labels), pod] };
    }),
  }),
};

/** Builds a fleet in which each sample has a workload and a cluster of its own. */
async function diagnosticsOf(samples: readonly Sample[], common: readonly string[]): Promise<readonly Diagnostic[]> {
  const root = mkdtempSync(join(tmpdir(), 'fanfold-samples-'));
  const write = (path: string, documents: readonly string[]): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), documents.join('\n---\n'));
  };
  const ours = (kind: string, name: string, spec: JsonObject): string =>
    stringify({ apiVersion: 'fanfold.dev/v1', kind, metadata: { name }, spec });
  for (const [index, { documents }] of samples.entries()) {
    const [name, names] = [`s${index}`, [`s${index}`]];
    write(`templates/${name}.yaml`, documents);
    write(`clusters/${name}.yaml`, [ours('Cluster', name, {})]);
    write(`policies/${name}.yaml`, [
      ours('PlacementPolicy', name, {
        workloads: { names: common.length > 0 ? [name, 'common'] : names },
        clusters: { names },
      }),
    ]);
  }
  if (common.length > 0) write('templates/common.yaml', common);
  write('fanfold.yaml', ['validation: strict']);
  try {
    return (await build({ root, dryRun: true })).diagnostics;
  } catch (error) {
    if (error instanceof FanfoldError) return error.diagnostics;
    throw error;
  } finally {
    rmSync(root, { recursive: true });
  }
}

for (const [name, read] of Object.entries(SETS)) {
  const { samples, common } = read(join(process.argv[2] ?? '.', name));
  let [agreed, refused] = [0, 0];
  for (let start = 0; start < samples.length; start += 200) {
    const some = samples.slice(start, start + 200);
    const diagnostics = await diagnosticsOf(some, common);
    for (const [index, { name, expected, by = '' }] of some.entries()) {
      const own = diagnostics.filter(
        ({ file, clusters }) => file === `templates/s${index}.yaml` || clusters?.includes(`s${index}`),
      );
      const has = (wanted: string, part: string): boolean =>
        own.some(({ severity, message }) => severity === wanted && message.includes(part));
      const verdict = has('error', by)
        ? 'fail'
        : has('error', '')
          ? 'invalid'
          : by && has('warning', by)
            ? 'warn'
            : 'pass';
      if (verdict === expected) agreed++;
      else console.log(`  ${name}: ${verdict}, not ${expected}. ${own.map(({ message }) => message).join('; ')}`);
      if (expected !== 'fail' && has('error', '')) refused++;
    }
  }
  console.log(`${name}: ${agreed} of ${samples.length} verdicts agree; ${refused} valid refused`);
}
