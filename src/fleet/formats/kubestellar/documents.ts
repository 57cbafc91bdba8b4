import type { Diagnostics } from '../../../core/diagnostics.js';
import { type JsonObject, stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { checkShape } from '../../../core/model/check.js';
import type { Declared } from '../../../core/model/fleet.js';
import { isName, NAME_RULE } from '../../../core/model/names.js';
import { at } from '../../../core/origin.js';
import { type Shape, shape } from '../../../core/shape.js';

/** Checks a document of one of KubeStellar's kinds. It may have been copied from a cluster, status and all. */
export function documentReader<Spec>(
  kind: string,
  spec: Shape<Spec>,
): (document: Document, diagnostics: Diagnostics) => Declared<Spec> | undefined {
  const schema = shape.object(
    '',
    {
      apiVersion: shape.enum('', ['control.kubestellar.io/v1alpha1']),
      kind: shape.string(''),
      metadata: { type: 'object', properties: { name: shape.string('') }, required: ['name'] },
      spec,
      status: shape.json(''),
    },
    ['metadata', 'spec'],
  );
  return ({ value, origin }, diagnostics) => {
    const name = stringAt(value, 'metadata', 'name') ?? '';
    if (!checkShape(schema, value, origin, `${kind} ${name}`.trim(), diagnostics)) return undefined;
    if (isName(name))
      return { kind, name, labels: {}, annotations: {}, spec: (value as JsonObject).spec as Spec, origin };
    diagnostics.error(at(origin, 'metadata', 'name'), `"${name}" cannot be the name of a ${kind}`, NAME_RULE);
    return undefined;
  };
}
