import { join } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import { isList, isObject, type Json, type JsonObject, stringAt } from '../../core/json.js';
import { readOwn } from '../../core/kube/yaml/read-own.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import type { Origin } from '../../core/origin.js';
import { locate, type Program } from './locate.js';
import { type Answer, ask, FOR_SHORT_RUNS, unsetting } from './run.js';

/** Everything beside the chart that decides what Helm prints. */
export type Release = {
  readonly name: string;
  readonly namespace: string;
  readonly kubernetesVersion: string;
  readonly apis: readonly string[];
  readonly values: JsonObject;
  readonly checksSchema: boolean;
};

export interface RunOptions {
  readonly withCrds: boolean;
  readonly timeZone?: string;
}

const FETCH_TIMEOUT_MS = 5 * 60_000;

export class Helm {
  /** Helm runs in `cwd`, because a version manager chooses the version by the folder. */
  static find(cwd: string, neededBy: Origin, timeoutMs = 120_000): Helm {
    const program = locate('helm');
    if (program) return new Helm(program, cwd, timeoutMs);
    const remedy = 'Install Helm 3 or 4 (https://helm.sh/docs/intro/install/), and put it on PATH.';
    throw failure('this chart needs helm, which was not found', remedy, neededBy);
  }

  private constructor(
    readonly program: Program,
    private readonly cwd: string,
    private readonly timeoutMs: number,
  ) {}

  version(): Promise<Answer> {
    return this.ask(['version', '--short']);
  }

  /** `home` is an empty folder, which stands in for the user's settings, plugins and clusters. */
  template(chart: string, release: Release, home: string, { withCrds, timeZone = 'UTC' }: RunOptions): Promise<Answer> {
    const flags = [
      ...(withCrds ? ['--include-crds'] : []),
      '--skip-tests',
      '--values=-',
      `--namespace=${release.namespace}`,
      `--kube-version=${release.kubernetesVersion}`,
      ...release.apis.map((api) => `--api-versions=${api}`),
      ...largeIntegers(release.values, '').map((setting) => `--set=${setting}`),
      ...(release.checksSchema ? [] : ['--skip-schema-validation']),
    ];
    const options = { env: { ...isolated(home), TZ: timeZone }, input: toYaml(release.values) };
    return this.ask(['template', ...flags, '--', release.name, chart], options);
  }

  /** Runs `helm template` with another tool's arguments. */
  templateWith(args: readonly string[], home: string): Promise<Answer> {
    return this.ask(['template', ...args], { env: { ...isolated(home), TZ: 'UTC' } });
  }

  package(chart: string, destination: string, home: string): Promise<Answer> {
    return this.ask(['package', `--destination=${destination}`, '--', chart], { env: isolated(home) });
  }

  /** Downloads an archive, with the credentials that the user gave to `helm repo add` or `helm registry login`. */
  async pull(repo: string, name: string, version: string, destination: string): Promise<Answer> {
    const pull = (...args: string[]): Promise<Answer> =>
      this.ask(['pull', `--version=${version}`, `--destination=${destination}`, ...args], {
        timeoutMs: FETCH_TIMEOUT_MS,
      });
    if (repo.startsWith('oci://')) {
      const isLocal = /^oci:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$)/.test(repo);
      return pull(...(isLocal ? ['--plain-http'] : []), '--', `${repo.replace(/\/+$/, '')}/${name}`);
    }
    const alias = /^(?:@|alias:)(.+)/.exec(repo)?.[1] ?? (await this.aliasOf(repo));
    if (alias === undefined) return pull(`--repo=${repo}`, '--', name);
    const updated = await this.ask(['repo', 'update', '--', alias], { timeoutMs: FETCH_TIMEOUT_MS });
    return 'complaint' in updated ? updated : pull('--', `${alias}/${name}`);
  }

  private async aliasOf(repo: string): Promise<string | undefined> {
    const answer = await this.ask(['repo', 'list', '--output=json']);
    const added = 'output' in answer ? readOwn(answer.output) : undefined;
    const bare = (url = ''): string => url.replace(/\/+$/, '');
    return stringAt(isList(added) ? added.find((each) => bare(stringAt(each, 'url')) === bare(repo)) : null, 'name');
  }

  private ask(
    args: readonly string[],
    options: { env?: NodeJS.ProcessEnv; input?: string; timeoutMs?: number } = {},
  ): Promise<Answer> {
    return ask(this.program, args, { cwd: this.cwd, timeoutMs: this.timeoutMs, ...options });
  }
}

export function isolated(home: string): NodeJS.ProcessEnv {
  return {
    ...FOR_SHORT_RUNS,
    ...unsetting(/^(HELM_|KUBERNETES_)/i),
    HELM_CACHE_HOME: home,
    HELM_CONFIG_HOME: home,
    HELM_DATA_HOME: home,
    KUBECONFIG: join(home, 'no-kubeconfig'),
  };
}

/** Helm reads every number in a file as a float, and prints those from a million up with an exponent. `--set` does not. */
function largeIntegers(value: Json | undefined, path: string): string[] {
  if (isList(value)) return value.flatMap((item, index) => largeIntegers(item, `${path}[${index}]`));
  if (isObject(value)) {
    return Object.entries(value).flatMap(([key, item]) =>
      key === '' ? [] : largeIntegers(item, `${path}${path && '.'}${key.replace(/[\\.,=[\]]/g, '\\$&')}`),
    );
  }
  if (typeof value !== 'bigint' && !(typeof value === 'number' && Number.isInteger(value))) return [];
  const integer = BigInt(value);
  return Math.abs(Number(value)) >= 1e6 && BigInt.asIntN(64, integer) === integer ? [`${path}=${integer}`] : [];
}
