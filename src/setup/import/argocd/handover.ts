import { groupBy, splitBy, unique } from '../../../core/collections.js';
import { isHook } from '../../../core/kube/marks.js';
import { describeObject } from '../../../core/kube/object.js';
import { listSome } from '../../../core/words.js';
import type { Move, OldRepository } from '../model.js';
import { OWN_SERVER } from './clusters.js';
import { type ArgoCluster, type ArgoUnit, lineageOf, ownerKey } from './model.js';

/** Without skip-reconcile, Argo CD would put some finalizers back. A set that owns the Application would put all back. */
const LET_GO = `let_go() {
  found=$(kubectl get "$@" --ignore-not-found --output 'jsonpath={.kind} {.metadata.ownerReferences[*].kind}') || return
  case "$found" in
    '') return ;;
    *' ApplicationSet'*) echo "An ApplicationSet still owns $2. Make that let go first." >&2; return 1 ;;
  esac
  kubectl patch "$@" --type merge \\
    --patch '{"metadata":{"finalizers":null,"annotations":{"argocd.argoproj.io/skip-reconcile":"true"}}}' &&
    kubectl delete "$@" --cascade=orphan
}
`;

/** The steps that pass objects from the old Applications to the fleet's. */
export function handover(repository: OldRepository, moved: readonly Move[]): string {
  const units = moved.map(({ unit }) => unit as ArgoUnit);
  if (units.length === 0) return '# Hand over\n\nNothing was converted, so there is nothing to hand over.\n';
  const manual = moved.flatMap(({ unit, successor }) => (unit.settings.automated ? [] : (successor?.id ?? [])));
  const hooks = units.flatMap(({ objects }) => objects.filter(isHook).map(describeObject));
  const byHost = [...groupBy(units, ({ application }) => application.host?.name)];
  const paragraphs = [
    '# Hand over from the old Applications',
    'These steps pass every object to the fleet. Nothing is deleted, and no pod restarts. Run the commands in this\nfolder, with kubectl pointing at the cluster where Argo CD runs.',
    '## 1. Publish the fleet',
    'Make this folder a git repository, with a remote that Argo CD can read. From now on, change nothing in the old\nrepository. `fanfold import argocd` with `--check` says whether the two still agree.',
    script(['git add --all', 'git commit --message "Import from Argo CD"', 'git push --set-upstream origin HEAD']),
    'Check these before you go on:',
    list(checks(units, manual.length > 0)),
    '## 2. Make the old owners let go',
    'Deleting an Application that has no finalizer leaves its objects running. Each owner goes before what it makes, or\nit would make that again. The commands stop at the first failure, and you can run them again.',
    script([LET_GO, letGo(units).join(' &&\n')]),
    ...remains(repository, units),
    '## 3. Connect the fleet',
    script(byHost.flatMap(([host, all]) => connect(host, all, byHost.length === 1))),
    hooks.length > 0 && `The first sync runs each hook again, as any sync does: ${code(hooks)}.`,
    manual.length > 0 &&
      `These sync only when you say so, as the old ones did. Each takes its objects over at its first sync:\n\n${list(manual.map((id) => `\`argocd app sync ${id}\``))}`,
    '## 4. Check the result',
    'Run `fanfold collect`, and then `fanfold status`. An object that is `Foreign` has not been taken over yet, and one\nthat is `Current` has.',
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

const script = (lines: readonly string[]): string => ['```sh', ...lines, '```'].join('\n');
const list = (items: readonly string[]): string => items.map((item) => `- ${item}`).join('\n');
const code = (names: readonly string[]): string =>
  listSome(
    unique(names).map((name) => `\`${name}\``),
    20,
  );
/** A name comes from a file or a template, so it could hold anything. */
const word = (text: string): string => (/^\w[\w.-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);
const place = (host: string | undefined, namespace: string): string =>
  `${host === undefined ? '' : `--context ${host} `}--namespace ${word(namespace)}`;

function checks(units: readonly ArgoUnit[], hasManual: boolean): string[] {
  const applications = units.map(({ application }) => application);
  const remote = applications.filter(({ host, cluster }) => !host && cluster.server !== OWN_SERVER);
  const hosts = applications.flatMap(({ host }) => host?.name ?? []);
  const projects = units.map(({ settings }) => settings.project as string).filter((project) => project !== 'default');
  return [
    'Nothing else applies the Applications and sets of step 2, such as Terraform, a pipeline or a parent that was skipped.',
    "The project `default` allows the fleet's repository, Namespaces, and Applications in Argo CD's own namespace.",
    projects.length > 0 && `These projects allow the fleet's repository: ${code(projects)}.`,
    remote.length > 0 &&
      `Argo CD knows its clusters by these names: ${code(remote.map(({ cluster }) => cluster.name))}.`,
    hosts.length > 0 && `kubectl has a context for each cluster that has an Argo CD of its own: ${code(hosts)}.`,
    hasManual && 'Argo CD is 3.1 or newer. An older one would sync automatically what you now sync by hand.',
  ].filter((item) => item !== false);
}

function letGo(units: readonly ArgoUnit[]): string[] {
  const owners = splitBy(
    units.flatMap(({ application }) => lineageOf(application)),
    ownerKey,
  ).map(([owner]) => owner);
  return owners
    .sort((a, b) => lineageOf(a).length - lineageOf(b).length)
    .map(
      ({ kind, name, host, namespace }) =>
        `let_go ${kind.toLowerCase()}.argoproj.io ${word(name)} ${place(host?.name, namespace)}`,
    );
}

function remains({ skipped, units }: OldRepository, moved: readonly ArgoUnit[]): string[] {
  if (skipped.length === 0) return [];
  const [converted, gone] = [new Set(moved), new Set(moved.map(({ application }) => application))];
  const torn = (units as readonly ArgoUnit[]).filter((unit) => gone.has(unit.application) && !converted.has(unit));
  const names = code(torn.map(({ application }) => application.name));
  return [
    'What the import skipped goes on syncing from the old repository, so keep that. If its parent or its set has gone,\napply changes to its own definition with kubectl. If a set has gone that also had a generator which was skipped, apply\nit again with only that generator. Something was skipped in:',
    list(unique(skipped.map(({ file }) => `\`${file}\``))),
    ...(torn.length > 0 ? [`Only a part of these was converted, and the rest will run with no owner: ${names}.`] : []),
  ];
}

/** One command serves all clusters, if there is one Argo CD and it knows each by name. */
function connect(host: string | undefined, units: readonly ArgoUnit[], isOnly: boolean): string[] {
  const namespaces = units.map(({ application }) => application.namespace);
  const namespace = namespaces.includes('argocd') ? 'argocd' : (namespaces[0] ?? 'argocd');
  const flags = namespace === 'argocd' ? '' : ` --namespace ${word(namespace)}`;
  const clusters = splitBy(units, ({ cluster }) => cluster).map(([{ application }]) => application.cluster);
  const isOwn = ({ name, alias, server }: ArgoCluster): boolean =>
    name === host || (server === OWN_SERVER && alias !== name);
  const each = clusters.map((cluster) => ` ${cluster.name}${isOwn(cluster) ? ' --in-cluster' : ''}`);
  return (isOnly && !clusters.some(isOwn) ? [''] : each).map(
    (scope) =>
      `fanfold bootstrap argocd${scope}${flags} | kubectl ${place(host, namespace)} apply --server-side --filename -`,
  );
}
