import { join } from 'node:path';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import type { Tree } from '../../core/model/tree.js';
import { readPublished } from '../../output/find/published.js';
import type { Published } from '../../output/published.js';
import { diskTree } from '../../system/store/disk.js';
import { writeFiles } from '../../system/store/files.js';
import { withLock } from '../../system/store/lock.js';
import type { Ledger, Recording } from '../record/record.js';
import { loadReports, loadWorkloadStatuses } from '../stored.js';
import { type Knowledge, loadKnowledge, warnOf } from './knowledge.js';

/** Where a collection reads the fleet and leaves its findings: a folder, or a branch. */
export interface Store {
  readonly knowledge: Knowledge;
  readonly published: Published;
  /** As they are before any cluster is read. */
  reports(): Promise<Ledger['reports']>;
  /** `apply` may be called again, with what has changed meanwhile. */
  save(apply: (ledger: Ledger, published: Published) => Recording): Promise<Saved>;
}

export interface Saved {
  readonly recording: Recording;
  readonly commit?: string;
  readonly pushed: boolean;
}

export async function folderStore(root: string, diagnostics: Diagnostics): Promise<Store> {
  const knowledge = loadKnowledge(root, diagnostics);
  const { paths } = knowledge.settings;
  const published = await readPublished(root, knowledge.settings, diagnostics);
  const read = (folder: string): Tree => diskTree(join(root, folder));
  return {
    knowledge,
    published,
    reports: () => Promise.resolve(loadReports(read(paths.status), paths.status, new Diagnostics())),
    save: (apply) =>
      withLock(root, () => {
        const recording = apply(ledgerOf(read(paths.status), read(paths.templates), paths, diagnostics), published);
        writeFiles(root, recording.files);
        return { recording, pushed: false };
      }),
  };
}

/** A damaged file counts as absent, so that collecting mends it. */
export function ledgerOf(status: Tree, templates: Tree, paths: Settings['paths'], diagnostics: Diagnostics): Ledger {
  const damage = new Diagnostics();
  const reports = loadReports(status, paths.status, damage);
  const statuses = loadWorkloadStatuses(status, paths.status, damage);
  const remedy = 'It was ignored. Collecting writes it again, if its cluster or workload still exists.';
  warnOf(
    damage.list().map((problem) => ({ ...problem, remedy })),
    diagnostics,
  );
  return { status, templates, reports, statuses };
}
