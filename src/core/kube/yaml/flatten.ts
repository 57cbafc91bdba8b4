/**
 * Makes V8 store the text in one piece. A concatenated string is a tree of its parts, many times its size, until
 * something reads all of it, as `Number` does.
 */
export function flatten(text: string): string {
  Number(text);
  return text;
}
