import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import { asset, holdsText, type NewFiles, OWN_FOLDER } from './assets.js';
import { installSource } from './install-source.js';

export type CiSystem = 'github' | 'gitlab';

export interface PipelineOptions {
  readonly ci: CiSystem;
  readonly root: string;
  /** The fleet's root from the top of its repository: empty, or ending in `/`. */
  readonly prefix: string;
  /** The branch that holds the source. */
  readonly branch: string;
  readonly rendered: string;
  readonly from: string | undefined;
}

const GITLAB_FILE = '.gitlab-ci.yml';

/** A CI system looks for its files at the top of the repository, which may be above the fleet's root. */
export async function pipelineFiles(options: PipelineOptions): Promise<{ files: NewFiles; steps: string[] }> {
  const { ci, root, prefix, branch, rendered, from } = options;
  const unsafe = [prefix + rendered, branch].find((name) => !/^[\p{L}\p{N}_./ -]+$/u.test(name));
  if (unsafe !== undefined) {
    throw failure(`the name "${unsafe}" cannot be written into a pipeline`, 'Use letters, digits, ".", "_" and "-".');
  }
  const { spec, files } = await installSource(root, from);
  const name = `fanfold-${prefix}`.replace(/[^\w]+/g, '-').replace(/-$/, '');
  const values = { NAME: name, PREFIX: prefix, BRANCH: branch, RENDERED: rendered, FROM: spec };
  const top = prefix.replace(/[^/]+/g, '..');
  const text = asset(`ci/${ci}.yml`, values);
  if (ci === 'github') {
    const steps = [`If ${branch} is protected, let the workflow push to it, or set output.branch in fanfold.yaml.`];
    return { files: files.set(`${top}.github/workflows/${name}.yml`, text), steps };
  }

  const main = join(root, top, GITLAB_FILE);
  const found = lstatSync(main, { throwIfNoEntry: false });
  const taken = found && !holdsText(main, `"${name}-publish":`);
  const path = taken ? `.gitlab/${name}.yml` : GITLAB_FILE;
  files.set(top + path, text).set(`${OWN_FOLDER}/comment.mjs`, asset('ci/comment.mjs', values));
  const include = taken
    ? [
        `Add the pipeline to ${GITLAB_FILE}: include: [{local: ${path}}]`,
        `If that file lists its stages, add test and deploy, or GitLab refuses the whole pipeline.`,
        `For runs by hand, copy the inputs of ${path} into that file, and pass them on in the include.`,
      ]
    : [];
  return { files, steps: [...include, `Change the project's settings as the top of ${path} says.`] };
}
