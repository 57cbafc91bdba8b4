import { Worker } from 'node:worker_threads';
import { expect, it, vi } from 'vitest';
import { onHelper } from '../../../src/system/pool.js';
import { makeFolder } from '../../support/folders.js';

it('fails a task whose thread stops, and starts a new thread for the next', async () => {
  const folder = makeFolder({ 'a/b.txt': '' });
  vi.spyOn(Worker.prototype, 'postMessage').mockImplementationOnce(function (this: Worker) {
    void this.terminate();
  });
  await expect(onHelper('survey', folder)).rejects.toThrow(/a thread stopped/);
  expect(await onHelper('survey', folder)).toMatchObject({ paths: ['a/b.txt'] });
});

it('does not keep the program running for a task that cannot be sent', async () => {
  const held = vi.spyOn(Worker.prototype, 'ref');
  await expect(onHelper('survey', () => 'code')).rejects.toThrow(/could not be cloned/);
  expect(held).not.toHaveBeenCalled();
});
