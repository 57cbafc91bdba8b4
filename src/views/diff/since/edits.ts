import { unique } from '../../../core/collections.js';
import { equal, isList, isObject, type Json, type JsonObject, own, stringAt } from '../../../core/json.js';
import { scrub } from '../../../system/programs/git.js';

/** The lists whose items have names, and what one item is called. */
const ITEMS: Readonly<Record<string, string>> = { waves: 'wave', checks: 'check' };

/** How one map became another, as phrases such as `wave prod: soak changes from 1h to 5m`. */
export function editsInWords(before: JsonObject, after: JsonObject): string[] {
  return unique([...Object.keys(before), ...Object.keys(after)]).flatMap((field) => {
    const [old, now, item] = [before[field], after[field], own(ITEMS, field)];
    if (equal(old, now)) return [];
    if (item !== undefined) return listEdits(item, byName(old), byName(now));
    if (field === 'manual' && Boolean(old) !== Boolean(now))
      return now
        ? 'it now waits for a person to open it (manual)'
        : 'it no longer waits for a person to open it (manual)';
    if (old === undefined) return `${field} is set to ${inWords(now)}`;
    return now === undefined
      ? `${field} is no longer set (it was ${inWords(old)})`
      : `${field} changes from ${inWords(old)} to ${inWords(now)}`;
  });
}

function listEdits(
  item: string,
  before: ReadonlyMap<string, JsonObject>,
  after: ReadonlyMap<string, JsonObject>,
): string[] {
  const edits = unique([...before.keys(), ...after.keys()]).flatMap((name) => {
    const [old, now] = [before.get(name), after.get(name)];
    if (old && now) return editsInWords(old, now).map((edit) => `${item} ${name}: ${edit}`);
    return `${item} ${name} is ${old ? 'removed' : 'added'} (${inWords({ ...(old ?? now), name: undefined })})`;
  });
  const [was, is] = [
    [...before.keys()].filter((name) => after.has(name)),
    [...after.keys()].filter((name) => before.has(name)),
  ];
  return equal(was, is)
    ? edits
    : [...edits, `the ${item}s change their order from ${was.join(', ')} to ${is.join(', ')}`];
}

function byName(list: Json | undefined): Map<string, JsonObject> {
  return new Map((isList(list) ? list : []).filter(isObject).map((each) => [stringAt(each, 'name') ?? '', each]));
}

/** One line, much as YAML's flow style has it. An address may hold credentials, which are hidden. */
export function inWords(value: Json | undefined, depth = 0): string {
  if (isList(value)) return `[${value.map((each) => inWords(each, depth + 1)).join(', ')}]`;
  if (!isObject(value)) return scrub(String(value));
  const fields = Object.entries(value).flatMap(([key, each]) =>
    each === undefined ? [] : `${key}: ${inWords(each, depth + 1)}`,
  );
  return depth === 0 && fields.length > 0 ? fields.join(', ') : `{${fields.join(', ')}}`;
}
