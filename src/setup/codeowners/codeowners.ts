import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import { decodeText } from '../../core/kube/yaml/text.js';
import { teamOfFile } from '../../core/model/teams.js';
import { loadFleet } from '../../fleet/load.js';
import { teamPaths } from '../../fleet/teams/paths.js';
import { findRepository } from '../../system/store/git/repository.js';
import { checkCodeowners } from './check.js';
import { lineText, markersOf, type TeamLine, teamLines } from './lines.js';

export interface CodeownersOptions {
  /** The fleet's root. */
  readonly root: string;
  /** Also compares the lines with the repository's CODEOWNERS file. */
  readonly check?: boolean;
}

export interface CodeownersResult {
  readonly lines: readonly TeamLine[];
  /** The lines, between two comments that mark them. Empty if there are none. */
  readonly text: string;
  /** With `check`: the file that was compared, from the fleet's root. */
  readonly file?: string;
  /** With `check`. The errors among the diagnostics say what disagrees. */
  readonly agrees?: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

/** GitHub reads the first of the first three that exists, and GitLab the first of the last three. */
const PLACES = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS', '.gitlab/CODEOWNERS'];

/** The CODEOWNERS lines that the fleet's Teams imply, in a form that GitHub and GitLab read alike. It writes nothing. */
export async function codeowners({ root: folder, check }: CodeownersOptions): Promise<CodeownersResult> {
  const [found, diagnostics] = [new Diagnostics(), new Diagnostics()];
  const fleet = loadFleet(folder, found, { only: ['policies'] });
  const { root, teams } = fleet;
  // Any of the platform's files that failed to load may have held a Team. A team's cannot.
  for (const problem of found.list()) if (!teamOfFile(fleet, problem.file ?? '')) diagnostics.add(problem);
  diagnostics.stopOnErrors();
  for (const { name, origin } of teams.filter(({ spec }) => !spec.owners?.length))
    diagnostics.warning(origin, `team ${name} has no owners, so it gets no lines`, 'List them under spec.owners.');

  const prefix = (await findRepository(root))?.prefix ?? '';
  const lines = teamLines(teams, prefix);
  const [start, end] = markersOf(prefix);
  const text = lines.length === 0 ? '' : `${[start, ...lines.map(lineText), end].join('\n')}\n`;
  if (!check) return { lines, text, diagnostics: diagnostics.list() };

  const file = PLACES.map((place) => prefix.replace(/[^/]+/g, '..') + place).find((path) =>
    statSync(join(root, path), { throwIfNoEntry: false })?.isFile(),
  );
  if (file !== undefined) {
    const written = decodeText(readFileSync(join(root, file)), file, diagnostics);
    const expected = { prefix, teams, lines, paths: teamPaths(root, teams) };
    if (written !== undefined) checkCodeowners(written, file, expected, diagnostics);
  } else if (lines.length > 0) {
    const remedy = 'At the top of the repository, save what `fanfold codeowners` prints as CODEOWNERS.';
    diagnostics.error(undefined, 'the fleet has Teams, but its repository has no CODEOWNERS file', remedy);
  }
  return { lines, text, ...(file && { file }), agrees: !diagnostics.hasErrors, diagnostics: diagnostics.list() };
}
