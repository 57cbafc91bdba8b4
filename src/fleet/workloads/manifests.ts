import type { Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import { getIn, stringAt } from '../../core/json.js';
import { groupOf } from '../../core/kube/object.js';
import { type Document, readDocuments } from '../../core/kube/yaml/read.js';
import type { Content, SealedFile, SourceObject } from '../../core/model/fleet.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import { at, fileOrigin } from '../../core/origin.js';
import { FILE_EMPTY, readSource } from '../files.js';
import { formats } from '../formats/table.js';
import { objectsIn } from './objects.js';

/** A file of manifests. `ours` holds its documents of Fanfold's own kinds, which the caller checks. */
export interface ManifestFile extends Content {
  readonly ours: readonly Document[];
}

/** kubectl accepts an empty file, so by default it is only a warning. */
export function readManifestFile(
  root: string,
  file: string,
  diagnostics: Diagnostics,
  ifEmpty: Diagnostic['severity'] = 'warning',
): ManifestFile {
  const bytes = readSource(root, file, diagnostics);
  if (bytes?.length === 0) diagnostics[ifEmpty](fileOrigin(file), ...FILE_EMPTY);
  return readManifests(bytes ?? Buffer.alloc(0), file, diagnostics);
}

export function readManifests(bytes: Buffer, file: string, diagnostics: Diagnostics): ManifestFile {
  const documents = readDocuments(bytes, file, diagnostics);
  if (documents.some(({ value }) => getIn(value, ['sops', 'mac']) !== undefined)) {
    return { objects: [], sealed: [sealedFile(file, bytes, documents, diagnostics)], traits: [], ours: [] };
  }
  const objects = documents.filter((each) => !isOurs(each)).flatMap((each) => manifestsIn(each, true, diagnostics));
  return { objects, sealed: [], traits: [], ours: documents.filter(isOurs) };
}

/** The objects in a document, after each input format has adapted them. */
export function manifestsIn(document: Document, ownDocument: boolean, diagnostics: Diagnostics): SourceObject[] {
  return objectsIn(document, ownDocument, diagnostics).map((source) =>
    formats.reduce((adapted, format) => format.adaptObject?.(adapted, diagnostics) ?? adapted, source),
  );
}

export function joinContent(parts: readonly Content[]): Content {
  return {
    objects: parts.flatMap(({ objects }) => objects),
    sealed: parts.flatMap(({ sealed }) => sealed),
    traits: parts.flatMap(({ traits }) => traits),
  };
}

function isOurs({ value }: Document): boolean {
  const apiVersion = stringAt(value, 'apiVersion') ?? '';
  return (groupOf(apiVersion) || apiVersion) === groupOf(API_VERSION);
}

function sealedFile(file: string, bytes: Buffer, documents: readonly Document[], diagnostics: Diagnostics): SealedFile {
  const text = bytes.toString('utf8');
  if (!bytes.equals(Buffer.from(text))) {
    diagnostics.error(
      fileOrigin(file),
      'this SOPS file is not UTF-8, and it must pass through unchanged',
      'Save it as UTF-8.',
    );
  }
  const objects = documents.flatMap((document) => objectsIn(document, false, diagnostics));
  for (const { object, origin } of objects) {
    const { apiVersion, kind, metadata } = object;
    if (typeof (metadata.namespace ?? '') !== 'string')
      diagnostics.error(
        at(origin, 'metadata', 'namespace'),
        'this namespace is not a string',
        'Quote it with `sops edit`.',
      );
    if (![apiVersion, kind, metadata.name, stringAt(metadata, 'namespace')].some((each) => each?.startsWith('ENC[')))
      continue;
    const remedy = "Encrypt only the data: sops --encrypted-regex '^(data|stringData)$'.";
    diagnostics.error(origin, 'the type or the name of this object is encrypted', remedy);
  }
  return { file, text, objects };
}
