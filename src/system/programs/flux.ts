import { devNull } from 'node:os';
import { locate, type Program } from './locate.js';
import { type Answer, ask, unsetting } from './run.js';

/** The `flux` program. It is only asked to build, and is given no cluster. */
export class Flux {
  static find(): Flux | undefined {
    const program = locate('flux');
    return program && new Flux(program);
  }

  private constructor(private readonly program: Program) {}

  /** Builds `folder` as the Kustomization `name` in `file` asks. It writes into the folder, so give it a copy. */
  build(name: string, file: string, folder: string): Promise<Answer> {
    const args = ['build', 'kustomization', name, '--dry-run', `--kustomization-file=${file}`, `--path=${folder}`];
    const env = { ...unsetting(/^(KUSTOMIZE|FLUX)_/), KUBECONFIG: devNull, GIT_ALLOW_PROTOCOL: 'none' };
    return ask(this.program, args, { cwd: folder, env, timeoutMs: 120_000 });
  }
}
