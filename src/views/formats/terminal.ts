import type { Line } from './lines.js';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 } as const;
export type Style = keyof typeof CODES;
export type Paint = (text: string, ...styles: Style[]) => string;

const SIGN_STYLES: Readonly<Record<Line['sign'], Style[]>> = { '+': ['green'], '-': ['red'], '~': ['yellow'], ' ': [] };

export function painter(colour: boolean): Paint {
  return (text, ...styles) =>
    colour && styles.length > 0 ? `\x1b[${styles.map((style) => CODES[style]).join(';')}m${text}\x1b[0m` : text;
}

export function paintLine({ sign, depth, text, role }: Line, paint: Paint, indent = 2): string {
  const painted = paint(`${sign} ${text}`, ...(role === 'note' ? (['dim'] as const) : SIGN_STYLES[sign]));
  return '  '.repeat(indent + depth) + painted;
}

/** Puts a blank line between the blocks that have any lines. */
export function joinBlocks(blocks: readonly (readonly string[])[]): string {
  return `${blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}
