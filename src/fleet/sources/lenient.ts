import { Diagnostics } from '../../core/diagnostics.js';
import { yaml } from '../../core/kube/yaml/library.js';
import { type Document, readDocuments } from '../../core/kube/yaml/read.js';
import { bytesToText } from '../../core/kube/yaml/text.js';

/**
 * Reads a chart's YAML, which the user cannot correct. Like Helm, it takes the last of two equal keys. It gives no
 * warnings.
 */
export function readLeniently(content: Buffer | string, file: string, problems: Diagnostics): Document[] {
  const found = new Diagnostics();
  const documents = readDocuments(content, file, found);
  if (!found.hasErrors) return documents;
  const again = new Diagnostics();
  const mended = readDocuments(
    withoutOverriddenKeys(typeof content === 'string' ? content : bytesToText(content)),
    file,
    again,
  );
  if (!again.hasErrors) return mended;
  for (const diagnostic of found.list()) if (diagnostic.severity === 'error') problems.add(diagnostic);
  return documents;
}

/** Replaces each overridden entry with spaces, so that all other entries keep their positions. */
function withoutOverriddenKeys(text: string): string {
  const { isScalar, parseAllDocuments, visit } = yaml();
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
