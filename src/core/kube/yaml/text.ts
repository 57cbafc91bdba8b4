import type { Diagnostics } from '../../diagnostics.js';
import { limits } from '../../limits.js';
import { fileOrigin } from '../../origin.js';

const PART = 64 * 2 ** 20;
const LINE_END = /\r\n?/g;

/** A byte-order mark tells the encoding. Without one, UTF-16 has a zero byte in its first character. */
export function encodingOf([first, second]: Buffer): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || first === 0 ? 'utf-16be' : 'utf-8';
}

/** Decodes a user's file. Invalid bytes become U+FFFD, or throw with `fatal`. `ignoreBOM` keeps the byte-order mark. */
export function bytesToText(bytes: Buffer, options: { fatal?: boolean; ignoreBOM?: boolean } = {}): string {
  const decoder = new TextDecoder(encodingOf(bytes), options);
  if (decoder.encoding === 'utf-8') return decoder.decode(bytes);
  // In parts, since Node.js refuses 256 MiB of UTF-16 at once. Without `fatal`, an incomplete last character is dropped.
  let text = '';
  for (let at = 0; at < bytes.length; at += PART)
    text += decoder.decode(bytes.subarray(at, at + PART), { stream: true });
  return options.fatal ? text + decoder.decode() : text;
}

/** A file's text with `\n` line endings. Reports a file that is too large, or is not valid text. */
export function decodeText(content: Buffer | string, file: string, diagnostics: Diagnostics): string | undefined {
  if (content.length > limits.fileSize) {
    const message = `the file is larger than the limit of ${limits.fileSize / 2 ** 20} MiB`;
    diagnostics.error(fileOrigin(file), message, 'Split it into smaller files.');
    return undefined;
  }
  if (typeof content === 'string') return content.replace(/^\ufeff/, '').replace(LINE_END, '\n');
  const text = validText(content);
  if (text !== undefined && !text.includes('\0')) return text.replace(LINE_END, '\n');
  const encoding = encodingOf(content);
  const isText = text === undefined && !(encoding === 'utf-8' && content.includes(0));
  diagnostics.error(
    fileOrigin(file, isText && encoding === 'utf-8' ? firstInvalidLine(content) : 1),
    isText ? `the file is not valid ${encoding.slice(0, 6).toUpperCase()}` : 'the file is binary, or in UTF-32',
    'Save it as UTF-8 text.',
  );
  return undefined;
}

function validText(content: Buffer): string | undefined {
  try {
    return bytesToText(content, { fatal: true });
  } catch {
    return undefined;
  }
}

function firstInvalidLine(content: Buffer): number {
  const repaired = Buffer.from(bytesToText(content, { ignoreBOM: true }));
  let line = 1;
  for (let index = 0; index < content.length && content[index] === repaired[index]; index++) {
    if (content[index] === 0x0a) line++;
  }
  return line;
}
