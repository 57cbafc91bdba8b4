import { failure } from '../../core/diagnostics.js';
import { isList, isObject, type JsonObject, parseJson, stringAt } from '../../core/json.js';
import { run } from './run.js';

export interface KubectlOptions {
  /** The kubeconfig context, or undefined for the current one. */
  readonly context: string | undefined;
  /** For each call. */
  readonly timeoutMs: number;
  /** When, by `Date.now()`, all calls must have ended. */
  readonly deadline?: number;
  readonly signal?: AbortSignal;
}

export interface ApiFailure {
  /** `forbidden`, `not-found` and `failed` concern one path; the others, the whole cluster. */
  readonly problem: 'forbidden' | 'not-found' | 'failed' | 'unauthorised' | 'unreachable' | 'timeout' | 'garbage';
  /** Our own wording, because kubectl's message can quote a credential or whatever the server sent. */
  readonly message: string;
}

export type ApiAnswer<T> = { readonly value: T } | ApiFailure;

const PAGE_SIZE = 500;
const MOST_PAGES = 1000;

/** Patterns in kubectl's error output. The first that matches is used. */
const COMPLAINTS: readonly (readonly [RegExp, ApiFailure['problem'], string])[] = [
  [/^Error from server \(Forbidden\)/m, 'forbidden', 'reading it is forbidden'],
  [/^Error from server \(NotFound\)/m, 'not-found', 'the server does not serve it'],
  [/You must be logged in|\(Unauthorized\)|Please enter Username/, 'unauthorised', 'the credentials were refused'],
  [/^Error from server/m, 'failed', 'the server answered with an error'],
  [/context .* does not exist|context was not found/, 'unreachable', 'the kubeconfig has no such context'],
  [/error loading config file|invalid configuration/, 'unreachable', 'the kubeconfig cannot be used'],
  [/getting credentials/, 'unauthorised', "the kubeconfig's credential plugin failed"],
  [/x509:|tls:/, 'unreachable', 'the TLS handshake failed'],
  [/refused/, 'unreachable', 'the connection was refused'],
  [/no such host|server misbehaving/, 'unreachable', "the server's name does not resolve"],
  [/timeout|deadline exceeded/i, 'timeout', 'the server did not answer in time'],
];

const GARBAGE: ApiFailure = { problem: 'garbage', message: "the answer is not a Kubernetes API's" };

/** Reads one cluster's API. It can only GET, and leaves authentication to kubectl. */
export class Kubectl {
  constructor(private readonly options: KubectlOptions) {}

  /** The JSON at a path such as `/version`. Only a missing kubectl throws. */
  async get(path: string): Promise<ApiAnswer<JsonObject>> {
    const { context, deadline = Infinity, signal } = this.options;
    const timeoutMs = Math.max(Math.min(this.options.timeoutMs, deadline - Date.now()), 0);
    const args = ['get', ...(context === undefined ? [] : [`--context=${context}`]), `--raw=${path}`];
    const { outcome, stdout, stderr } = await run('kubectl', args, { timeoutMs, signal });
    switch (outcome) {
      case 'ok': {
        const value = parseJson(stdout.toString());
        return isObject(value) ? { value } : GARBAGE;
      }
      case 'failed':
        return failureOf(stderr);
      case 'overflow':
        return { problem: 'garbage', message: 'the answer is too large' };
      case 'timeout':
      case 'aborted':
        return { problem: 'timeout', message: 'the server did not answer in time' };
      case 'missing':
        throw failure('kubectl is not on the PATH', 'Install kubectl; Fanfold reads clusters through it.');
    }
  }

  /**
   * Every item of a collection, page by page. `keep` reduces each item before the next page is read, to save memory.
   */
  async list<T>(
    path: string,
    query: Readonly<Record<string, string>>,
    keep: (item: JsonObject) => T | undefined,
  ): Promise<ApiAnswer<T[]>> {
    const kept: T[] = [];
    const parameters = new URLSearchParams({ ...query, limit: `${PAGE_SIZE}` });
    for (let page = 0; page < MOST_PAGES; page++) {
      const answer = await this.get(`${path}?${parameters.toString()}`);
      if ('problem' in answer) return answer;
      const items = answer.value.items === null ? [] : answer.value.items;
      if (!isList(items) || !items.every(isObject)) return GARBAGE;
      kept.push(...items.flatMap((item) => keep(item) ?? []));
      const next = stringAt(answer.value, 'metadata', 'continue');
      if (!next) return { value: kept };
      if (next === parameters.get('continue')) break;
      parameters.set('continue', next);
    }
    return GARBAGE;
  }
}

function failureOf(stderr: string): ApiFailure {
  const known = COMPLAINTS.find(([pattern]) => pattern.test(stderr));
  return { problem: known?.[1] ?? 'unreachable', message: known?.[2] ?? 'kubectl could not connect' };
}
