import { describe, expect, it, vi } from 'vitest';
import { limits } from '../../../../../src/core/limits.js';
import { read } from '../../../../support/yaml.js';

vi.mock('node:v8', () => ({ getHeapStatistics: () => ({ heap_size_limit: 128 * 1024 * 1024 }) }));

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
const brackets = (depth, inner = '1') => '['.repeat(depth) + inner + ']'.repeat(depth);

describe('past a limit', () => {
  it.each([
    ['a large file', Buffer.alloc(limits.fileSize + 1, 'a'), /larger than the limit of 16 MiB/],
    ['one level too many', brackets(limits.nesting + 1), /nested deeper/],
    ['one empty level too many', brackets(limits.nesting + 1, ''), /nested deeper/],
    ['a million brackets', '['.repeat(1e6), /nested deeper/],
    ['a million dashes', '- '.repeat(1e6), /nested deeper/],
    ['depth built from aliases', `a: &a ${brackets(60)}\nb: ${brackets(60, '*a')}`, /nested deeper/],
    [
      'aliases that double',
      `a0: &a0 x\n${lines(60, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`,
      /aliases expand/,
    ],
    ['aliases of long text', `- &a ${'x'.repeat(1e6)}\n${lines(100, () => '- *a')}`, /aliases expand/],
  ])('refuses %s, once', (_, content, cause) => {
    expect(read(content)).toMatchObject({ values: [], problems: [{ message: expect.stringMatching(cause) }] });
  });

  it('stops the command at a document that the heap cannot hold, so that no result depends on the machine', () => {
    expect(() => read(`a: ["${'x'.repeat(4e6)}"]`)).toThrow(/too large to read/);
  });

  it('counts aliases over the whole file', () => {
    const document = `- &a [${'1,'.repeat(1000)}]\n${lines(150, () => '- *a')}---\n`;
    expect(read(document.repeat(2))).toMatchObject({ values: { length: 1 }, problems: { length: 1 } });
  });

  it('stops after a hundred errors', () => {
    expect(read(lines(1000, () => 'a: [\n---')).problems).toHaveLength(100);
  });
});

describe('within the limits', () => {
  it.each([
    ['the deepest brackets', brackets(limits.nesting)],
    ['the deepest indentation', `${lines(limits.nesting, (n) => `${' '.repeat(n)}a:`).trimEnd()} 1`],
    ['many keys', lines(20_000, (n) => `key${n}: 1`)],
    ['many uses of one anchor', `- &a {b: 1}\n${lines(5000, () => '- *a')}`],
  ])('reads %s', (_, content) => {
    expect(read(content)).toMatchObject({ values: { length: 1 }, problems: [] });
  });
});
