import { join } from 'node:path';
import { expect, it } from 'vitest';
import { makeFolder } from '../../support/folders.js';
import { breaches, exportFacts, jsonFacts } from './surface.js';

const released = `
export interface RunOptions { root: string; quiet?: boolean }
export interface RunResult { outcome: 'done' | 'stale'; files: { path: string }[] }
export declare function run(options: RunOptions): Promise<RunResult>;
`;
const factsOf = (source) => exportFacts(join(makeFolder({ 'index.ts': source }), 'index.ts'));
const before = factsOf(released);

it.each([
  ['a new export', 'export declare', 'export const more = 1; export declare', false],
  ['a new option', 'root: string;', 'root: string; more?: number;', false],
  ['a new field of a result', 'path: string', 'path: string; size: number', false],
  ['a new outcome', "'done'", "'done' | 'held'", false],
  ['a renamed export', 'function run', 'function start', true],
  ['a new option that is required', 'root: string;', 'root: string; more: number;', true],
  ['a lost outcome', "'done' | ", '', true],
  ['a nested field of a wider type', 'path: string', 'path: string | null', true],
  ['a field that may now be missing', 'files:', 'files?:', true],
  ['a result that is no longer a promise', 'Promise<RunResult>', 'RunResult', true],
])('exports: %s', (_name, from, to, breaks) => {
  expect(breaches(before, factsOf(released.replace(from, to))).length > 0).toBe(breaks);
});

it.each([
  ['a new field', { files: [{ path: 'a', size: 1 }] }, []],
  ['a lost field', { files: [{}] }, ['lost: json build .files[].path: string']],
  ['another type', { files: [{ path: 1 }] }, ['lost: json build .files[].path: string']],
])('JSON: %s', (_name, output, expected) => {
  expect(breaches(jsonFacts({ build: { files: [{ path: 'a' }] } }), jsonFacts({ build: output }))).toEqual(expected);
});
