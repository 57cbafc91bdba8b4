import { isScalar, parseAllDocuments, visit } from 'yaml';
import { Diagnostics } from '../../core/diagnostics.js';
import { type Document, readDocuments } from '../../core/kube/yaml/read.js';

/**
 * Reads YAML that is a chart's and not the user's to correct. Like Helm, it takes the last of two equal keys, and
 * it has no advice on style.
 */
export function readLeniently(content: Buffer | string, file: string, problems: Diagnostics): Document[] {
  const found = new Diagnostics();
  const documents = readDocuments(content, file, found);
  if (!found.hasErrors) return documents;
  const again = new Diagnostics();
  const mended = readDocuments(withoutOverriddenKeys(content.toString()), file, again);
  if (!again.hasErrors) return mended;
  for (const diagnostic of found.list()) if (diagnostic.severity === 'error') problems.add(diagnostic);
  return documents;
}

/** Turns each entry that a later one overrides into spaces, which leaves the rest exactly as it was written. */
function withoutOverriddenKeys(text: string): string {
  let result = text;
  for (const document of parseAllDocuments(text, { uniqueKeys: false, schema: 'failsafe' })) {
    visit(document, {
      Map(_key, { items }) {
        const keys = items.map(({ key }) => (isScalar(key) ? key : undefined));
        for (const [index, key] of keys.entries()) {
          const [start, end] = [key?.range?.[0], keys[index + 1]?.range?.[0]];
          if (start === undefined || end === undefined || key?.value === '<<') continue;
          if (!keys.slice(index + 1).some((later) => later?.value === key?.value)) continue;
          const blank = text.slice(start, end).replace(/[^\n]/g, ' ');
          result = result.slice(0, start) + blank + result.slice(end);
        }
      },
    });
  }
  return result;
}
