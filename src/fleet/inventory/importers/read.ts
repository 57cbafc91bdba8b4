import { Diagnostics } from '../../../core/diagnostics.js';
import { type Document, readDocuments } from '../../../core/kube/yaml/read.js';
import { decodeText } from '../../../core/kube/yaml/text.js';
import { fileOrigin } from '../../../core/origin.js';
import { count } from '../../../core/words.js';
import { readCsv } from './csv/csv.js';
import { entriesOf, importerOf, itemsOf } from './documents.js';
import type { SourcedEntry } from './importer.js';

const FORMATS =
  'Give ClusterProfiles, ManagedClusters, kcp SyncTargets and Locations, Argo CD cluster Secrets, a kubeconfig, or CSV with a "name" column.';

/** Reads a file of any known format. The content decides which, since a kubeconfig or a pipe has no extension. */
export function readEntries(content: Buffer, file: string, diagnostics: Diagnostics): SourcedEntry[] {
  if (content.subarray(0, 4).toString('latin1') === 'PK\x03\x04') {
    diagnostics.error(fileOrigin(file), 'this is a workbook or an archive', 'Save the sheet as CSV, and import that.');
    return [];
  }
  const text = decodeText(content, file, diagnostics);
  if (text === undefined) return [];
  const isTable = /\.[ct]sv$/i.test(file) || !/^[ \t[]*\{|^[ \t-]*(apiVersion|kind|contexts):/m.test(text);
  const entries = isTable ? readCsv(text, file, diagnostics) : readObjects(text, file, diagnostics);
  if (entries.length === 0 && !diagnostics.hasErrors) {
    diagnostics.error(fileOrigin(file), 'this file describes no cluster', FORMATS);
  }
  return entries;
}

function readObjects(text: string, file: string, diagnostics: Diagnostics): SourcedEntry[] {
  const documents = readWithoutQuoting(text, file, diagnostics).flatMap(itemsOf);
  const others = documents.filter(({ value }) => !importerOf(value));
  if (others.length > 0 && others.length < documents.length) {
    const message = `skipped ${count(others.length, 'object that describes', 'objects that describe')} no cluster`;
    diagnostics.warning(others[0]?.origin, message, FORMATS);
  }
  return documents.flatMap((document) => entriesOf(document, diagnostics));
}

/** The reader's messages can quote the text, so for a file that may hold credentials only their positions are kept. */
function readWithoutQuoting(text: string, file: string, diagnostics: Diagnostics): Document[] {
  const found = new Diagnostics();
  const documents = readDocuments(text, file, found);
  const isSensitive = /secret|users|token|password|credential|:\/\/\S{0,2048}@/i.test(text);
  const generic = {
    message: 'this is not valid YAML or JSON',
    remedy: 'Correct it, or export the file again. Its text is not shown, since it may hold a credential.',
  };
  for (const problem of found.list()) {
    if (!isSensitive) diagnostics.add(problem);
    else if (problem.severity === 'error') diagnostics.add({ ...problem, ...generic });
  }
  return documents;
}
