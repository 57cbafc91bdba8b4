import { getOrCreate, groupBy, splitBy } from '../../core/collections.js';
import { isNeverUpdated } from '../../core/kube/marks.js';
import { immutableFieldsOf, refusedUpdates } from '../../core/kube/schemas/immutable.js';
import { textOf, typeOf } from '../../output/manifest.js';
import type { Published } from './published.js';
import type { Found } from './report.js';
import type { Site, Subject } from './sites.js';

/** The changes to Kubernetes' own kinds that an API server refuses, unless the sync tool makes the object anew. */
export function refusedUpdatesIn(
  sites: readonly Site[],
  published: Published,
  mayDiffer: (cluster: string, unit: string) => boolean,
): Found[] {
  const places = sites.flatMap((site) =>
    [...site.units].flatMap(([unit, subjects]) => (mayDiffer(site.cluster.name, unit) ? { site, unit, subjects } : [])),
  );
  return [...groupBy(places, ({ subjects }) => subjects)].flatMap(([subjects, alike]) =>
    splitBy(alike, ({ site, unit }) => published.versionOf(site, unit)).flatMap((same) =>
      subjects.flatMap((subject) =>
        problemsOf(subject, same[0].site, published).map(({ path, message, remedy }) => ({
          finding: { weight: 'warning' as const, message, remedy, causes: [path] },
          subject,
          sites: same.map(({ site }) => site),
        })),
      ),
    ),
  );
}

function problemsOf(subject: Subject, site: Site, published: Published): ReturnType<typeof refusedUpdates> {
  const fields = subject.isSealed ? [] : immutableFieldsOf(typeOf(subject));
  const earlier = fields.length > 0 ? published.find(site, subject) : undefined;
  if (!earlier || earlier.digest === subject.digest) return [];
  // Most changes leave these fields alone, and their lines show that without parsing.
  const [old, text] = [earlier.text(), textOf(subject)];
  if (fields.every((field) => linesOf(old, field) === linesOf(text, field))) return [];
  const before = earlier.object();
  return before && !isNeverUpdated(subject.object) ? refusedUpdates(before, subject.object) : [];
}

const patterns = new Map<string, RegExp>();

/** The lines of a top-level field of a document, or of a field of its `spec`, that hold the given one. */
function linesOf(document: string, field: string): string | undefined {
  const pattern = getOrCreate(patterns, field, () => {
    const [top, name] = field.split('.');
    return top === 'spec' && name
      ? new RegExp(`\\n {2}${name}:.*(?:\\n(?: {2}[ -].*)?(?=\\n|$))*`, 'g')
      : new RegExp(`\\n${top}:.*(?:\\n(?:[ -].*)?(?=\\n|$))*`, 'g');
  });
  return document.match(pattern)?.join();
}
