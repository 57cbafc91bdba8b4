export function isGlob(pattern: string): boolean {
  return pattern.includes('*') || pattern.includes('?');
}

/** Matches a whole string: `*` stands for any run of characters and `?` for exactly one. */
export function compileGlob(pattern: string): (text: string) => boolean {
  if (!isGlob(pattern)) return (text) => text === pattern;
  const [head = '', ...rest] = pattern.split('*');
  const tail = rest.pop();
  if (tail === undefined) return (text) => text.length === head.length && fitsAt(text, head, 0);
  return (text) => {
    const end = text.length - tail.length;
    if (end < head.length || !fitsAt(text, head, 0) || !fitsAt(text, tail, end)) return false;
    // Taking the earliest match of each piece leaves the most room for the rest, so there is no backtracking.
    let at = head.length;
    for (const piece of rest) {
      while (at + piece.length <= end && !fitsAt(text, piece, at)) at++;
      at += piece.length;
      if (at > end) return false;
    }
    return true;
  };
}

function fitsAt(text: string, piece: string, at: number): boolean {
  for (let index = 0; index < piece.length; index++) {
    if (piece[index] !== '?' && piece[index] !== text[at + index]) return false;
  }
  return true;
}
