import {
  canonicalJson,
  compact,
  equal,
  filterFields,
  getIn,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  listAt,
  mapChildren,
  mergeDeep,
  objectAt,
  stringAt,
} from '../../../core/json.js';
import { DIGEST_ANNOTATION } from '../../../core/kube/marks.js';
import { APPLICATION_DEFAULTS, FINALIZER } from '../../../deliver/sync/argocd.js';
import type { SyncTool } from '../model.js';

const RETRY_DEFAULTS = { limit: 0, refresh: false, backoff: { duration: '5s', factor: 2, maxDuration: '3m' } };
/** The options that Fanfold turns on, where Argo CD leaves them off. */
const OUR_OPTIONS = APPLICATION_DEFAULTS.syncPolicy.syncOptions.map((option) => option.replace('=true', ''));

/** How an Application syncs, with Argo CD's defaults filled in. */
export function settingsOf(application: JsonObject): JsonObject {
  const spec = objectAt(application, 'spec') ?? {};
  const policy = objectAt(spec, 'syncPolicy') ?? {};
  const automated = getIn(policy, ['automated', 'enabled']) === false ? undefined : objectAt(policy, 'automated');
  const { CreateNamespace: _created, Delete, ...syncOptions } = optionsOf(application);
  const finalizers = listAt(application, 'metadata', 'finalizers');
  const cascades = finalizers.some((each) => stringAt(each)?.startsWith(FINALIZER));
  const flag = (key: string): boolean | undefined => automated && automated[key] === true;
  return compact({
    project: stringAt(spec, 'project') || 'default',
    automated: automated !== undefined,
    prune: flag('prune'),
    selfHeal: flag('selfHeal'),
    allowEmpty: flag('allowEmpty'),
    deletesObjects: cascades && Delete !== 'false',
    syncOptions: compact({ ...syncOptions, Delete: cascades && Delete !== 'false' ? Delete : undefined }),
    retry: isObject(policy.retry) ? mergeDeep(RETRY_DEFAULTS, policy.retry) : undefined,
    // Fanfold's own rules only let StatefulSets and custom resources settle.
    ignoreDifferences: listAt(spec, 'ignoreDifferences').filter(
      (rule) => !canonicalJson(rule).includes(DIGEST_ANNOTATION),
    ),
    revisionHistoryLimit: spec.revisionHistoryLimit ?? undefined,
    info: listAt(spec, 'info'),
  });
}

function optionsOf(application: JsonObject): Record<string, string> {
  const options = listAt(application, 'spec', 'syncPolicy', 'syncOptions').map((each) =>
    `${stringAt(each)}`.split('='),
  );
  return Object.fromEntries(options.map(([name = '', ...value]) => [name, value.join('=')]));
}

export function createsNamespace(application: JsonObject): boolean {
  return optionsOf(application).CreateNamespace === 'true';
}

/** Where the old Application said nothing, Fanfold's retries and its two sync options stay. */
export const isHarmless: SyncTool['isHarmless'] = ({ path, old, now }) => {
  const [field, name] = path;
  if (old !== undefined) return false;
  if (field === 'syncOptions') return OUR_OPTIONS.includes(`${name}`) && now === 'true';
  return field === 'retry' && equal(now, getIn(APPLICATION_DEFAULTS.syncPolicy, path));
};

/** The `sync` of a workload that syncs as this Application does. It has nothing that is already the default. */
export function syncOf(application: JsonObject): JsonObject {
  const { project, automated, prune, selfHeal, allowEmpty, deletesObjects, syncOptions, retry, ...rest } =
    settingsOf(application);
  // `prune: false` turns off both pruning and deletion.
  const keepsAll = !prune && !deletesObjects;
  const options = Object.entries({ ...objectAt(syncOptions), ...(prune && !deletesObjects && { Delete: 'false' }) })
    .map(([name, value]) => `${name}=${stringAt(value)}`)
    .filter((option) => !APPLICATION_DEFAULTS.syncPolicy.syncOptions.includes(option));
  const syncPolicy = {
    automated: automated ? { prune, selfHeal, allowEmpty } : { enabled: false },
    syncOptions: options,
    retry,
  };
  const defaults = mergeDeep(APPLICATION_DEFAULTS, {
    project: 'default',
    syncPolicy: { automated: { prune: !keepsAll, allowEmpty: false } },
  });
  // A project may allow only the Application's own namespace.
  const namespace = project === 'default' ? undefined : stringAt(application, 'spec', 'destination', 'namespace');
  const argocd = beyond({ project, destination: { namespace }, ...rest, syncPolicy }, defaults);
  return compact({ prune: keepsAll ? false : undefined, argocd });
}

/** The parts of a value that are not empty, and differ from the defaults. */
function beyond(value: Json | undefined, defaults: Json | undefined): Json | undefined {
  if (!isObject(value)) return equal(value, defaults) || equal(value, []) ? undefined : value;
  const parts = mapChildren(compact(value), (child, key) => beyond(child, getIn(defaults, [key])) ?? null);
  const kept = filterFields(objectAt(parts) ?? {}, (_key, part) => part !== null);
  return keysOf(kept).length > 0 ? kept : undefined;
}
