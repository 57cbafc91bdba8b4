/** A piece of a file. */
export type Part = string | Uint8Array;

/** Where some bytes are, in memory that all threads can read. */
export interface Span {
  readonly memory: SharedArrayBuffer;
  readonly start: number;
  readonly end: number;
}

const BLOCK = 2 ** 20;
let block = Buffer.from(new SharedArrayBuffer(0));
let used = 0;

/** Keeps a text outside the heap, right after the last one. It then costs no garbage collection, and no copy for a thread. */
export function store(text: string): Span {
  const most = text.length * 3;
  if (used + most > block.length) [block, used] = [Buffer.from(new SharedArrayBuffer(Math.max(BLOCK, most))), 0];
  const start = used;
  used += block.write(text, start);
  return { memory: block.buffer, start, end: used };
}

export function bytesAt({ memory, start, end }: Span): Buffer {
  return Buffer.from(memory, start, end - start);
}

let scratch = Buffer.alloc(0);

/** The parts as one, in a buffer that the next call writes over. */
export function joined(parts: readonly Part[]): Buffer {
  let most = 0;
  for (const part of parts) most += part.length * (typeof part === 'string' ? 3 : 1);
  if (scratch.length < most) scratch = Buffer.allocUnsafe(most * 2);
  let size = 0;
  for (const part of parts) {
    if (typeof part === 'string') size += scratch.write(part, size);
    // `set` and `copy` read shared memory byte by byte, which is twenty times slower.
    else scratch.fill(part, size, (size += part.length));
  }
  return scratch.subarray(0, size);
}

/** The bytes of a large document are the only ones that are not in shared memory. Sending them to a thread copies them. */
export function isLarge(part: Part): part is Buffer {
  return typeof part !== 'string' && !(part.buffer instanceof SharedArrayBuffer);
}
