import { equal, listAt, own, setIn, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';

/** The kinds that stand for objects of another kind, and the names of those. */
const MAKERS: Readonly<Record<string, { kind: string; names: (object: KubeObject) => (string | undefined)[] }>> = {
  ArtifactGenerator: {
    kind: 'ExternalArtifact',
    names: (object) => listAt(object, 'spec', 'artifacts').map((each) => stringAt(each, 'name')),
  },
  ExternalSecret: { kind: 'Secret', names: (object) => [stringAt(object, 'spec', 'target', 'name')] },
  SealedSecret: { kind: 'Secret', names: () => [undefined] },
};

/** The objects that are known to be on one cluster so far. A Kustomization may read what another one applies. */
export class Known {
  private readonly objects = new Map<string, KubeObject>();
  private readonly answers: [key: string, answer: KubeObject | undefined][] = [];

  /** `earlier` answers for what has not been added yet. */
  constructor(private readonly earlier?: Known) {}

  add(object: KubeObject): void {
    const { name, namespace } = object.metadata;
    const maker = own(MAKERS, object.kind);
    for (const each of maker?.names(object) ?? [name])
      this.objects.set(`${maker?.kind ?? object.kind} ${namespace}/${each ?? name}`, object);
  }

  has(kind: string | undefined, id: string): boolean {
    return this.find(`${kind} ${id}`) !== undefined;
  }

  /** The object, or the one that makes it. */
  get(kind: string | undefined, id: string): KubeObject | undefined {
    const answer = this.find(`${kind} ${id}`);
    this.answers.push([`${kind} ${id}`, answer]);
    return answer;
  }

  /** The id of a ConfigMap or Secret, but in the namespace `home` if that has an equal one. */
  seenFrom(home: string, kind: string | undefined, id: string): string {
    const twin = id.replace(/^[^/]*/, home);
    const [here, there] = [id, twin].map((each) => {
      const object = this.get(kind, each);
      return object && setIn(object, ['metadata'], undefined);
    });
    const readsOwnStore = here?.kind === 'ExternalSecret' && !JSON.stringify(here.spec).includes('ClusterSecretStore');
    return here && equal(here, there) && !readsOwnStore ? twin : id;
  }

  /** Whether an answer would be another one now. */
  get isOutdated(): boolean {
    return this.answers.some(([key, answer]) => !equal(answer, this.find(key)));
  }

  private find(key: string): KubeObject | undefined {
    return this.objects.get(key) ?? this.earlier?.find(key);
  }
}
