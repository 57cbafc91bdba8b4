import { expect, it } from 'vitest';
import { fanfold } from '../../support/cli.js';
import { exportFrom, ServiceFleet } from '../../support/multicluster.js';

const namespace = 'shop';
const headless = { clusterIP: 'None' };

it('prints a held type and its token in every command, and exits with 0', async () => {
  const fleet = new ServiceFleet();
  await fleet.build(exportFrom('a'));
  fleet.edit(exportFrom('a', headless));
  const run = (...args) => fanfold(fleet.root, args);
  const [held] = JSON.parse((await run('build', '--json', '--approve', 'all')).stdout).heldTypes;
  expect(held).toMatchObject({ clusterSet: 'default', namespace, name: 'web', from: 'ClusterSetIP', to: 'Headless' });
  for (const args of [['build', '--check'], ['diff'], ['explain', 'on-a', 'a']]) {
    expect(await run(...args)).toMatchObject({ code: 0, stdout: expect.stringContaining(held.approval) });
  }
  expect(await run('build', '--approve', held.approval)).toMatchObject({ code: 0, stderr: '' });
  expect(fleet.spec().type).toBe('Headless');
});
