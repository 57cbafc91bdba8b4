import { getOrCreate } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { objectAt } from '../../../core/json.js';
import { project, type Scope } from '../../../core/model/expressions/expression.js';
import { compileTemplate, type Template } from '../../../core/model/expressions/template.js';
import type { Content, SourceObject } from '../../../core/model/fleet.js';
import type { Job } from '../jobs/jobs.js';
import { VARIABLES } from '../scopes.js';

/** Compiles the objects that have opted into expressions, each once. */
export class ObjectTemplates {
  private readonly templates = new Map<SourceObject, Template>();
  private readonly templated = new Map<Content, readonly SourceObject[]>();

  constructor(private readonly diagnostics: Diagnostics) {}

  in(content: Content): readonly SourceObject[] {
    return getOrCreate(this.templated, content, () => content.objects.filter(({ template }) => template));
  }

  of(source: SourceObject): Template {
    return getOrCreate(this.templates, source, () => {
      const variables = source.template?.usesLookup ? [...VARIABLES, 'lookup'] : VARIABLES;
      return compileTemplate(source.template?.value ?? null, variables, source.origin, this.diagnostics);
    });
  }

  /** Scopes for which this is equal give the same object. */
  partRead(source: SourceObject, scope: Scope): Scope {
    return project(scope, this.of(source).reads);
  }
}

/** What the expressions in a job's objects see. Only those that ask for `lookup` can name it. */
export function scopeFor({ scopes, cluster, assignment: { visibleFacts } }: Job): Scope {
  // Properties win over annotations, and those over labels.
  const attributes = visibleFacts
    ? objectAt(visibleFacts, 'labels')
    : { ...cluster.labels, ...cluster.annotations, ...cluster.properties };
  return { ...scopes.own, lookup: { clusterName: cluster.name, ...attributes } };
}
