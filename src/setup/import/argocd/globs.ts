/**
 * Matches a whole path. Argo CD has one kind of pattern in which `*` stops at a slash, for a git generator's
 * directories. In the others it does not.
 */
export function matcherOf(pattern: string, { crossesFolders }: { crossesFolders: boolean }): (path: string) => boolean {
  const any = crossesFolders ? '.' : '[^/]';
  const translate = (text: string): string =>
    text.replace(
      /\\(.)|\[([!^]?)([^\]]+)\]|\{([^{}]*)\}|\*+|\W/g,
      (token: string, ...parts: (string | undefined)[]) => {
        const [escaped, not, listed, choices] = parts;
        if (listed !== undefined) return `[${not ? '^' : ''}${listed.replace(/\\$/, '')}]`;
        if (choices !== undefined) return `(?:${choices.split(',').map(translate).join('|')})`;
        if (token.startsWith('*')) return `${any}*`;
        return token === '?' ? any : (escaped ?? token).replace(/\W/, '\\$&');
      },
    );
  try {
    const syntax = new RegExp(`^${translate(pattern)}$`, 's');
    return (path) => syntax.test(path);
  } catch {
    // As in Argo CD, a pattern that is malformed matches nothing.
    return () => false;
  }
}
