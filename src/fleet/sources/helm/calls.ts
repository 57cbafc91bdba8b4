// Finds and rewrites the calls of functions in Go templates.

/** How to rewrite the calls of one function. */
export interface Rewrite {
  /** In place of its name. */
  readonly head?: string;
  /** After its last argument. */
  readonly tail?: string;
  /** A function to pass its first argument through. */
  readonly first?: string;
  /** A call stays as it is if its result goes straight into this function. */
  readonly unlessInto?: string;
  /** For the name of a field, not a function: rewrites each chain that has it, such as `$.a.b`. */
  readonly chain?: (text: string) => string;
}

export type Rewrites = ReadonlyMap<string, Rewrite>;

const STRING = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)+'/.source;
/** A comment, or else an action with its body apart. */
const ACTION = new RegExp(
  `\\{\\{(?:-\\s)?/\\*[^]*?\\*/(?:\\s-)?\\}\\}|(\\{\\{(?:-\\s)?)((?:${STRING}|[^"\`'{])*?)((?:\\s-)?\\}\\})`,
  'g',
);
const TOKEN = new RegExp(`${STRING}|\\s+|[()|]|:?=|[^\\s()|"\`'=:]+|.`, 'g');

export function actionsIn(template: string): string[] {
  return template.match(ACTION) ?? [];
}

export function rewriteCalls(template: string, rewrites: Rewrites): string {
  const mentions = (text: string): boolean => [...rewrites.keys()].some((name) => text.includes(name));
  if (!mentions(template)) return template;
  return template.replace(ACTION, (action, open?: string, body: string = '', close?: string) =>
    mentions(body) ? open + rewriteTokens(body.match(TOKEN) ?? [], rewrites) + close : action,
  );
}

function rewriteTokens(tokens: readonly string[], rewrites: Rewrites): string {
  const result = tokens.map((token, index) => {
    if (!/^[.$]/.test(token) || tokens[index - 1] === ')') return token;
    return token.split('.').reduce((text, field) => rewrites.get(field)?.chain?.(text) ?? text, token);
  });
  const wordAfter = (start: number): number => tokens.findIndex((token, index) => index > start && token.trim());
  for (const [index, token] of tokens.entries()) {
    // As in now.Year.
    const [name = ''] = token.split('.', 1);
    const rewrite = rewrites.get(name);
    if (!rewrite) continue;
    const { head = name, tail = '', first, unlessInto } = rewrite;
    const end = endOf(tokens, index, (each) => each === '|');
    if (unlessInto && tokens[end] === '|' && tokens[wordAfter(end)] === unlessInto) continue;
    result[index] = result[index]?.replace(name, () => head) ?? head;
    result[end - 1] += tail;
    const start = wordAfter(index);
    if (!first || start < 0 || start >= end) continue;
    result[start] = `(${first} ${result[start]}`;
    result[endOf(tokens, start, (each) => each === '|' || !each.trim()) - 1] += ')';
  }
  return result.join('');
}

/** Where what starts at `start` ends: at a token that `stops`, outside parentheses, or with those around it. */
function endOf(tokens: readonly string[], start: number, stops: (token: string) => boolean): number {
  let depth = 0;
  const end = tokens.findIndex((token, index) => {
    if (index < start) return false;
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    return depth < 0 || (depth === 0 && stops(token));
  });
  return end < 0 ? tokens.length : end;
}
