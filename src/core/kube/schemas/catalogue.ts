import { getOrCreate } from '../../collections.js';
import { equal } from '../../json.js';
import type { Cast } from '../../moulds.js';
import { groupKindOf, type KubeObject, type KubeType } from '../object.js';
import { parseVersion } from '../version.js';
import { BuiltInApis, nearestSchemas } from './built-in.js';
import { type CustomKind, readDefinition } from './custom.js';
import { MULTICLUSTER_KINDS } from './multicluster.js';
import type { SchemaNode } from './node.js';
import type { ShippedSchemas } from './open-api.js';
import { type SchemaProblem, UNKNOWN_FIELD } from './problem.js';
import { DEFAULT_RELEASE, OLDEST_RELEASE, SHIPPED_MINORS } from './shipped.js';

export type { ListKey, SchemaNode } from './node.js';
export type { SchemaProblem } from './problem.js';

export interface KindInfo {
  readonly plural: string;
  readonly namespaced: boolean;
}

/** `known` is false when there is no schema for the object's kind. */
export type ValidationResult = { readonly known: boolean; readonly problems: readonly SchemaProblem[] };

/** All that a catalogue knows of one apiVersion and kind. */
interface Entry {
  readonly info: KindInfo | undefined;
  readonly schema: SchemaNode | undefined;
  readonly refusal: SchemaProblem | undefined;
}

const VALID: ValidationResult = { known: true, problems: [] };
const UNKNOWN: ValidationResult = { known: false, problems: [] };

/** Fanfold 0.1.0 judged every later cluster by this release's schemas. */
const FORMERLY_NEWEST = 34;

const pulledApis = new WeakMap<ShippedSchemas, BuiltInApis>();
const builtInCatalogues = new Map<number, Catalogue>();
const definedKinds = new WeakMap<KubeObject, CustomKind | undefined>();

/** The kinds that a cluster knows, with their schemas. */
export class Catalogue {
  /** Kubernetes' own kinds, by the nearest version that we ship schemas for. */
  static builtIn(kubernetesVersion?: string): Catalogue {
    const version = parseVersion(kubernetesVersion ?? '');
    const release = version?.major === 1 ? version.minor : DEFAULT_RELEASE;
    return getOrCreate(builtInCatalogues, release, () => new Catalogue(new BuiltInApis(release), new Map(), []));
  }

  /** What these CRDs add to Kubernetes' own APIs, both as `group/version` and as `group/version/Kind`. */
  static apisAddedBy(crds: readonly KubeObject[]): string[] {
    const builtIn = Catalogue.builtIn();
    return [...builtIn.withDefinitions(crds).apis].filter((api) => !builtIn.apis.has(api));
  }

  /** The minor version whose schemas objects are validated against, such as `1.34`. */
  readonly version: string;
  private readonly entries = new Map<string, Map<string, Entry>>();
  private served?: ReadonlySet<string>;
  private judge?: Catalogue;
  private formerJudge?: Catalogue;

  private constructor(
    private readonly builtIn: BuiltInApis,
    /** By `Certificate.cert-manager.io`. */
    private readonly custom: ReadonlyMap<string, CustomKind>,
    private readonly declared: readonly string[],
    private readonly pulled?: BuiltInApis,
  ) {
    this.version = (pulled ?? builtIn).schemas.minor;
  }

  /** What is served by default, defined by CRDs or declared, both as `apps/v1` and as `apps/v1/Deployment`. */
  get apis(): ReadonlySet<string> {
    this.served ??= new Set([
      ...this.builtIn.served,
      ...[...this.custom.values()].flatMap((each) =>
        servedVersions(each).flatMap((api) => [api, `${api}/${each.kind}`]),
      ),
      ...this.declared,
    ]);
    return this.served;
  }

  /** Adds the kinds that these CustomResourceDefinitions define. A later one wins. */
  withDefinitions(crds: readonly KubeObject[]): Catalogue {
    if (crds.length === 0) return this;
    const custom = new Map(this.custom);
    for (const crd of crds) {
      const defined = getOrCreate(definedKinds, crd, () => readDefinition(crd));
      if (defined !== undefined) custom.set(`${defined.kind}.${defined.group}`, defined);
    }
    return new Catalogue(this.builtIn, custom, this.declared, this.pulled);
  }

  /** Adds APIs that a Cluster declares, such as a beta API that is off by default. */
  withApis(apis: readonly string[]): Catalogue {
    return apis.length === 0
      ? this
      : new Catalogue(this.builtIn, this.custom, [...this.declared, ...apis], this.pulled);
  }

  /** Validates against the schemas that a cluster of this version served. Nothing that is rendered depends on them. */
  withPulled(schemas: ShippedSchemas | undefined): Catalogue {
    if (schemas === undefined) return this;
    const { release, schemas: shipped } = this.builtIn;
    const pulled = getOrCreate(
      pulledApis,
      schemas,
      () => new BuiltInApis(release, shipped.under(`1.${release}`, schemas)),
    );
    return new Catalogue(this.builtIn, this.custom, this.declared, pulled);
  }

  /** By group and kind, whatever the version. */
  kindInfo(apiVersion: string, kind: string): KindInfo | undefined {
    return this.entry(apiVersion, kind).info;
  }

