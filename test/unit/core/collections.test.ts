import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { mapConcurrently } from '../../../src/core/collections.js';

it('keeps the order, with no more calls at once than the limit', async () => {
  let [running, most] = [0, 0];
  const results = await mapConcurrently([3, 1, 2, 0], 2, async (turns) => {
    most = Math.max(most, ++running);
    for (let turn = 0; turn < turns; turn++) await setImmediate();
    running--;
    return turns;
  });
  expect({ results, most }).toEqual({ results: [3, 1, 2, 0], most: 2 });
});

it('after a failure, waits for the running calls and starts no more', async () => {
  const finished = [];
  const mapped = mapConcurrently(['slow', 'bad', 'late'], 2, async (name) => {
    if (name === 'bad') throw new Error(name);
    await setImmediate();
    finished.push(name);
  });
  await expect(mapped).rejects.toThrow('bad');
  expect(finished).toEqual(['slow']);
});
