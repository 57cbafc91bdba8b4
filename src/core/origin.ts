import type { Path } from './json.js';

/** A place in a file. The file is relative to the fleet's root, with `/`; lines and columns start at 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Where a value was written. It travels beside the value, and finds a position only when asked. */
export class Origin {
  /** `locate` gives the position of a path, or of its nearest ancestor that exists. */
  constructor(
    private readonly locate: (path: Path) => Position,
    private readonly path: Path = [],
  ) {}

  /** For values with no finer position than a file or a line, such as a program's output. */
  static of(file: string, line = 1, column = 1): Origin {
    return new Origin(() => ({ file, line, column }));
  }

  at(...path: Path): Origin {
    return new Origin(this.locate, [...this.path, ...path]);
  }

  get position(): Position {
    return this.locate(this.path);
  }

  /** `file:line`, for a message that names a second place. */
  toString(): string {
    const { file, line } = this.position;
    return `${file}:${line}`;
  }
}
