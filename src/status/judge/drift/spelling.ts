import { exactDuration } from '../../../core/duration.js';
import type { Json } from '../../../core/json.js';
import { isStoredAs } from '../../../core/kube/quantity.js';
import type { SchemaNode } from '../../../core/kube/schemas/catalogue.js';
import { isUsersKey, type Place } from './place.js';

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const UNIT = /\d\.?([numkMGTPE]|[KMGTPE]i)$/;
const AMOUNT = /(cpu|memory|storage|quota|limit|capacity|size|threshold|.value)$/i;
const AMOUNTS = new Set<unknown>(['limits', 'requests', 'hard', 'minAllowed', 'maxAllowed']);

/** Whether the live value is the rendered one, as a server or a controller spells it. */
export function isRespelled(rendered: Json, live: Json, node: SchemaNode | undefined, place: Place): boolean {
  // JSON.parse rounds the live one.
  if (typeof rendered === 'bigint' && typeof live === 'number') return Number(rendered) === live;
  if (node?.isQuantity) return isStoredAs(rendered, live);
  if (typeof live !== 'string') return false;
  const text = typeof rendered === 'string' ? rendered : '';
  if (node?.schema.format === 'byte') return text.replace(/[\r\n]/g, '') === live;
  if (node?.dialect.source === 'builtIn') return node.schema.format === 'date-time' && isSameTime(text, live);
  if (isText(place)) return false;
  if (isSameTime(text, live) || isSameDuration(text, live)) return true;
  return mayBeQuantity(rendered, live, node, place) && isStoredAs(rendered, live);
}

/** Text that is handed on to a program or a selector, and that nothing on the way interprets. */
function isText(place: Place): boolean {
  const [holder, outer] = [place.path.at(-2), place.path.at(-3)];
  return isUsersKey(place) || holder === 'args' || holder === 'command' || outer === 'env';
}

/** `1.10` and `1.1` may be versions, so it takes a unit, a number turned into text, or a telling name. */
function mayBeQuantity(rendered: Json, live: string, node: SchemaNode | undefined, { path }: Place): boolean {
  if (AMOUNTS.has(path.at(-2))) return true;
  if (node?.schema.type === 'string') return false;
  if (UNIT.test(live) || (typeof rendered === 'string' && UNIT.test(rendered))) return true;
  // Go writes a whole amount with no fraction, and any other with a unit.
  return !live.includes('.') && (typeof rendered === 'number' || AMOUNT.test(String(path.at(-1))));
}

/** Go writes a time in UTC, and to the second. */
function isSameTime(a: string, b: string): boolean {
  const secondOf = (text: string): number => Math.floor(Date.parse(text) / 1000);
  return TIME.test(a) && TIME.test(b) && secondOf(a) === secondOf(b);
}

function isSameDuration(a: string, b: string): boolean {
  const [first, second] = [a, b].map((text) => Math.round((exactDuration(text) ?? Number.NaN) * 1e6));
  return first === second;
}
