import { batchesOf, getOrCreate, mapConcurrently, splitBy, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { UNOBSERVED_ANNOTATION } from '../../core/kube/marks.js';
import { describeObject, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { builtInKinds } from '../../core/kube/workload-kinds.js';
import { count, listSome } from '../../core/words.js';
import { isWorkloadUnit } from '../../output/layout.js';
import { indexFile, Output, type UnitFiles } from '../../output/output.js';
import { readBlobs } from '../../system/store/git/objects.js';
import type { Repository } from '../../system/store/git/repository.js';
import type { Finding } from '../diff/findings.js';
import { isImageBump } from '../diff/image-bumps.js';
import { compareObjects, pairObjects } from '../diff/objects.js';
import type { FieldChange } from '../diff/review.js';
import { differingDocuments, summariseUnit } from '../diff/units.js';
import { BRIEF, fieldLines } from '../diff/wording.js';
import { oneLine } from '../formats/lines.js';
import type { UnitChange } from './event.js';
import { type Files, nameInUnit, signatureOf } from './steps.js';

export interface Summary {
  /** Empty if only comments, the order of objects or our own marks changed. */
  readonly summary: string;
  readonly details?: readonly string[];
  /** Empty after a removal. */
  readonly revision: string;
  readonly isEdited: boolean;
}

/** A document that is parsed only as far as its name, unless it has no `text`. */
interface Outline {
  readonly object: KubeObject;
  readonly text?: string;
}

type Pair = readonly [Outline | undefined, Outline | undefined];

const CHANGES_AT_ONCE = 350;
const PARALLEL = 3;
/** The versions of all units are read as the units of one cluster of this name, so that they share its caches. */
const ALL = 'all';
const HEAD = /^apiVersion: .*\nkind: .*\nmetadata:\n {2}name: .*\n(?: {2}namespace: .*\n)?/;
const IMAGES = /\n +image: (.*)/g;
const POD_SPEC = /^spec\.(?:jobTemplate\.spec\.)?template\.spec\./;

/** Says what each change did. Clusters that get the same change share the work. */
export async function summarise(
  repository: Repository,
  changes: readonly UnitChange[],
  withDetails: boolean,
): Promise<Map<UnitChange, Summary>> {
  const summaries = new Map<UnitChange, Summary>();
  const alike = splitBy(changes, ({ before, after }) => `${signatureOf(before)}>${signatureOf(after)}`);
  await mapConcurrently(batchesOf(alike, CHANGES_AT_ONCE), PARALLEL, async (batch) => {
    const versions = batch.flatMap(([{ before, after }]) => [before, after]);
    const { output, unitOf } = await readVersions(repository, versions);
    const read = new Map<string, UnitFiles>();
    const filesOf = (unit: string): UnitFiles =>
      getOrCreate(read, unit, () => {
        const files = output.files(ALL, unit);
        const documents = files.manifests.documents();
        return { ...files, manifests: { ...files.manifests, documents: () => documents } };
      });
    for (const group of batch) {
      const [{ workload, before, after }] = group;
      const [old, now] = [unitOf(before), unitOf(after)];
      const { manifests } = filesOf(now);
      const isEdited = manifests.hash() === undefined;
      const words =
        isWorkloadUnit(workload) && (before.size === 0 || after.size === 0)
          ? {
              summary: `${after.size > 0 ? 'installed' : 'removed'} ${summariseUnit(output, ALL, after.size ? now : old)}`,
            }
          : describe(workload, pairsOf(output, filesOf(old), filesOf(now)), output, withDetails);
      const summary = isEdited ? `edited by hand${words.summary && ': '}${words.summary}` : words.summary;
      const result = { ...words, summary, isEdited, revision: output.revision(ALL, now) };
      for (const change of group) summaries.set(change, result);
    }
  });
  return summaries;
}

async function readVersions(
  repository: Repository,
  versions: readonly Files[],
): Promise<{ output: Output; unitOf: (files: Files) => string }> {
  const names = new Map<string, string>();
  const unitOf = (files: Files): string => getOrCreate(names, signatureOf(files), () => `${names.size}`);
  const ids = new Map(
    versions.flatMap((files) => [...files].map(([path, id]) => [`${ALL}/${unitOf(files)}/${nameInUnit(path)}`, id])),
  );
  const blobs = await readBlobs(repository, ids.values());
  const [indexPath, index] = indexFile([ALL], [], [], false);
  const read = (path: string): string | undefined =>
    path === indexPath ? index : blobs.get(ids.get(path) ?? '')?.toString();
  return { output: Output.read({ paths: [...ids.keys()].sort(), read }, '', new Diagnostics()), unitOf };
}

function pairsOf(output: Output, before: UnitFiles, after: UnitFiles): Pair[] {
  const [old = [], now = []] = differingDocuments(before, after).map(({ texts, sealed }): Outline[] => [
    ...texts.flatMap((text) => {
      const object = output.parse(HEAD.exec(text)?.[0] ?? text)?.object;
      return object ? { object, text } : [];
    }),
    ...sealed,
  ]);
  // Equal heads are parsed to the same object.
  const isAligned = old.length === now.length && old.every(({ object }, index) => object === now[index]?.object);
  return isAligned ? old.map((each, index) => [each, now[index]]) : pairObjects(old, now);
}

/** One line has room for one field. So, unless details are wanted, at most one object is parsed and compared. */
function describe(
  workload: string,
  pairs: readonly Pair[],
  output: Output,
  withDetails: boolean,
): Pick<Summary, 'summary' | 'details'> {
  const compare = (pair: Pair): Finding[] => {
    const [was, is] = pair.map((each) => (each?.text ? output.parse(each.text)?.object : each?.object));
    const findings = compareObjects(workload, was, is, { catalogue: Catalogue.builtIn(), kinds: builtInKinds });
    return findings.filter(({ field }) => !field?.path.includes(UNOBSERVED_ANNOTATION));
  };
  // A SOPS file lists its unchanged objects too, and our hash of a Secret only repeats that Secret's change.
  const mayBeSame = (pair: Pair): boolean => pair.some((each) => each?.text?.includes(UNOBSERVED_ANNOTATION) ?? true);
  const changed = pairs.filter((pair) => pair[0] && pair[1] && (!mayBeSame(pair) || compare(pair).length > 0));
  const lead = changed.find((pair) => newImages(pair).length > 0) ?? changed[0];
  const lone = (side: 0 | 1): string[] =>
    pairs.flatMap((pair) => (pair[side] && !pair[1 - side] ? describeObject(pair[side].object) : []));
  const [removed, added] = [lone(0), lone(1)];
  const parts = [
    ...(removed.length > 0 ? [`removed ${listSome(removed, 1)}`] : []),
    ...(added.length > 0 ? [`added ${listSome(added, 1)}`] : []),
    ...(lead ? leadingField(imageBump(lead) ?? compare(lead)) : []),
    ...(changed.length > 1 ? [`${count(changed.length - 1, 'more object')} changed`] : []),
  ];
  const summary = oneLine(parts.join('; '));
  if (!withDetails) return { summary };
  const details = [
    ...removed.map((name) => oneLine(`- ${name}`)),
    ...added.map((name) => oneLine(`+ ${name}`)),
    ...changed
      .map(compare)
      .flatMap((findings) => [
        ...unique(findings.map(({ subject }) => oneLine(`~ ${subject}`))),
        ...findings
          .flatMap(({ field }) => (field ? fieldLines(field, BRIEF) : []))
          .map(({ sign, depth, text }) => `${'  '.repeat(depth)}${sign} ${text}`),
      ]),
  ];
  return { summary, details };
}

/** The `image` lines that differ, in order. */
function newImages(pair: Pair): FieldChange[] {
  const [old = [], now = []] = pair.map((each) =>
    [...(each?.text ?? '').matchAll(IMAGES)].map(([, image = '']) => image.replaceAll('"', '')),
  );
  return now.flatMap((after, index) => (after === old[index] ? [] : { path: '.image', before: old[index], after }));
}

/** The commonest change can be read from the text. */
function imageBump(pair: Pair): Pick<Finding, 'subject' | 'field'>[] | undefined {
  const [was, is] = pair;
  if (!was?.text || !is?.text || !isImageBump(was.text, is.text)) return undefined;
  return newImages(pair).map((field) => ({ subject: describeObject(is.object), field }));
}

/** An image if one changed, or else the first field. */
function leadingField(findings: readonly Pick<Finding, 'subject' | 'field'>[]): string[] {
  const { subject, field } = findings.find((each) => each.field && isNewImage(each.field)) ?? findings[0] ?? {};
  if (field === undefined) return [];
  const path = field.path.replace(POD_SPEC, '');
  const [first, second] = fieldLines({ ...field, path }, BRIEF);
  const verb = first?.sign === '+' ? 'added' : first?.sign === '-' ? 'removed' : 'changed';
  const inline = verb === 'changed' || field.hidden ? first?.text : `${verb} ${first?.text}`;
  const text = isNewImage(field) ? `image: ${field.before} → ${field.after}` : second ? `${path} ${verb}` : inline;
  return [`${subject}: ${text}${findings.length > 1 ? `, and ${count(findings.length - 1, 'more field')}` : ''}`];
}

function isNewImage(field: FieldChange): field is FieldChange & { before: string; after: string } {
  return field.path.endsWith('.image') && typeof field.before === 'string' && typeof field.after === 'string';
}
