import { Diagnostics } from '../../../diagnostics.js';
import { equal, type Json, type JsonObject } from '../../../json.js';
import { readDocuments } from '../read.js';
import { splitSources } from '../source.js';
import { editsBetween } from './edits.js';
import { blockLines } from './format.js';
import { spliceFor } from './splices.js';

export function newYamlFile(document: JsonObject): string {
  const lines = Object.entries(document).flatMap((entry) => blockLines(...entry));
  return `${lines.join('\n')}\n`;
}

/** A file that people write too. An edit leaves its comments, layout, line ends and encoding as they are. */
export class YamlEditor {
  private readonly encoding: 'utf-8' | 'utf-16le' | 'utf-16be';
  private readonly mark: string;
  private readonly documents: { readonly firstLine: number; text: string }[];

  constructor(content: Buffer) {
    const [first, second] = content;
    this.encoding = first === 0xfe || first === 0 ? 'utf-16be' : first === 0xff || second === 0 ? 'utf-16le' : 'utf-8';
    const text = new TextDecoder(this.encoding, { ignoreBOM: true }).decode(content);
    this.mark = text.startsWith('\ufeff') ? '\ufeff' : '';
    this.documents = [...splitSources(text.slice(this.mark.length), '')].map((source) => ({
      firstLine: source.firstLine,
      text: source.text,
    }));
  }

  /**
   * Changes the document that was at `line` when the file was read. The result is read back, so a layout that we
   * did not foresee gives `false` and no edit, never a wrong one.
   */
  edit(line: number, change: (value: JsonObject) => JsonObject): boolean {
    const document = this.documents.findLast(({ firstLine }) => firstLine <= line);
    const old = document && valueOf(document.text);
    if (document === undefined || old === undefined) return false;
    const next = change(old as JsonObject);
    let { text } = document;
    for (const step of editsBetween(old, next)) {
      const splice = spliceFor(text.replaceAll('\r\n', '\n'), step);
      if (splice === undefined) return false;
      const [start, end, insert] = splice;
      const newline = /\r?\n/.exec(text)?.[0] ?? '\n';
      text =
        text.slice(0, rawOffset(text, start)) + insert.replaceAll('\n', newline) + text.slice(rawOffset(text, end));
    }
    if (!equal(valueOf(text), next)) return false;
    document.text = text;
    return true;
  }

  get content(): Buffer {
    const text = this.mark + this.documents.map((document) => document.text).join('');
    const bytes = Buffer.from(text, this.encoding === 'utf-8' ? 'utf8' : 'utf16le');
    return this.encoding === 'utf-16be' ? bytes.swap16() : bytes;
  }
}

function valueOf(text: string): Json | undefined {
  const [document, another] = readDocuments(text, '', new Diagnostics());
  return another ? undefined : document?.value;
}

/** From an offset that counts `\r\n` as one character. */
function rawOffset(text: string, offset: number): number {
  let raw = 0;
  for (let seen = 0; seen < offset; seen++) raw += text.startsWith('\r\n', raw) ? 2 : 1;
  return raw;
}
