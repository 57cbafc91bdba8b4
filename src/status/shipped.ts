import { readdirSync, readFileSync } from 'node:fs';
import { firstResult, getOrCreate } from '../core/collections.js';
import { Diagnostics } from '../core/diagnostics.js';
import { objectAt, stringAt } from '../core/json.js';
import { groupKindOf, groupOf } from '../core/kube/object.js';
import { readDocuments } from '../core/kube/yaml/read.js';
import { definedKind } from '../core/model/health-rule.js';
import type { WorkloadDefinitionSpec } from '../core/model/kinds/workload-definition.js';
import { packageFile } from '../core/package-files.js';
import {
  compileRule,
  type DefinedRule,
  type DefinedRules,
  type Definition,
  domainsOf,
  namesCovering,
} from './judge/health/defined.js';
import { malformation } from './judge/health/general.js';

// The WorkloadDefinitions that come with Fanfold. A file is named after an API group, and may hold its subgroups too,
// so that only the files for the kinds that a fleet runs are ever read.
const FOLDER = 'assets/health';

export interface ShippedDefinition extends Definition {
  /** Its YAML, as a user would copy it. */
  readonly text: string;
}

let files: readonly string[] | undefined;
const byFile = new Map<string, readonly ShippedDefinition[]>();
const byKind = new Map<string, DefinedRule | null>();

export const shippedRules: DefinedRules = (object) =>
  getOrCreate(byKind, groupKindOf(object), () => {
    const definition = findShipped(groupOf(object.apiVersion), object.kind);
    if (definition === undefined) return null;
    // A user's rule may be written for a status of any shape, but ours are not.
    const rule = compileRule(definition, new Diagnostics());
    return { ...rule, judge: (each) => malformation(each) ?? rule.judge(each) };
  }) ?? undefined;

export function findShipped(group: string, kind: string): ShippedDefinition | undefined {
  const names = domainsOf(group).map((domain) => `${domain}.yaml`);
  const near = fileNames()
    .filter((file) => names.includes(file))
    .flatMap(definitionsIn);
  return firstResult(namesCovering(group, kind), (name) => near.find(({ spec }) => definedKind(spec) === name));
}

export function allShipped(): ShippedDefinition[] {
  return fileNames().flatMap(definitionsIn);
}

function fileNames(): readonly string[] {
  files ??= readdirSync(packageFile(FOLDER)).sort();
  return files;
}

/** A test checks these files' shapes, so that no run has to. */
function definitionsIn(file: string): readonly ShippedDefinition[] {
  return getOrCreate(byFile, file, () =>
    readFileSync(packageFile(`${FOLDER}/${file}`), 'utf8')
      .replaceAll('\r\n', '\n')
      .split(/^---\n/m)
      .flatMap((text) =>
        readDocuments(text, file, new Diagnostics()).map(({ value, origin }) => ({
          name: stringAt(value, 'metadata', 'name') ?? '',
          spec: objectAt(value, 'spec') as WorkloadDefinitionSpec,
          origin,
          text,
        })),
      ),
  );
}
