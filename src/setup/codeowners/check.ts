import ignore from 'ignore';
import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Team } from '../../core/model/teams.js';
import { fileOrigin } from '../../core/origin.js';
import type { TeamPath } from '../../fleet/teams/paths.js';
import { lineText, markersOf, type OwnersLine, type TeamLine } from './lines.js';

interface WrittenLine extends OwnersLine {
  readonly line: number;
  /** In GitLab each section has a last match of its own. */
  readonly section: string;
  matches(file: string): boolean;
}

export interface Expected {
  readonly prefix: string;
  readonly teams: readonly Team[];
  readonly lines: readonly TeamLine[];
  readonly paths: readonly TeamPath[];
}

const REWRITE = 'Put what `fanfold codeowners` prints at the end of the file, in place of the earlier lines.';

/** Reports where a CODEOWNERS file disagrees with the Teams. Its other lines are its own affair. */
export function checkCodeowners(text: string, file: string, expected: Expected, diagnostics: Diagnostics): void {
  const { prefix, teams, lines, paths } = expected;
  const rows = text.split('\n').map((row) => row.trim());
  const written = readLines(rows);
  const [start = -1, end = -1] = markersOf(prefix).map((marker) => rows.indexOf(marker) + 1);
  for (const each of written) {
    if (start === 0 || each.line < start || each.line > end || lines.some((line) => isSame(line, each))) continue;
    diagnostics.error(fileOrigin(file, each.line), `no Team asks for the line "${lineText(each)}"`, REWRITE);
  }
  for (const line of lines) {
    const found = written.findLast((each) => isSame(each, line));
    if (found === undefined) {
      const message = `the line "${lineText(line)}" of team ${line.team} is missing`;
      diagnostics.error(fileOrigin(file, start || 1), message, REWRITE);
      continue;
    }
    const later = written.filter(
      (each) => each.line > found.line && each.section === found.section && !haveSameOwners(each, found),
    );
    const files = paths
      .flatMap(({ team, files, sample }) => (team.name === line.team ? [...files, sample] : []))
      .filter((path) => later.length > 0 && found.matches(prefix + path));
    for (const other of later) {
      const taken = files.find((path) => other.matches(prefix + path));
      if (taken === undefined) continue;
      const message = `the last line that matches a file wins, so this one takes ${taken} from team ${line.team}`;
      diagnostics.error(fileOrigin(file, other.line), message, "Move it above the Teams' lines, or narrow it.");
    }
  }
  for (const { origin } of teams) {
    const home = origin.source.file;
    if (written.findLast((each) => each.matches(prefix + home))?.owners.length) continue;
    diagnostics.warning(
      fileOrigin(file),
      `nobody owns ${home}, so a team could widen its own bounds without the platform's review`,
      'Start the file with a line that gives the platform everything, such as "* @example/platform".',
    );
  }
}

function readLines(rows: readonly string[]): WrittenLine[] {
  const matchers = new Map<string, ignore.Ignore>();
  let [section, defaults]: [string, string[]] = ['', []];
  return rows.flatMap((row, index) => {
    const heading = /^\^?\[([^\]]+)\](?:\[\d+\])?(?:\s(.*))?$/.exec(row);
    if (heading) [section, defaults] = [heading[1]?.toLowerCase() ?? '', heading[2]?.match(/\S+/g) ?? []];
    if (heading || row === '' || row.startsWith('#')) return [];
    const [pattern = '', ...owners] = row.replace(/\s+#.*/, '').split(/(?<!\\)\s+/);
    // GitLab's `!` takes files away from their owners.
    const isExclusion = pattern.startsWith('!');
    const matcher = getOrCreate(matchers, pattern, () => ignore({ ignorecase: false }).add(pattern.replace(/^!/, '')));
    const matches = (file: string): boolean => matcher.ignores(file);
    return { pattern, owners: owners.length > 0 || isExclusion ? owners : defaults, line: index + 1, section, matches };
  });
}

function isSame(a: OwnersLine, b: OwnersLine): boolean {
  return a.pattern === b.pattern && haveSameOwners(a, b);
}

function haveSameOwners(...lines: readonly [OwnersLine, OwnersLine]): boolean {
  const [a, b] = lines.map(({ owners }) =>
    owners
      .map((owner) => owner.toLowerCase())
      .sort()
      .join(),
  );
  return a === b;
}
