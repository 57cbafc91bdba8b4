import { groupBy, unique } from '../../../core/collections.js';
import { compact, type JsonObject, own, type StringMap } from '../../../core/json.js';
import { substitute, variablesIn } from '../../../core/kube/substitute.js';
import { literal, opener } from '../../../core/model/expressions/scan.js';
import { fileOrigin } from '../../../core/origin.js';
import { listSome } from '../../../core/words.js';
import { usedBy } from './applier.js';
import type { Converted, Reader } from './cluster.js';
import { needsKey } from './kustomization.js';
import type { Placed } from './names.js';

/** Turns `postBuild` into a Workload's `substitute`. What a cluster's ConfigMaps say becomes that Cluster's properties. */
export class Substitution {
  private readonly namesakes: ReadonlyMap<string, readonly Placed[]>;
  /** By cluster, the variables on which all its ConfigMaps agree. */
  private readonly settled = new Map<string, StringMap>();
  private readonly read = new Map<string, Set<string>>();

  constructor(
    units: readonly (Placed & { readonly name: string })[],
    private readonly reader: Reader,
  ) {
    this.namesakes = groupBy(units, ({ name }) => name);
    for (const [cluster, list] of groupBy(units, (each) => each.cluster)) {
      const maps = list.flatMap(({ unit }) => unit.built.variables.sources.map(({ values = {} }) => values));
      const byName = groupBy(maps.flatMap(Object.entries<string>), ([name]) => name);
      const agreed = [...byName.values()].filter((entries) => unique(entries.map(([, value]) => value)).length === 1);
      this.settled.set(cluster, Object.fromEntries(agreed.flat()));
      this.read.set(cluster, new Set());
    }
  }

  /** Those that the drafts made so far read. */
  propertiesOf(cluster: string): StringMap {
    const entries = Object.entries(this.settled.get(cluster) ?? {});
    return Object.fromEntries(entries.filter(([name]) => this.read.get(cluster)?.has(name)));
  }

  async of({ cluster, unit }: Placed, workload: string): Promise<{ substitute?: StringMap; postBuild?: JsonObject }> {
    const { variables, inputs } = unit.built;
    if (!variables.isOn) return {};
    const alike = this.namesakes.get(workload) ?? [];
    const used = new Set(alike.flatMap((each) => usedBy(each.unit.built.inputs)));
    const isSealed = alike.some((each) => each.unit.objects.some(needsKey));
    const values = variables.names
      .filter((name) => isSealed || used.has(name) || own(variables.inline, name) !== undefined)
      .flatMap((name): [string, string][] => {
        const value = variables.fillingOf(name);
        if (typeof value !== 'string') return [];
        const isProperty = alike.every(
          (each) => each.unit.built.variables.fillingOf(name) === own(this.settled.get(each.cluster), name),
        );
        if (isProperty) this.read.get(cluster)?.add(name);
        return [[name, isProperty ? `${opener} cluster.properties.${name} }}` : literal(value)]];
      });
    const substituteFrom = variables.liveSources
      .filter(({ isAtHome }) => isAtHome || unit.fluxNamespace)
      .map(({ reference }) => reference);
    // Where Flux still fills some, the rest are left to it too: an empty entry would override a key that is added later.
    const mayLack = substituteFrom.length === 0 && usedBy(inputs).some((name) => variables.textOf(name) === undefined);
    const unset = mayLack ? await this.unsetIn(unit) : [];
    const postBuild = compact({ substituteFrom, substituteStrategy: unit.spec.postBuild?.substituteStrategy });
    return {
      substitute: Object.fromEntries([...values, ...unset.map((name) => [name, ''] as const)]),
      postBuild: substituteFrom.length > 0 ? postBuild : undefined,
    };
  }

  /** The variables with no value and no default. Flux, unless it is strict, takes them to be empty. */
  private async unsetIn({ built: { inputs, variables }, file, id }: Converted): Promise<string[]> {
    const unset = new Set<string>();
    for (const object of await this.reader.applier.unfilled(inputs)) {
      const names = variablesIn(object).flatMap((each) => each.names);
      const values = Object.fromEntries(
        names.filter((name) => variables.textOf(name) !== undefined).map((name) => [name, 'x']),
      );
      // Each field reports only its first problem.
      for (let missing = ['']; missing.length > 0; ) {
        missing = substitute(object, values).problems.flatMap(({ variable }) => variable ?? []);
        for (const name of missing) values[name] = unset.add(name) && '';
      }
    }
    if (unset.size > 0) {
      const message = `Kustomization ${id} has no value for ${listSome([...unset])}, so its workload fills in an empty one, as Flux does`;
      this.reader.checkout.diagnostics.warning(
        fileOrigin(file),
        message,
        'If the text was meant to stay, write $${NAME}.',
      );
    }
    return [...unset].sort();
  }
}
