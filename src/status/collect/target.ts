import type { Diagnostics } from '../../core/diagnostics.js';
import { readPublished } from '../../output/find/published.js';
import type { Published } from '../../output/published.js';
import { type Files, folderStore, type Store } from '../../system/store/store.js';
import type { Recording } from '../record/record.js';
import { type CollectorConfig, loadCollectorConfig } from './config.js';

/** Where `collect` reads the fleet and records what it found: the fleet's folder, or a branch. */
export interface CollectTarget {
  readonly config: CollectorConfig;
  readonly published: Published;
  readonly store: Store;
  /** The stored files, before any cluster is read. */
  files(): Promise<Files>;
  /** The output at a commit of the store, which may be newer than `published`. */
  publishedBeside?(commit: string | undefined): Promise<Published> | undefined;
  afterCommit?(commit: string, recording: Recording): Promise<void>;
}

export async function inFolder(root: string, diagnostics: Diagnostics): Promise<CollectTarget> {
  const config = loadCollectorConfig(root, diagnostics);
  const published = await readPublished(root, config.settings, diagnostics);
  const store = folderStore(root);
  return { config, published, store, files: () => Promise.resolve(store) };
}
