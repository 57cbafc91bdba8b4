import { isUtf8 } from 'node:buffer';
import type { Diagnostics } from '../../diagnostics.js';
import { limits } from '../../limits.js';
import { fileOrigin } from '../../origin.js';

/** A file's text as people save it: UTF-8 or UTF-16, with any byte-order mark dropped and any line ending made `\n`. */
export function decodeText(content: Buffer | string, file: string, diagnostics: Diagnostics): string | undefined {
  if (content.length > limits.fileSize) {
    const limit = `${limits.fileSize / 1024 / 1024} MiB`;
    diagnostics.error(
      fileOrigin(file),
      `the file is larger than the limit of ${limit}`,
      'Split it into smaller files.',
    );
    return undefined;
  }
  if (typeof content === 'string') return normalise(content);
  const encoding = encodingOf(content);
  const text = decode(content, encoding);
  if (text !== undefined && !text.includes('\0')) return normalise(text);
  const isText = text === undefined && !(encoding === 'utf-8' && content.includes(0));
  diagnostics.error(
    fileOrigin(file, isText && encoding === 'utf-8' ? firstInvalidLine(content) : 1),
    isText ? `the file is not valid ${encoding.slice(0, 6).toUpperCase()}` : 'the file is binary, or in UTF-32',
    'Save it as UTF-8 text.',
  );
  return undefined;
}

function normalise(text: string): string {
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

/** Without a byte-order mark, UTF-16 shows in the zero half of its first character. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}

function decode(content: Buffer, encoding: string): string | undefined {
  if (encoding === 'utf-8') return isUtf8(content) ? content.toString() : undefined;
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(content);
  } catch {
    return undefined;
  }
}

function firstInvalidLine(content: Buffer): number {
  const repaired = Buffer.from(content.toString());
  let line = 1;
  for (let index = 0; index < content.length && content[index] === repaired[index]; index++) {
    if (content[index] === 0x0a) line++;
  }
  return line;
}
