import { groupBy, unique } from '../../collections.js';
import { listSome, nearest } from '../../words.js';
import { groupOf } from '../object.js';
import type { SchemaProblem } from './problem.js';
import { type BuiltInKind, ReleaseSchemas } from './release.js';
import { findRemoved, REMOVED_APIS } from './removed.js';
import { NEWEST_RELEASE, OLDEST_RELEASE } from './shipped.js';
import { Validator } from './validator.js';

export function nearestSchemas(release: number, newest = NEWEST_RELEASE): ReleaseSchemas {
  return ReleaseSchemas.of(`1.${Math.min(Math.max(release, OLDEST_RELEASE), newest)}`);
}

/** Which of Kubernetes' own kinds a cluster of one release serves, judged by the schemas of the nearest release. */
export class BuiltInApis {
  readonly validator: Validator;
  readonly served: ReadonlySet<string>;
  private readonly byName: ReadonlyMap<string, readonly BuiltInKind[]>;

  constructor(
    readonly release: number,
    readonly schemas = nearestSchemas(release),
  ) {
    this.validator = new Validator({ release, isAhead: release > NEWEST_RELEASE && !this.hasOwnSchemas });
    this.byName = groupBy(this.schemas.kinds, ({ kind }) => kind);
    const kinds = [
      ...this.schemas.kinds.filter(({ optIn }) => !optIn),
      ...REMOVED_APIS.filter((removed) => removed.release > release),
    ];
    this.served = new Set(kinds.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  }

  find(apiVersion: string, kind: string): BuiltInKind | undefined {
    return this.byName.get(kind)?.find((each) => each.apiVersion === apiVersion);
  }

  /** The kind in any version of its group, or of the group that it has moved to. */
  findInGroup(apiVersion: string, kind: string): BuiltInKind | undefined {
    const group = groupOf(findRemoved(apiVersion, kind)?.replacement ?? apiVersion);
    return this.byName.get(kind)?.find((each) => each.group === group);
  }

  /** Why a cluster would refuse this apiVersion and kind; `undefined` if it would not, or if we cannot tell. */
  refusal(apiVersion: string, kind: string): SchemaProblem | undefined {
    if (this.served.has(`${apiVersion}/${kind}`)) return undefined;
    return (
      this.removedProblem(apiVersion, kind) ??
      this.disabledProblem(apiVersion, kind) ??
      this.unknownProblem(apiVersion, kind)
    );
  }

  private removedProblem(apiVersion: string, kind: string): SchemaProblem | undefined {
    const removed = findRemoved(apiVersion, kind);
    if (removed === undefined) return undefined;
    return {
      path: ['apiVersion'],
      message: `${apiVersion} ${kind} was removed in Kubernetes 1.${removed.release}`,
      remedy:
        removed.replacement === undefined
          ? 'Remove the object: no later API has this kind.'
          : `Use ${removed.replacement}, whose fields may differ.`,
    };
  }

  private disabledProblem(apiVersion: string, kind: string): SchemaProblem | undefined {
    if (!this.hasOwnSchemas || this.find(apiVersion, kind) === undefined) return undefined;
    const declare = `list ${apiVersion} under the Cluster's spec.apis if it is switched on there.`;
    const others = this.servedVersions(kind, groupOf(apiVersion));
    return {
      path: ['apiVersion'],
      message: `Kubernetes ${this.schemas.minor} does not serve ${apiVersion} ${kind} by default`,
      remedy: others.length > 0 ? `Use ${others.join(' or ')}, or ${declare}` : `Remove the object, or ${declare}`,
    };
  }

  private unknownProblem(apiVersion: string, kind: string): SchemaProblem | undefined {
    const group = groupOf(apiVersion);
    const siblings = this.schemas.kinds.filter((each) => each.group === group);
    // Any group with a dot in its name may be a CRD's.
    if (siblings.length === 0 && (group.includes('.') || !this.byName.has(kind))) return undefined;
    const message = `Kubernetes ${this.schemas.minor} has no ${kind} in ${apiVersion}`;

    if (siblings.some((each) => each.kind === kind)) {
      // A release that we have no schemas for may well have other versions of the kind.
      if (!this.hasOwnSchemas) return undefined;
      const versions = this.servedVersions(kind, group);
      const known =
        versions.length > 0 ? versions : siblings.flatMap((each) => (each.kind === kind ? each.apiVersion : []));
      return { path: ['apiVersion'], message, remedy: `Use ${known.join(' or ')}.` };
    }
    const elsewhere = this.servedVersions(kind);
    if (elsewhere.length > 0) return { path: ['apiVersion'], message, remedy: `Use ${elsewhere.join(' or ')}.` };

    const names = unique(siblings.map((each) => each.kind)).sort();
    const guess = nearest(kind, names);
    if (guess !== undefined) return { path: ['kind'], message, remedy: `Did you mean "${guess}"?` };
    if (!this.hasOwnSchemas) return undefined;
    return { path: ['kind'], message, remedy: `Check kind and apiVersion. This group has ${listSome(names, 6)}.` };
  }

  private get hasOwnSchemas(): boolean {
    return this.schemas.minor === `1.${this.release}`;
  }

  private servedVersions(kind: string, group?: string): string[] {
    const kinds = (this.byName.get(kind) ?? []).filter((each) => !each.optIn && each.group === (group ?? each.group));
    return kinds.map(({ apiVersion }) => apiVersion);
  }
}
