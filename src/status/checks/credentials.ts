import { groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { StringMap } from '../../core/json.js';
import { asFolder, faultOfUrl } from '../../core/model/wave-checks.js';

// The environment names both a credential and the addresses that may have it. A policy names neither, so it cannot
// choose what is sent where.

export interface Credential {
  readonly headers: StringMap;
  /** What must not be repeated, should a server quote it. */
  readonly secrets: readonly string[];
}

export const PREFIX = 'FANFOLD_PROMETHEUS';
const VARIABLE = new RegExp(`^(${PREFIX}(?:_\\w+)?)_(?:URL|TOKEN|USERNAME|PASSWORD|TENANT)$`);
const NONE: Credential = { headers: {}, secrets: [] };

/** Gives the credential for a server's address: that of the closest match. */
export function readCredentials(env: NodeJS.ProcessEnv, diagnostics: Diagnostics): (url: string) => Credential {
  const names = Object.keys(env).filter((name) => name.startsWith(`${PREFIX}_`) && env[name]?.trim());
  const grants = [...groupBy(names.sort(), (name) => VARIABLE.exec(name)?.[1])].flatMap(([set, members]) => {
    const found = set === undefined ? 'no such variable is known' : readSet(set, env);
    if (typeof found !== 'string') return found;
    diagnostics.warning(undefined, `ignoring ${members.join(', ')}: ${found}`, 'See docs/reference/checks.md.');
    return [];
  });
  const isWild = ({ scope }: Grant): number => Number(scope.hostname.startsWith('*.'));
  grants.sort((a, b) => isWild(a) - isWild(b) || b.scope.href.length - a.scope.href.length);
  return (url) => grants.find(({ scope }) => covers(scope, new URL(url)))?.credential ?? NONE;
}

interface Grant {
  readonly scope: URL;
  readonly credential: Credential;
}

/** The grants of the variables that start with `set`, or what is wrong with them. */
function readSet(set: string, env: NodeJS.ProcessEnv): Grant[] | string {
  // A value that came from a file often ends in a line break.
  const read = (key: string): string => env[`${set}_${key}`]?.trim() ?? '';
  const [token, username, password, tenant] = [read('TOKEN'), read('USERNAME'), read('PASSWORD'), read('TENANT')];
  if (read('URL') === '') return `${set}_URL must say which servers may be sent them`;
  const addresses = read('URL').split(/[\s,]+/);
  const fault = addresses.map(faultOfUrl).find((each) => each !== undefined);
  if (fault) return `in ${set}_URL, ${fault.problem}`;
  if (token && (username || password)) return 'a server takes a token or a password, not both';
  if (password && !username) return `${set}_USERNAME is not set`;
  if (/[^ -~]/.test(token + tenant)) return 'a token or a tenant must be one line of ASCII';

  const basic = username && Buffer.from(`${username}:${password}`).toString('base64');
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(basic && { authorization: `Basic ${basic}` }),
    ...(tenant && { 'x-scope-orgid': tenant }),
  };
  const secrets = [token, basic, password, username, tenant].filter((each) => each !== '');
  const credential = { headers, secrets: secrets.sort((a, b) => b.length - a.length) };
  return addresses.map((address) => ({ scope: asFolder(address), credential }));
}

function covers(scope: URL, { protocol, hostname, port, pathname }: URL): boolean {
  const isHost = scope.hostname.startsWith('*.')
    ? hostname.endsWith(scope.hostname.slice(1))
    : hostname === scope.hostname;
  // A proxy may decode `..%2f` or drop `;`, and so leave the path that was granted.
  const isBelow = pathname.startsWith(scope.pathname) && !/[%;]/.test(pathname.slice(scope.pathname.length));
  return protocol === scope.protocol && port === scope.port && isHost && isBelow;
}
