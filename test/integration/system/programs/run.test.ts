import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { run } from '../../../../src/system/programs/run.js';
import { makeFolder } from '../../../support/folders.js';

it('kills an aborted program that ignores SIGTERM', async () => {
  const file = join(makeFolder(), 'pid');
  const script = `process.on('SIGTERM', () => {}); fs.writeFileSync(process.argv[1], String(process.pid)); setTimeout(() => {}, 20_000)`;
  const stop = new AbortController();
  const result = run(process.execPath, ['-e', script, file], { timeoutMs: 20_000, signal: stop.signal });
  await vi.waitFor(() => expect(readFileSync(file, 'utf8')).not.toBe(''), { timeout: 10_000 });
  stop.abort();
  expect((await result).outcome).toBe('aborted');
  await vi.waitFor(() => expect(() => process.kill(Number(readFileSync(file, 'utf8')), 0)).toThrow(), {
    timeout: 5000,
  });
});
