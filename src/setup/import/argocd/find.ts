import { posix } from 'node:path';
import { firstResult, unique } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { bytesToText } from '../../../core/kube/yaml/text.js';
import { itemsOf } from '../../../fleet/inventory/importers/documents.js';
import { isInline, KUSTOMIZATION_NAMES, mentionsIn } from '../../../fleet/sources/kustomize/kustomization.js';
import { readLeniently } from '../../../fleet/sources/lenient.js';
import { type Checkout, reasonOf } from '../checkout.js';
import type { Skipped } from '../model.js';
import { pathFrom } from './context.js';
import { isOwner } from './model.js';

/** Where a repository's Applications may start. Those that turn out to be part of another do not count. */
export interface Findings {
  /** Applications and ApplicationSets, as files hold them. */
  readonly owners: readonly Document[];
  /** The files that make charts and kustomizations of folders with such objects. */
  readonly makers: readonly string[];
  /** Other documents of those files, and of files with a cluster's Secret. */
  readonly others: readonly Document[];
  readonly unreadable: readonly Skipped[];
}

const MENTIONS_OWNER = /\bkind"?: *["']?Application(Set)?\b(?!-)/;

export function findOwners(checkout: Checkout, paths: readonly string[]): Findings {
  const documents: Document[] = [];
  const unreadable: Skipped[] = [];
  const charts: string[] = [];
  const has = new Set(checkout.paths);
  for (const path of paths.filter((each) => /\.(ya?ml|json|tpl)$/.test(each))) {
    const text = textOf(path, checkout);
    const mentionsOwner = MENTIONS_OWNER.test(text) && text.includes('argoproj.io/');
    if (!mentionsOwner && !text.includes('argocd.argoproj.io/secret-type')) continue;
    const chart = firstResult(path.matchAll(/(?<=^|\/)templates\//g), ({ index }) =>
      [`${path.slice(0, index)}Chart.yaml`].find((file) => has.has(file)),
    );
    if (chart === undefined && path.endsWith('.tpl')) continue;
    const problems = new Diagnostics();
    if (chart === undefined) documents.push(...readLeniently(text, path, problems).flatMap(itemsOf));
    else if (mentionsOwner && !text.includes('kind: CustomResourceDefinition')) charts.push(chart);
    if (problems.hasErrors && mentionsOwner) unreadable.push({ file: path, reason: reasonOf(problems.list()) });
  }
  const owners = documents.filter(({ value }) => isOwner(value) && stringAt(value, 'metadata', 'name'));
  const nameless = documents.filter((each) => isOwner(each.value) && !owners.includes(each));
  for (const { origin } of nameless)
    unreadable.push({ file: origin.source.file, reason: 'an Application has no name. Add metadata.name.' });
  const files = owners.map(({ origin }) => origin.source.file);
  const makers = [...unique(charts), ...kustomizationsOver(files, checkout, paths)];
  return { owners, makers, others: documents.filter(({ value }) => !isOwner(value)), unreadable };
}

/** A link that leads out of the checkout, or a file that is too large, holds no Application of ours. */
export function textOf(path: string, checkout: Checkout): string {
  try {
    return bytesToText(checkout.read(path));
  } catch {
    return '';
  }
}

/** The kustomizations that reach these files, and that no other kustomization includes. */
function kustomizationsOver(files: readonly string[], checkout: Checkout, paths: readonly string[]): string[] {
  const all = paths
    .filter((path) => KUSTOMIZATION_NAMES.includes(posix.basename(path)))
    .map((path) => {
      const [document] = readLeniently(textOf(path, checkout), path, new Diagnostics());
      const mentions = mentionsIn(document?.value ?? null, 'kustomization').filter(({ text }) => !isInline(text));
      return {
        path,
        folder: posix.dirname(path),
        named: mentions.map(({ text }) => pathFrom(posix.dirname(path), text)),
      };
    });
  const reached = new Set(files);
  for (const path of reached) for (const { folder, named } of all) if (named.includes(path)) reached.add(folder);
  return all
    .filter(({ folder }) => reached.has(folder) && !all.some(({ named }) => named.includes(folder)))
    .map(({ path }) => path);
}
