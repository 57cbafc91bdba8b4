import type { Path } from './json.js';
import { offsetOf } from './kube/yaml/locate.js';
import { type Position, positionIn, type Source } from './kube/yaml/source.js';

export type { Position };

/** Where a value was written. It is kept beside the value, and its line is looked up only when it is reported. */
export interface Origin {
  /** The YAML document. */
  readonly source: Source;
  /** Where the document's value starts in its text. */
  readonly offset: number;
  /** From the top of the document to the value. */
  readonly path: Path;
  /** For a document that was translated from another format: the name that the user wrote for a field of `spec`. */
  readonly writtenAs?: ReadonlyMap<string | number, string>;
}

/** For a value with no YAML document, such as a program's output. All its fields get this position. */
export function fileOrigin(file: string, line = 1, column = 1): Origin {
  return { source: { text: '', file, firstLine: line }, offset: column - 1, path: [] };
}

/** The origin of a field inside a value. */
export function at(origin: Origin, ...path: Path): Origin {
  return { ...origin, path: [...origin.path, ...path] };
}

/** A field that the document does not have gets the position of its nearest parent. */
export function positionOf({ source, offset, path, writtenAs }: Origin): Position {
  const written = path.map((step, depth) => (depth === 1 && writtenAs?.get(step)) || step);
  return positionIn(source, offsetOf(source, written) ?? offset);
}

/** `file:line`, for a message that names a second place. */
export function fileAndLine(origin: Origin): string {
  const { file, line } = positionOf(origin);
  return `${file}:${line}`;
}
