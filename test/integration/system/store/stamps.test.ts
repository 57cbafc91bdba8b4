import { lstatSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { diskTree, stampOf } from '../../../../src/system/store/disk.js';
import { makeFolder } from '../../../support/folders.js';

it('tells two files apart where the file system says the same of both', () => {
  const stats = lstatSync(makeFolder());
  expect(stampOf('a/manifests.yaml', stats)).not.toBe(stampOf('b/manifests.yaml', stats));
});

it('sees an edit that keeps the size and the time, and does not trust so new a stamp', async () => {
  const folder = makeFolder({ file: 'one' });
  const stampAfter = (text) => {
    writeFileSync(join(folder, 'file'), text);
    utimesSync(join(folder, 'file'), 1000, 1000);
    return diskTree(folder).stamps?.of('file');
  };
  const first = stampAfter('one');
  await vi.waitFor(() => expect(stampAfter('two')?.id).not.toBe(first?.id));
  vi.spyOn(Date, 'now').mockReturnValue(lstatSync(join(folder, 'file')).ctimeMs + 1000);
  expect(diskTree(folder).stamps?.of('file')?.isFirm).toBe(false);
});
