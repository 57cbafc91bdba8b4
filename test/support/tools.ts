import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { describe, it } from 'vitest';
import { canMakeNetwork } from './network.js';

export const repository = resolve(import.meta.dirname, '../..');

/** The folder of public manifests to try the product on, when there is one. */
export const corpus = process.env.FANFOLD_CORPUS ? resolve(process.env.FANFOLD_CORPUS) : undefined;

/** The path of a program on PATH; `helm3` names the older Helm that `npm run tools` keeps apart. */
export function findTool(name) {
  const candidates =
    name === 'helm3'
      ? [join(repository, '.tools/helm3/bin/helm')]
      : process.env.PATH.split(delimiter).map((folder) => join(folder, name));
  return candidates.find((path) => existsSync(path));
}

const others = { corpus: () => corpus, 'a private network': canMakeNetwork };

/**
 * A suite that needs outside programs, or one of `others`. Without them it is skipped and says so.
 * Under CI=true a missing program fails instead.
 */
export function describeWith(needs, title, suite) {
  const missing = needs.filter((need) => !(others[need] ?? findTool)(need));
  if (missing.length === 0) return describe(title, suite);
  const reason = `needs ${missing.join(', ').replace('corpus', 'FANFOLD_CORPUS')}`;
  it(`${title} (${reason})`, (context) => {
    if (process.env.CI === 'true' && missing.some((need) => need !== 'corpus')) throw new Error(reason);
    console.warn(`skipped: ${title}: ${reason}`);
    context.skip(reason);
  });
}
