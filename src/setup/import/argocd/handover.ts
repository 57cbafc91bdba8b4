import { groupBy, splitBy, unique } from '../../../core/collections.js';
import { isHook } from '../../../core/kube/marks.js';
import { describeObject } from '../../../core/kube/object.js';
import { listSome } from '../../../core/words.js';
import type { Move, OldRepository } from '../model.js';
import { OWN_SERVER } from './clusters.js';
import { type ArgoUnit, idOf, lineageOf, type Owner } from './model.js';

/** Argo CD puts some finalizers back, unless it is told to leave the Application alone. */
const LET_GO = '{"metadata":{"finalizers":null,"annotations":{"argocd.argoproj.io/skip-reconcile":"true"}}}';

/** The steps that pass objects from the old Applications to the fleet's. */
export function handover(repository: OldRepository, moved: readonly Move[]): string {
  const units = moved.map(({ unit }) => unit as ArgoUnit);
  if (units.length === 0) return '# Hand over\n\nNothing was converted, so there is nothing to hand over.\n';
  const byHost = [...groupBy(units, ({ application }) => application.host?.name)];
  const owners = splitBy(
    units.flatMap(({ application }) => lineageOf(application)),
    keyOf,
  ).map(([owner]) => owner);
  const manual = moved
    .filter(({ unit }) => unit.settings.automated === false)
    .flatMap(({ successor }) => successor?.id ?? []);
  const sections = [
    '# Hand over from the old Applications',
    'These steps pass every object to the fleet. Nothing is deleted, and no pod restarts. Run the commands in this folder, with kubectl pointing at the cluster where Argo CD runs.',
    '## 1. Publish the fleet',
    'Make this folder a git repository with a remote that Argo CD can read. From now on, change nothing in the old repository; `fanfold import argocd --check` says whether the two still agree.',
    script(['git add --all', 'git commit --message "Import from Argo CD"', 'git push']),
    ...checks(units, manual),
    '## 2. Make the old owners let go',
    'Each owner goes before what it makes, or it would make that again. Deleting an Application that has no finalizer leaves its objects running. If something else applies these, such as Terraform or a pipeline, stop that first.',
    script(letGo(owners)),
    ...remains(repository, units),
    '## 3. Connect the fleet',
    script(byHost.flatMap(([host, all]) => connect(host, all, byHost.length === 1))),
    ...hooks(units),
    ...(manual.length > 0
      ? [
          'These Applications sync only when you say so, as the old ones did. Each takes its objects over at its first sync:',
          manual.map((id) => `- \`argocd app sync ${id}\``).join('\n'),
        ]
      : []),
    '## 4. Check the result',
    'Run `fanfold collect`, and then `fanfold status`. An object that is `Foreign` has not been taken over yet, and one that is `Current` has. Then delete this file.',
  ];
  return `${sections.join('\n\n')}\n`;
}

const keyOf = (owner: Owner): string => `${owner.host?.name} ${owner.kind} ${idOf(owner)}`;
const script = (lines: readonly string[]): string => ['```sh', ...lines, '```'].join('\n');
const code = (names: readonly string[]): string =>
  listSome(
    unique(names).map((name) => `\`${name}\``),
    20,
  );
/** A name comes from a file or a template, so it could hold anything. */
const word = (text: string): string => (/^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

function kubectl(host: string | undefined, namespace: string): string {
  return `kubectl${host === undefined ? '' : ` --context ${host}`} --namespace ${word(namespace)}`;
}

function checks(units: readonly ArgoUnit[], manual: readonly string[]): string[] {
  const clusters = units.filter(({ application }) => !application.host).map(({ application }) => application.cluster);
  const names = clusters.filter(({ server }) => server !== OWN_SERVER).map(({ name }) => name);
  const projects = units.map(({ settings }) => `${settings.project}`).filter((project) => project !== 'default');
  const items = [
    ...(names.length > 0
      ? [`Argo CD must know its clusters by these names: ${code(names)}. \`argocd cluster list\` shows them.`]
      : []),
    ...(projects.length > 0
      ? [
          `These projects must allow the fleet's repository under \`sourceRepos\`, and the namespace \`default\` as a destination: ${code(projects)}.`,
        ]
      : []),
    "The project `default` must allow the fleet's repository, Namespaces, and Applications in Argo CD's own namespace.",
    ...(manual.length > 0
      ? ['Argo CD must be 3.1 or newer. An older one would sync automatically what you now sync by hand.']
      : []),
  ];
  return ['Check these before you go on:', items.map((item) => `- ${item}`).join('\n')];
}

function letGo(owners: readonly Owner[]): string[] {
  const depthOf = (owner: Owner): number => lineageOf(owner).length;
  const inOrder = owners.toSorted((a, b) => depthOf(a) - depthOf(b));
  return splitBy(inOrder, (owner) => `${depthOf(owner)} ${owner.host?.name} ${owner.namespace} ${owner.kind}`).flatMap(
    (alike) => {
      const [{ host, namespace, kind }] = alike;
      const what = `${kind.toLowerCase()}s.argoproj.io ${alike.map(({ name }) => word(name)).join(' ')}`;
      const start = kubectl(host?.name, namespace);
      const orphan = kind === 'ApplicationSet' ? ' --cascade=orphan' : '';
      return [`${start} patch ${what} --type merge --patch '${LET_GO}' &&`, `  ${start} delete ${what}${orphan}`];
    },
  );
}

function remains({ skipped, units }: OldRepository, moved: readonly ArgoUnit[]): string[] {
  if (skipped.length === 0) return [];
  const gone = new Set(moved.map(({ application }) => application));
  const torn = (units as readonly ArgoUnit[]).filter((unit) => gone.has(unit.application) && !moved.includes(unit));
  return [
    'What the import skipped goes on syncing from the old repository, so keep that. If its parent or its set has gone, apply changes to its own definition with kubectl. If a set has gone that also had a generator which was skipped, apply the set again with only that generator. The import skipped something in:',
    unique(skipped.map(({ file }) => `- \`${file}\``)).join('\n'),
    ...(torn.length > 0
      ? [
          `Only a part of these Applications was converted, and the rest will run with no owner: ${code(torn.map(({ application }) => application.name))}.`,
        ]
      : []),
  ];
}

function connect(host: string | undefined, units: readonly ArgoUnit[], isOnly: boolean): string[] {
  const namespaces = units.map(({ application }) => application.namespace);
  const namespace = namespaces.includes('argocd') ? 'argocd' : (namespaces[0] ?? 'argocd');
  const flags = namespace === 'argocd' ? '' : ` --namespace ${word(namespace)}`;
  const clusters = splitBy(units, ({ cluster }) => cluster).map(([{ application }]) => application.cluster);
  const isOwn = ({ name, alias, server }: (typeof clusters)[number]): boolean =>
    name === host || (server === OWN_SERVER && alias !== name);
  const scopes =
    isOnly && !clusters.some(isOwn)
      ? ['']
      : clusters.map((each) => ` ${each.name}${isOwn(each) ? ' --in-cluster' : ''}`);
  return scopes.map(
    (scope) =>
      `fanfold bootstrap argocd${scope}${flags} | ${kubectl(host, namespace)} apply --server-side --filename -`,
  );
}

function hooks(units: readonly ArgoUnit[]): string[] {
  const found = units.flatMap(({ objects }) => objects.filter(isHook).map(describeObject));
  return found.length > 0 ? [`The first sync runs each hook again, as any sync does: ${code(found)}.`] : [];
}
