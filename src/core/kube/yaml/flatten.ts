/**
 * The same text in one piece. V8 keeps a joined string as a tree of its parts, many times its size, until
 * something reads the whole, as a conversion does.
 */
export function flatten(text: string): string {
  Number(text);
  return text;
}
