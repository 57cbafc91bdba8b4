import { unicodeEscape } from '../../words.js';

// How a string is written so that kubectl and kustomize both read it back unchanged.

/** Argo CD ignores any file that holds this text anywhere, and then prunes its objects. */
const SKIP_MARKER = '+argocd:skip-file-rendering';

/** A word, path or flag, then printable ASCII without `#`. */
const WORD_LIKE = /^(?:[A-Za-z/]|--?[A-Za-z])[ -"$-~]*$/;
const QUANTITY = /^\d+(?:\.\d+)?(?:[kmsh]|ms|[KMGTP]i?)$/;
const KEYWORD = /^(?:y|n|yes|no|on|off|true|false|null)$/i;
/** Text that would end a plain scalar, or that our reader would report as an unquoted expression. */
const NEEDS_QUOTES = /: |[: ]$|\$\{\{/;

/** Characters that YAML forbids or that some reader takes for a line break, and halves of surrogate pairs. */
const UNPRINTABLE = /[^\t\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u;
const EVERY_UNPRINTABLE = new RegExp(UNPRINTABLE, 'gu');

export function isPrintable(text: string): boolean {
  return !UNPRINTABLE.test(text);
}

/** Whether every YAML reader takes the unquoted text for this same string. */
export function isBare(text: string): boolean {
  if (!WORD_LIKE.test(text)) return QUANTITY.test(text);
  return !KEYWORD.test(text) && !NEEDS_QUOTES.test(text) && !text.includes(SKIP_MARKER);
}

/** The string on one line. When quoted, it is also valid JSON. */
export function inline(text: string): string {
  if (isBare(text)) return text;
  return JSON.stringify(text)
    .replace(EVERY_UNPRINTABLE, unicodeEscape)
    .replaceAll(SKIP_MARKER, unicodeEscape('+') + SKIP_MARKER.slice(1));
}

/** Whether the text has several lines, and a plain `|` or `|-` block can hold it. */
export function suitsBlock(text: string): boolean {
  if (!text.includes('\n') || /^[ \t\n]/.test(text)) return false;
  const lastLine = text.slice(text.lastIndexOf('\n', text.length - 2) + 1);
  return /[^ \t\n]/.test(lastLine) && isPrintable(text) && !text.includes(SKIP_MARKER);
}

/** A literal block whose lines start with `margin`, without the last line break. */
export function block(text: string, margin: string): string {
  const closed = text.endsWith('\n');
  const lines = (closed ? text.slice(0, -1) : text).split('\n');
  return [closed ? '|' : '|-', ...lines.map((line) => line && margin + line)].join('\n');
}
