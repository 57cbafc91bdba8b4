import { expect } from 'vitest';
import { eventually } from './argocd.js';
import { writeFiles } from './folders.js';
import { commit, git, makeRemote } from './git.js';

/** Drives a fleet that a real Argo CD syncs, only through the command and git. `root` is a repository on main. */
export function syncedFleet(argo, root) {
  const remote = makeRemote();
  const url = argo.serve(remote);
  git(root, 'remote', 'add', 'origin', remote);

  // Tests run side by side, so commands take turns, and changes that wait together go into one commit.
  let turn = Promise.resolve();
  const inTurn = (task) => (turn = turn.then(task, task));
  let waiting;

  async function run(...args) {
    const { code, stdout, stderr } = await argo.fanfold(root, args);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  }
  const isOurs = (each) => each.spec.source.repoURL === url;
  const isOf = (cluster, unit) => (each) => each.spec.source.path === `rendered/${cluster}/${unit}`;
  const application = async (cluster, unit) => (await argo.applications()).find(isOf(cluster, unit));

  const fleet = {
    url,
    application,
    applications: async () => (await argo.applications()).filter(isOurs),
    refresh: () => argo.refresh(isOurs),
    run: (...args) => inTurn(() => run(...args)),
    json: async (...args) => JSON.parse(await fleet.run(...args, '--json')),
    /** Commits these files (`null` removes one), publishes, and tells Argo CD. */
    publish(files = {}) {
      waiting ??= {
        files: {},
        done: inTurn(async () => {
          writeFiles(root, waiting.files);
          waiting = undefined;
          commit(root);
          git(root, 'push', '--set-upstream', 'origin', 'main');
          await run('publish', '--push', '--approve=all');
          await fleet.refresh();
        }),
      };
      Object.assign(waiting.files, files);
      return waiting.done;
    },
    async bootstrap(...args) {
      await argo.kubectl(
        ['apply', '--server-side', '-f', '-'],
        await fleet.run('bootstrap', 'argocd', `--repo=${url}`, ...args),
      );
    },
    /** The further step that a fleet with output.argocd takes. */
    async addHealthCheck() {
      const patch = await fleet.run('bootstrap', 'argocd', '--health-check');
      await argo.kubectl(['patch', 'configmap', 'argocd-cm', '--type=merge', `--patch=${patch}`]);
    },
    /** Waits until Argo CD has looked at the unit's newest files, finds it Synced, and has nothing more to do. */
    async synced(cluster, unit) {
      const treeAt = (commit) => git(remote, 'rev-parse', `${commit}:rendered/${cluster}/${unit}`);
      return eventually(async () => {
        const all = await argo.applications();
        const found = all.find(isOf(cluster, unit));
        // A root waits for a dependency by trying again, after ever longer pauses.
        const root = found ? undefined : all.find(isOf(cluster, '.argocd'));
        if (root?.status?.operationState?.retryCount > 1) await argo.hurry(root);
        const { sync, operationState, conditions } = found?.status ?? {};
        const why = `${cluster}/${unit}: ${operationState?.message} ${JSON.stringify(conditions)}`;
        expect([sync?.status, found?.operation], why).toEqual(['Synced', undefined]);
        expect(treeAt(sync.revision)).toBe(treeAt('main'));
        return found;
      });
    },
    /** Has Argo CD compare again, and checks that this starts no sync. */
    async staysSynced(cluster, unit) {
      const before = await fleet.synced(cluster, unit);
      await argo.refresh(isOf(cluster, unit));
      await eventually(async () => {
        const { metadata } = await application(cluster, unit);
        expect(metadata.annotations?.['argocd.argoproj.io/refresh']).toBeUndefined();
      });
      expect((await fleet.synced(cluster, unit)).status.operationState).toEqual(before.status.operationState);
    },
    /** Collects one cluster, pushes its report, and gives its workloads' states. */
    async collect(cluster) {
      return (await fleet.json('collect', '--push', `--cluster=${cluster}`)).clusters[0].workloads;
    },
  };
  return fleet;
}
