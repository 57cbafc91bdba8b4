import { getOrCreate, groupBy } from '../../../../core/collections.js';
import { getIn, type Path, type StringMap, stringAt } from '../../../../core/json.js';
import { matchesLabels } from '../../../../core/kube/labels.js';
import { groupKindOf, isSecret, type KubeObject } from '../../../../core/kube/object.js';
import {
  isIdentity,
  type NamespaceReference,
  NO_REFERENCES,
  publicHostsOf,
  referencesIn,
} from '../../../../core/kube/references.js';
import { captionOf, type Text, textSearch } from '../../../../core/texts.js';
import { isBuiltInNamespace, namespaceOf } from '../../../namespaces.js';
import { type Kinds, podSpecOf } from './pods.js';
import { podLabelsOf } from './selectors.js';

/** An object that moves, or that a controller will make beside one that moves. */
interface Mover {
  readonly kind: string;
  readonly name: string | undefined;
  readonly labels?: StringMap;
}

const secretAt =
  (...path: Path) =>
  (object: KubeObject): Mover[] => [{ kind: 'Secret', name: stringAt(object, ...path) ?? object.metadata.name }];
const services = (...names: string[]): Mover[] => names.map((name) => ({ kind: 'Service', name }));

/** What controllers make of an object, in its namespace. */
const MADE = new Map<string, (object: KubeObject) => Mover[]>([
  ['Certificate.cert-manager.io', secretAt('spec', 'secretName')],
  ['ExternalSecret.external-secrets.io', secretAt('spec', 'target', 'name')],
  ['SealedSecret.bitnami.com', secretAt('spec', 'template', 'metadata', 'name')],
  ['Alertmanager.monitoring.coreos.com', () => services('alertmanager-operated')],
  ['Prometheus.monitoring.coreos.com', () => services('prometheus-operated')],
  ['Cluster.postgresql.cnpg.io', ({ metadata: { name } }) => services(`${name}-rw`, `${name}-ro`, `${name}-r`)],
]);

const searches = new Map<string, (object: KubeObject) => Text[]>();

/** What leaves which namespace, and so which references must follow. */
export class Move {
  private readonly movers = new Map<string, Mover[]>();
  private readonly byName = new Map<string, ReadonlyMap<string | undefined, Mover[]>>();
  private readonly publicHosts: readonly string[];

  constructor(
    readonly objects: readonly KubeObject[],
    /** The namespaces in which the workload leaves no object. */
    emptied: ReadonlySet<string>,
    /** Those of them whose Namespace object is renamed. */
    readonly renamed: ReadonlySet<string>,
    context: Kinds,
  ) {
    this.publicHosts = objects.flatMap(publicHostsOf);
    for (const object of objects) {
      const { kind, metadata } = object;
      const movers = getOrCreate(this.movers, namespaceOf(object), () => []);
      const pods = podSpecOf(object, context);
      const labels = pods ? podLabelsOf(object, context) : kind === 'Service' ? metadata.labels : undefined;
      movers.push({ kind, name: metadata.name, labels }, ...(MADE.get(groupKindOf(object))?.(object) ?? []));
      const runsAsDefault = pods && (pods.serviceAccountName || pods.serviceAccount || 'default') === 'default';
      if (renamed.has(namespaceOf(object)) || (runsAsDefault && emptied.has(namespaceOf(object))))
        movers.push({ kind: 'ServiceAccount', name: 'default' });
    }
  }

  /** Whether a reference surely means something that moves. */
  takes({ namespace, kind, name, selector, shortHost }: NamespaceReference): boolean {
    if (shortHost && this.publicHosts.some((host) => `.${host}`.endsWith(`.${shortHost}`))) return false;
    const movers = name === undefined ? (this.movers.get(namespace) ?? []) : this.named(namespace, name);
    if (kind !== undefined || name !== undefined) return movers.some((each) => (kind ?? each.kind) === each.kind);
    if (this.renamed.has(namespace)) return true;
    // An empty selector picks other workloads' pods as well.
    if (selector === undefined || matchesLabels(selector, {})) return false;
    return movers.some(({ labels }) => labels && matchesLabels(selector, labels));
  }

  /** The fields of an object that still seem to name a namespace that was left, by that namespace. */
  leftIn(object: KubeObject): [namespace: string, paths: Path[]][] {
    return [...this.movers.keys()].map((namespace) => {
      const search = getOrCreate(searches, namespace, () =>
        textSearch((text) => text.includes(namespace), NO_REFERENCES),
      );
      const texts = [...search(object), ...decodedData(object)].filter(({ path }) => !isIdentity(path));
      if (texts.length === 0) return [namespace, []];
      const references = groupBy(referencesIn(object), (each) => [each.namespace, each.path].join());
      const isLeft = ({ path, text }: Text): boolean => {
        if (this.publicHosts.includes(text)) return false;
        const here = references.get([namespace, path].join()) ?? [];
        if (here.some((each) => this.takes(each)) || this.namesMover(text, namespace, captionOf(object, path)))
          return true;
        // Many workloads share these, so a mention of one says nothing.
        if (isBuiltInNamespace(namespace)) return false;
        return here.length > 0 || namesNamespace(text, namespace, captionOf(object, path));
      };
      return [namespace, texts.filter(isLeft).map(({ path }) => path)];
    });
  }

  /** As `name.namespace` or `namespace/name`. */
  private namesMover(text: string, namespace: string, caption: string): boolean {
    if (/image|repo|chart/i.test(caption)) return false;
    const [name, left] = ['([a-z0-9][a-z0-9-]*)', literal(namespace)];
    const forms = `${name}\\.${left}(?=\\.svc|[^\\w.-]|$)|(?<![./])${left}/${name}(?![\\w/:@-])`;
    return [...text.matchAll(new RegExp(`(?<![\\w-])(?:${forms})`, 'g'))].some(([, host, other = '']) =>
      this.named(namespace, host ?? other).some(({ kind }) => !host || kind === 'Service'),
    );
  }

  private named(namespace: string, name: string): readonly Mover[] {
    const movers = this.movers.get(namespace) ?? [];
    return getOrCreate(this.byName, namespace, () => groupBy(movers, (each) => each.name)).get(name) ?? [];
  }
}

function namesNamespace(text: string, namespace: string, caption: string): boolean {
  const word = `(?<![\\w-])${literal(namespace)}(?![\\w-])`;
  if (/namespace|(^|[_.-])ns$|^-n$|^exportTo$/i.test(caption)) return new RegExp(`${word}(?!\\.)`).test(text);
  const forms = [
    // A flag, a query, an expression, a path, or a setting in a file.
    `(namespace\\w*|\\bns|\\s-n|serviceaccounts?)(\\W{1,16}(in|names)\\b)?\\W{1,16}([\\w-]+[|,]['" ]*){0,20}${word}(?!\\.)`,
    `\\.${word}\\.(svc|pod)\\b`,
    `(?<![\\w-])${literal(namespace)}-[\\w-]+@kubernetescrd`,
  ];
  return new RegExp(forms.join('|'), 'i').test(text);
}

/** A namespace that is not valid is reported later, and must not break a pattern before that. */
function literal(namespace: string): string {
  return String(namespace).replace(/[^\w-]/g, '.');
}

function decodedData(object: KubeObject): Text[] {
  return Object.keys((isSecret(object) && getIn(object, ['data'])) || {}).map((key) => ({
    path: ['data', key],
    text: Buffer.from(stringAt(object, 'data', key) ?? '', 'base64').toString(),
  }));
}
