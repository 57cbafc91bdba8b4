import { failure } from '../../core/diagnostics.js';
import type { Capabilities } from '../../core/model/sources.js';
import type { Origin } from '../../core/origin.js';
import { isolated } from './helm.js';
import { locate, type Program } from './locate.js';
import { type Answer, ask, FOR_SHORT_RUNS, unsetting } from './run.js';

interface HelmForKustomize {
  readonly program: Program;
  /** An empty folder, which stands in for the user's settings, plugins and clusters. */
  readonly home: string;
  readonly timeZone?: string;
  /** For the charts whose entries do not say otherwise. */
  readonly capabilities?: Capabilities;
}

/** The `kustomize` program, or else the copy of it that is inside kubectl. */
export class Kustomize {
  static find(cwd: string, neededBy: Origin): Kustomize {
    const program = locate('kustomize') ?? locate('kubectl');
    if (program) return new Kustomize(program, cwd);
    const remedy = 'Install either (https://kubectl.docs.kubernetes.io/installation/), and put it on PATH.';
    throw failure('this kustomization needs kustomize or kubectl, and neither was found', remedy, neededBy);
  }

  private constructor(
    readonly program: Program,
    private readonly cwd: string,
  ) {}

  version(): Promise<Answer> {
    return this.ask(this.program.name === 'kubectl' ? ['version', '--client'] : ['version']);
  }

  /** `unrestricted` lets a kustomization read files that lie outside its own folder. With `helm`, it may have helmCharts. */
  build(folder: string, unrestricted: boolean, helm?: HelmForKustomize): Promise<Answer> {
    const restrictor = `--load-restrictor=LoadRestrictions${unrestricted ? 'None' : 'RootOnly'}`;
    const flags = [restrictor, ...(helm ? ['--enable-helm', `--helm-command=${helm.program.path}`] : [])];
    const { kubernetesVersion, apis } = helm?.capabilities ?? {};
    if (apis)
      flags.push(`--helm-kube-version=${kubernetesVersion}`, ...apis.map((api) => `--helm-api-versions=${api}`));
    const env = helm && { ...isolated(helm.home), TZ: helm.timeZone ?? 'UTC' };
    return this.ask([this.program.name === 'kubectl' ? 'kustomize' : 'build', ...flags, '--', folder], env);
  }

  /** Changes the kustomization in a folder. The copy inside kubectl cannot. */
  edit(folder: string, args: readonly string[]): Promise<Answer> {
    return this.ask(['edit', ...args], {}, folder);
  }

  private ask(args: readonly string[], more?: NodeJS.ProcessEnv, cwd = this.cwd): Promise<Answer> {
    // Stops Kustomize from cloning a path that looks like a git address, and kubectl from adding the user's kuberc
    // flags.
    const env = { ...FOR_SHORT_RUNS, ...unsetting(/^KUSTOMIZE_/), GIT_ALLOW_PROTOCOL: 'none', KUBERC: 'off', ...more };
    return ask(this.program, args, { cwd, env, timeoutMs: 120_000 });
  }
}
