import { formatDuration } from '../../core/duration.js';
import { getIn, isList, type Json, listAt, objectAt, parseJson, stringAt } from '../../core/json.js';
import type { Question } from '../../core/model/wave-checks.js';
import { type Credential, PREFIX } from './credentials.js';

/** At least one sample, or why there is none. What follows a colon in `doubt` is detail, and may vary between runs. */
export type Answer = { readonly samples: readonly Sample[] } | { readonly doubt: string };

export interface Sample {
  /** Its labels, as PromQL writes them. Empty if it has none. */
  readonly series: string;
  /** May be NaN or infinite. */
  readonly value: number;
}

export interface Call {
  /** The instant that the query is about. */
  readonly time: string;
  readonly credential: Credential;
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

const LARGEST_ANSWER_MIB = 4;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const NOT_FINITE = new Map([
  ['NaN', Number.NaN],
  ['+Inf', Infinity],
  ['-Inf', -Infinity],
]);
const GARBLED = { doubt: 'the answer is not a result of the Prometheus API' };

/** Runs an instant query. Whatever goes wrong is in the answer, and no part of the credential is. */
export async function ask({ url, query }: Question, { time, credential, timeoutMs, signal }: Call): Promise<Answer> {
  const quote = (text: string): string => credential.secrets.reduce((rest, each) => rest.replaceAll(each, '***'), text);
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeoutMs);
  try {
    const response = await fetch(`${url}api/v1/query?${new URLSearchParams({ query, time }).toString()}`, {
      headers: { accept: 'application/json', ...credential.headers },
      redirect: 'manual',
      signal: signal ? AbortSignal.any([late.signal, signal]) : late.signal,
    });
    const text = await textOf(response);
    if (text === undefined) return { doubt: `the answer is larger than ${LARGEST_ANSWER_MIB} MiB` };
    const body = parseJson(text);
    return response.status === 200 ? readAnswer(body, quote) : refusal(response.status, body, credential, quote);
  } catch (error) {
    if (late.signal.aborted) return { doubt: `Prometheus took more than ${formatDuration(timeoutMs)}` };
    const { code, message = 'no cause given' } = ((error as Error).cause ?? {}) as Partial<NodeJS.ErrnoException>;
    return { doubt: `Prometheus cannot be reached: ${code ?? quote(message)}` };
  } finally {
    clearTimeout(timer);
  }
}

async function textOf({ body }: Response): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > LARGEST_ANSWER_MIB * 2 ** 20) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

type Quote = (text: string) => string;

function refusal(status: number, body: Json | undefined, { secrets }: Credential, quote: Quote): Answer {
  const said = `Prometheus answered ${status}`;
  if (status >= 300 && status < 400) return { doubt: `${said}, and redirects are not followed` };
  if (status === 401 || status === 403) {
    const why = secrets.length > 0 ? 'refusing the credential' : `and no ${PREFIX}_URL gives a credential for it`;
    return { doubt: `${said}, ${why}` };
  }
  const error = stringAt(body, 'error');
  return { doubt: error === undefined ? said : `${said}: ${quote(error)}` };
}

function readAnswer(body: Json | undefined, quote: Quote): Answer {
  if (stringAt(body, 'status') !== 'success') {
    const error = stringAt(body, 'error');
    return error === undefined ? GARBLED : { doubt: `the query failed: ${quote(error)}` };
  }
  // These say that a part of the data is missing. VictoriaMetrics has the second.
  const [warning] = listAt(body, 'warnings');
  if (warning !== undefined)
    return typeof warning === 'string' ? { doubt: `the answer has a warning: ${quote(warning)}` } : GARBLED;
  if (getIn(body, ['isPartial']) === true) return { doubt: 'the answer is partial' };

  const [type, result] = [stringAt(body, 'data', 'resultType'), getIn(body, ['data', 'result'])];
  if (type === 'matrix' || type === 'string')
    return { doubt: `the query gives a ${type}, and must give an instant vector or a scalar` };
  if (!isList(result) || (type !== 'vector' && type !== 'scalar')) return GARBLED;
  const samples: Sample[] = [];
  for (const each of type === 'scalar' ? [{ value: result }] : result) {
    const text = stringAt(each, 'value', 1) ?? '';
    const value = NUMBER.test(text) ? Number(text) : NOT_FINITE.get(text);
    if (value === undefined) return objectAt(each, 'histogram') ? { doubt: 'the query gives a histogram' } : GARBLED;
    const labels = Object.entries(objectAt(each, 'metric') ?? {}).flatMap(([key, label]) =>
      typeof label === 'string' && key !== '__name__' ? `${key}="${label}"` : [],
    );
    samples.push({ value, series: labels.length > 0 ? quote(`{${labels.join(', ')}}`) : '' });
  }
  return samples.length > 0 ? { samples } : { doubt: 'the query gives no data' };
}
