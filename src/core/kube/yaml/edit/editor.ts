import { equal, type JsonObject } from '../../../json.js';
import { splitSources } from '../source.js';
import { bytesToText, encodingOf } from '../text.js';
import { editsBetween } from './edits.js';
import { blockLines } from './format.js';
import { applySplice, newlineOf, normaliseRaw, readBack } from './raw-text.js';
import { spliceFor } from './splices.js';

/** Unlike `toYaml`, keeps the order of the keys. */
export function newYamlFile(document: JsonObject): string {
  const lines = Object.entries(document).flatMap((entry) => blockLines(...entry));
  return `${lines.join('\n')}\n`;
}

/** Edits a file that people write too. It keeps the comments, layout, line endings and encoding. */
export class YamlEditor {
  private readonly encoding: string;
  private readonly mark: string;
  private readonly documents: { readonly firstLine: number; text: string }[];

  constructor(content: Buffer) {
    const text = bytesToText(content, { ignoreBOM: true });
    this.encoding = encodingOf(content);
    this.mark = text.startsWith('\ufeff') ? '\ufeff' : '';
    this.documents = [...splitSources(text.slice(this.mark.length), '')];
  }

  /**
   * Changes the document that was at `line` when the file was read. The result is read back; if it is not the wanted
   * value, this returns false and changes nothing.
   */
  edit(line: number, change: (value: JsonObject) => JsonObject): boolean {
    const document = this.documents.findLast(({ firstLine }) => firstLine <= line);
    const old = document && readBack(document.text);
    if (document === undefined || old === undefined) return false;
    const next = change(old as JsonObject);
    let { text } = document;
    for (const edit of editsBetween(old, next)) {
      const { text: normalised, toRaw } = normaliseRaw(text);
      const splice = spliceFor(normalised, edit);
      if (splice === undefined) return false;
      const [start, end, insert] = splice;
      text = applySplice(text, [toRaw(start), toRaw(end), insert.replaceAll('\n', newlineOf(text))]);
    }
    if (!equal(readBack(text), next)) return false;
    document.text = text;
    return true;
  }

  get content(): Buffer {
    const text = this.mark + this.documents.map((document) => document.text).join('');
    const bytes = Buffer.from(text, this.encoding === 'utf-8' ? 'utf8' : 'utf16le');
    return this.encoding === 'utf-16be' ? bytes.swap16() : bytes;
  }
}