  schemaOf(apiVersion: string, kind: string): SchemaNode | undefined {
    return this.entry(apiVersion, kind).schema;
  }

  /** It is quicker with the object's `cast`, whose mould must serve no other catalogue. */
  validate(object: KubeObject, cast?: Cast): ValidationResult {
    const {
      builtIn: { release },
      pulled,
    } = this;
    this.judge ??= pulled ? new Catalogue(pulled, this.custom, this.declared) : this;
    const result = this.judge.check(object, cast);
    if (result.problems.length === 0 || (release <= FORMERLY_NEWEST && !pulled)) return result;
    this.formerJudge ??= new Catalogue(
      new BuiltInApis(release, nearestSchemas(release, FORMERLY_NEWEST)),
      this.custom,
      this.declared,
    );
    const former = this.formerJudge.check(object).problems;
    const isNew = ({ path }: SchemaProblem): boolean => !former.some((each) => equal(each.path, path));
    return { known: true, problems: result.problems.map((each) => (isNew(each) ? { ...each, isRecent: true } : each)) };
  }

  private check(object: KubeObject, cast?: Cast): ValidationResult {
    const { schema, refusal } = this.entry(object.apiVersion, object.kind);
    if (refusal !== undefined) return { known: true, problems: [refusal] };
    if (schema === undefined) return UNKNOWN;
    const problems = this.builtIn.validator.check(object, schema, cast);
    if (problems.length === 0) return VALID;
    return {
      known: true,
      problems: problems.map((problem) => withLaterRelease(problem, object, this.builtIn.release)),
    };
  }

  private entry(apiVersion: string, kind: string): Entry {
    const kinds = getOrCreate(this.entries, apiVersion, () => new Map<string, Entry>());
    return getOrCreate(kinds, kind, () => this.customEntry(apiVersion, kind) ?? this.builtInEntry(apiVersion, kind));
  }

  private customEntry(apiVersion: string, kind: string): Entry | undefined {
    const groupKind = groupKindOf({ apiVersion, kind });
    const defined = this.custom.get(groupKind);
    const found = defined ?? MULTICLUSTER_KINDS.find((each) => `${each.kind}.${each.group}` === groupKind);
    if (found === undefined) return undefined;
    const version = found.versions.get(apiVersion);
    // Our copy of the multicluster CRDs may be older than the cluster's, so only the fleet's CRDs can refuse a version.
    const isServed = version?.served === true || defined === undefined || this.isDeclared(apiVersion, kind);
    return {
      info: { plural: found.plural, namespaced: found.namespaced },
      schema: version && this.builtIn.schemas.custom(version),
      refusal: isServed ? undefined : unservedVersion(found, apiVersion),
    };
  }

  private builtInEntry(apiVersion: string, kind: string): Entry {
    const exact = this.builtIn.find(apiVersion, kind);
    const related = exact ?? this.builtIn.findInGroup(apiVersion, kind);
    return {
      info: related && { plural: related.plural, namespaced: related.namespaced },
      schema: exact && this.builtIn.schemas.definition(exact.definition),
      refusal: this.isDeclared(apiVersion, kind) ? undefined : this.builtIn.refusal(apiVersion, kind),
    };
  }

  /** Declaring a built-in group version such as `apps/v1` adds no kinds, or every misspelt kind would pass. */
  private isDeclared(apiVersion: string, kind: string): boolean {
    if (this.declared.includes(`${apiVersion}/${kind}`)) return true;
    return this.declared.includes(apiVersion) && !this.builtIn.served.has(apiVersion);
  }
}

/** An unknown field that a later Kubernetes has is no misspelling. */
function withLaterRelease(problem: SchemaProblem, { apiVersion, kind }: KubeObject, release: number): SchemaProblem {
  if (!problem.message.endsWith(UNKNOWN_FIELD)) return problem;
  const later = SHIPPED_MINORS.slice(Math.max(release - OLDEST_RELEASE + 1, 0)).find((minor) =>
    problem.path.reduce<SchemaNode | undefined>(
      (node, step) => (typeof step === 'number' ? node?.items : node?.field(step)),
      Catalogue.builtIn(minor).schemaOf(apiVersion, kind),
    ),
  );
  const remedy = `Kubernetes ${later} added it. If the cluster runs that or later, say so in its spec.kubernetesVersion.`;
  return later === undefined ? problem : { ...problem, remedy };
}

function servedVersions({ versions }: CustomKind): string[] {
  return [...versions].flatMap(([apiVersion, { served }]) => (served ? apiVersion : []));
}

function unservedVersion(defined: CustomKind, apiVersion: string): SchemaProblem {
  const served = servedVersions(defined);
  return {
    path: ['apiVersion'],
    message: `the CustomResourceDefinition ${defined.plural}.${defined.group} does not serve ${apiVersion}`,
    remedy: served.length > 0 ? `Use ${served.join(' or ')}.` : 'Set "served: true" on one of its versions.',
  };
}

/** The lower-case plural that names an object's kind in the API. It is guessed if the kind is unknown. */
export function resourceOf({ apiVersion, kind }: KubeType, catalogue: Catalogue): string {
  return catalogue.kindInfo(apiVersion, kind)?.plural ?? guessPlural(kind.toLowerCase());
}

function guessPlural(singular: string): string {
  if (/(s|x|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
