import type { Diagnostics } from '../../../core/diagnostics.js';
import { type Json, stringAt } from '../../../core/json.js';
import { groupOf } from '../../../core/kube/object.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { at } from '../../../core/origin.js';
import { suggest } from '../../../core/words.js';
import type { FleetDraft, Format } from '../format.js';
import { readBindingPolicy, readStatusCollector } from './policies.js';
import { addProperties, isProperties } from './properties.js';
import { adaptTemplates } from './templates.js';
import { readCustomTransform } from './transforms.js';

const KINDS = ['BindingPolicy', 'CustomTransform', 'StatusCollector'];

export const kubeStellar: Format = {
  claims: (value) => isControlObject(value) || isProperties(value),
  translate,
  adaptObject: adaptTemplates,
};

function isControlObject(value: Json): boolean {
  return groupOf(stringAt(value, 'apiVersion') ?? '') === 'control.kubestellar.io';
}

function translate(documents: readonly Document[], draft: FleetDraft, diagnostics: Diagnostics): FleetDraft {
  const kindOf = ({ value }: Document): string => stringAt(value, 'kind') ?? '';
  const control = documents.filter(({ value }) => isControlObject(value));
  const read = <T>(kind: string, one: (document: Document, diagnostics: Diagnostics) => T | undefined): T[] =>
    control
      .filter((document) => kindOf(document) === kind)
      .flatMap((document) => {
        const result = one(document, diagnostics);
        if (result === undefined) diagnostics.markIncomplete('policies');
        return result ?? [];
      });

  for (const document of control) {
    const kind = kindOf(document);
    if (KINDS.includes(kind)) continue;
    const remedy = suggest(kind, KINDS, `Fanfold reads ${KINDS.join(', ')}. Remove this document.`);
    diagnostics.error(at(document.origin, 'kind'), `"${kind}" is not a KubeStellar kind that one writes`, remedy);
    diagnostics.markIncomplete('policies');
  }
  const properties = documents.filter(({ value }) => isProperties(value));
  return {
    ...draft,
    declared: [
      ...addProperties(draft.declared, properties, diagnostics),
      ...read('BindingPolicy', readBindingPolicy),
      ...read('StatusCollector', readStatusCollector),
    ],
    fieldRemovals: [...draft.fieldRemovals, ...read('CustomTransform', readCustomTransform)],
  };
}
