// Changes each field of an object in turn, lets a real API server store the result, and asks Fanfold for its verdict.
import { equal, formatPath, getIn, isList, isObject, keysOf, setIn } from '../../../src/core/json.js';
import { resourceOf } from '../../../src/core/kube/schemas/catalogue.js';
import { driftOf } from '../../../src/status/judge/drift.js';

const EMPTY = { boolean: false, integer: 0, number: 0, string: '', array: [], object: {} };
const NOT_VARIED = /^(apiVersion|kind|status|metadata\.(?!labels|annotations|finalizers).*)$/;

export class Experiment {
  /** Each `error` is `false`, for drift that nobody caused, or `missed`, for a change that passed for none. */
  findings = [];
  counts = { stored: 0, changed: 0 };
  tried = new Set();

  /** `rules` has a catalogue with the custom kinds' CRDs, and `bare` one without. */
  constructor(clusters, rules, bare) {
    Object.assign(this, { clusters, rules, bare });
  }

  async send(object, method, tail) {
    const { apiVersion, kind, metadata } = object;
    const { namespaced } = this.rules.catalogue.kindInfo(apiVersion, kind);
    const namespace = namespaced ? `/namespaces/${metadata.namespace ?? 'default'}` : '';
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace}/${resourceOf(object, this.rules.catalogue)}`;
    const contentType = method === 'PATCH' ? 'application/apply-patch+yaml' : undefined;
    const body = method === 'GET' ? undefined : JSON.stringify(object);
    const answer = await this.clusters.request('judge', path + tail, { method, contentType, body });
    return answer.status < 300 ? { live: JSON.parse(answer.body) } : { refusal: answer.body };
  }

  /** Applies the object and reads it back. */
  async apply(object) {
    const name = `/${encodeURIComponent(object.metadata.name)}`;
    const { refusal } = await this.send(object, 'PATCH', `${name}?fieldManager=test&force=true`);
    if (refusal) throw new Error(refusal);
    this.expectNone(object, (await this.send(object, 'GET', name)).live);
  }

  /**
   * What the server would store with this value at the path, or without the field for `null`. Undefined if it refuses.
   * Creating the object gets round the fields that cannot be updated.
   */
  async stored(original, path = [], value = getIn(original, path)) {
    const object = setIn(original, path, value ?? undefined);
    const { live } = await this.send(object, 'POST', '?dryRun=All');
    if (live) this.expectNone(object, live, path);
    return live;
  }

  verdicts(rendered, live) {
    const { managedFields: _, ...metadata } = live.metadata;
    const isCustom = this.bare.catalogue.kindInfo(rendered.apiVersion, rendered.kind) === undefined;
    return (isCustom ? [this.rules, this.bare] : [this.rules]).map((rules) => ({
      drift: driftOf(rendered, { ...live, metadata }, rules),
      source: isCustom ? (rules === this.bare ? 'no CRD' : 'CRD') : 'built-in',
    }));
  }

  expectNone(rendered, live, varied = []) {
    this.counts.stored++;
    for (const { drift, source } of this.verdicts(rendered, live)) {
      for (const { path } of drift)
        this.note('false', 'stored', source, varied.length > 0 ? varied : path, rendered, live);
    }
  }

  expectDrift(change, path, rendered, live) {
    this.counts.changed++;
    for (const { drift, source } of this.verdicts(rendered, live)) {
      if (drift.length === 0) this.note('missed', change, source, path, rendered, live);
    }
  }

  note(error, change, source, path, rendered, live) {
    const field = [rendered.kind, ...path.filter((step) => typeof step === 'string')].join('.');
    this.findings.push({ error, change, source, field, rendered: getIn(rendered, path), live: getIn(live, path) });
  }

  isNew(...key) {
    const text = key.join(' ');
    return !this.tried.has(text) && this.tried.add(text);
  }

  /** The trials of an object that no earlier object has had. With `addsFields`, also those of the fields that it lacks. */
  trialsOf(object, addsFields) {
    const trials = [];
    let base;
    const withBase = (trial) => async () => {
      base ??= this.stored(object);
      const live = await base;
      if (live === undefined) throw new Error((await this.send(object, 'POST', '?dryRun=All')).refusal);
      await trial(live);
    };
    const visit = (value, node, path, general) => {
      const absent = addsFields && isObject(value) ? (node?.fieldNames ?? []).filter((name) => !(name in value)) : [];
      for (const step of [...keysOf(value), ...absent]) {
        const [inner, at] = [value[step], [...path, step]];
        if (inner === null || NOT_VARIED.test(formatPath(at))) continue;
        const child = typeof step === 'number' ? node?.items : node?.field(step);
        const isKey = typeof step === 'number' || (node?.isMap && !isObject(inner) && inner !== '');
        const place = `${general}.${isKey ? '*' : step}`;
        if (inner !== undefined && at.join() !== 'metadata' && this.isNew('change', place, isKey && value.length > 1)) {
          trials.push(withBase((live) => this.change(object, live, at, child)));
        }
        // One type has the same empty values wherever it stands.
        const owner = node?.fieldNames.length > 0 && node.schema.$ref ? `${node.schema.$ref}.${step}` : place;
        if (
          typeof step === 'string' &&
          at.join() !== 'metadata' &&
          this.isNew('empty', owner, inner === undefined, object.kind === 'Pod')
        ) {
          trials.push(withBase((live) => this.empty(object, live, at, child)));
        }
        visit(inner, child, at, place);
      }
    };
    visit(
      object,
      this.rules.catalogue.schemaOf(object.apiVersion, object.kind),
      [],
      `${object.apiVersion}/${object.kind}`,
    );
    return trials;
  }

  /** Changes a rendered field, and removes it. Read backwards, a removal is an addition. */
  async change(object, base, path, node) {
    const value = getIn(object, path);
    if (typeof value !== 'object') {
      const others = otherValues(value, node);
      // Where the server refuses them all, the test changes what the server gave it.
      const live = (await this.firstStored(object, path, others)) ?? setIn(base, path, others[0]);
      if (differsAt(path, base, live)) this.expectDrift('changed', path, object, live);
    }
    const without = setIn(object, path, undefined);
    const live = await this.stored(object, path, null);
    if (live === undefined) {
      if (value && getIn(base, path)) this.expectDrift('removed', path, object, setIn(base, path, undefined));
    } else if (differsAt(path, base, live)) {
      // A Job that has no labels gets those of its pods.
      const isRestored =
        isObject(value) &&
        keysOf(value).length > 0 &&
        keysOf(value).every((key) => value[key] === getIn(live, [...path, key]));
      if (!isRestored) this.expectDrift('removed', path, object, live);
      this.expectDrift(isReplacedWhole(base, path) ? 'added' : 'merged', path, without, base);
    }
  }

  /** Renders a field as `false`, 0, `""`, `[]` or `{}`. Then fills it in, and removes it. */
  async empty(object, base, path, node) {
    const value = getIn(object, path);
    const empty = emptyValue(value, node);
    const rendered = setIn(object, path, empty);
    const live = empty === undefined ? undefined : await this.stored(object, path, empty);
    if (live === undefined) return;
    const isGiven = value !== undefined && !equal(value, empty);
    const others = typeof empty === 'object' ? [] : otherValues(empty, node);
    const filled = isGiven ? base : await this.firstStored(object, path, others);
    if (filled && differsAt(path, live, filled)) {
      const [part] = keysOf(getIn(filled, path));
      const isMerged = part !== undefined && !isReplacedWhole(filled, [...path, part]);
      this.expectDrift(isMerged ? 'merged' : 'filled', path, rendered, filled);
    }
    const removed = value === undefined ? base : await this.stored(object, path, null);
    if (removed && differsAt(path, live, removed)) this.expectDrift('removed', path, rendered, removed);
  }

  async firstStored(object, path, values) {
    for (const value of values) {
      const live = await this.stored(object, path, value);
      if (live) return live;
    }
    return undefined;
  }
}

function differsAt(path, a, b) {
  return !equal(getIn(a, path), getIn(b, path));
}

function emptyValue(value, node) {
  if (node?.isQuantity || node?.schema['x-kubernetes-int-or-string']) return 0;
  return EMPTY[node?.schema.type ?? (isList(value) ? 'array' : typeof value)];
}

function otherValues(value, node) {
  if (typeof value === 'boolean') return [!value];
  if (typeof value === 'number') return value === 0 ? [7, 30007] : [value + 1, value - 1];
  const members = (node?.schema.enum ?? []).filter((each) => each !== value && each !== '');
  if (members.length > 0) return members;
  if (value === '') return ['other', '/other'];
  return /\d/.test(value) ? [value.replace(/\d(?=\D*$)/, (digit) => (digit % 9) + 1), `${value}x`] : [`${value}x`];
}

/** Whether an apply would undo an addition at this path. The server says so by tracking no owner below some parent. */
function isReplacedWhole(live, path) {
  let owned = live.metadata.managedFields[0]?.fieldsV1;
  for (const [depth, step] of path.entries()) {
    if (owned === undefined) return false;
    const names = Object.keys(owned);
    if (names.length === 0) return true;
    const item = getIn(live, path.slice(0, depth + 1));
    const isItem = (name) =>
      name.startsWith('k:') && Object.entries(JSON.parse(name.slice(2))).every(([key, value]) => item?.[key] === value);
    owned = owned[typeof step === 'string' ? `f:${step}` : names.find(isItem)];
  }
  return false;
}
