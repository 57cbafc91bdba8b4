import { failure } from '../../core/diagnostics.js';
import type { Origin } from '../../core/origin.js';
import { locate, type Program } from './locate.js';
import { type Answer, ask, unsetting } from './run.js';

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

  /** `unrestricted` lets a kustomization read files that lie outside its own folder. */
  build(folder: string, unrestricted: boolean): Promise<Answer> {
    const restrictor = `--load-restrictor=LoadRestrictions${unrestricted ? 'None' : 'RootOnly'}`;
    return this.ask([this.program.name === 'kubectl' ? 'kustomize' : 'build', restrictor, '--', folder]);
  }

  private ask(args: readonly string[]): Promise<Answer> {
    // Stops Kustomize from cloning a path that looks like a git address, and kubectl from adding the user's kuberc
    // flags.
    const env = { ...unsetting(/^KUSTOMIZE_/), GIT_ALLOW_PROTOCOL: 'none', KUBERC: 'off' };
    return ask(this.program, args, { cwd: this.cwd, env, timeoutMs: 120_000 });
  }
}
