import { expect, it } from 'vitest';
import { bytesToText } from '../../../../../src/core/kube/yaml/text.js';
import { positionOf } from '../../../../../src/core/origin.js';
import { read } from '../../../../support/yaml.js';

const clean = '# é\na: |\n  one 😀\n  two\nb: "x\n  y"\n---\nc: 1\n';
const windows = clean.replaceAll('\n', '\r\n');

it.each([
  ['a byte-order mark', Buffer.from(`\ufeff${clean}`)],
  ['a byte-order mark in each joined part', Buffer.from(`\ufeff${clean.replace('c:', '\ufeffc:')}`)],
  ['CRLF', Buffer.from(windows)],
  ['CRLF, as a string', windows],
  ['no final line break', Buffer.from(clean.trimEnd())],
  ['UTF-16 from PowerShell', Buffer.from(`\ufeff${windows}`, 'utf16le')],
  ['UTF-16 without a mark', Buffer.from(clean, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
])('reads a file with %s as a clean one', (_, content) => {
  const { values, documents, problems } = read(content);
  expect({ values, problems }).toEqual({ values: [{ a: 'one 😀\ntwo\n', b: 'x y' }, { c: 1 }], problems: [] });
  expect(positionOf(documents[1].origin)).toEqual({ file: 'a.yaml', line: 8, column: 1 });
});

it.each([
  ['Latin-1', Buffer.from('a: 1\nb: café\n', 'latin1'), 2, 'the file is not valid UTF-8'],
  ['cut UTF-16', Buffer.from('\ufeffa: 1', 'utf16le').subarray(0, -1), 1, 'the file is not valid UTF-16'],
  ['UTF-32', Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0]), 1, 'the file is binary, or in UTF-32'],
  ['an archive', Buffer.from([0x1f, 0x8b, 8, 0]), 1, 'the file is binary, or in UTF-32'],
])('refuses %s', (_, content, line, message) => {
  expect(read(content)).toMatchObject({ values: [], problems: [{ line, message }] });
});

it.each([
  ['an invalid byte', Buffer.from('"café"', 'latin1'), '"caf\ufffd"'],
  ['half a character at the end of UTF-16', Buffer.from('\ufeff{}\n', 'utf16le').subarray(0, -1), '{}'],
])('decodes %s when it need not be strict', (_, bytes, text) => {
  expect(bytesToText(bytes)).toBe(text);
});
