import { existsSync, readdirSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import { Diagnostics } from '../core/diagnostics.js';
import { parseDuration } from '../core/duration.js';
import { mapChildren, stringAt } from '../core/json.js';
import { checkShape } from '../core/model/check.js';
import {
  DEFAULT_BRANCH,
  type FolderName,
  SETTINGS_FILE,
  type Settings,
  settingsShape,
} from '../core/model/settings.js';
import { at, fileOrigin, type Origin } from '../core/origin.js';
import type { TypeOf } from '../core/shape.js';
import { isDangling, isInside, resolveLinks, resolveRoot, staysInside } from '../system/store/paths.js';
import { readSourceDocuments } from './files.js';

type Written = TypeOf<typeof settingsShape>;

const FOLDERS: readonly FolderName[] = ['templates', 'clusters', 'policies', 'rendered', 'status'];
/** Git's folder, and those that hold our lock, cache and staged files. */
const RESERVED = /^\.(git|fanfold-(lock|cache|staging))$/;

/** Reads `fanfold.yaml`. It throws on an error, after which nothing else could be trusted. */
export function loadSettings(folder: string, diagnostics = new Diagnostics()): Settings {
  const settings = tryLoadSettings(folder, diagnostics);
  diagnostics.stopOnErrors();
  return settings;
}

export function tryLoadSettings(folder: string, diagnostics: Diagnostics): Settings {
  const root = resolveRoot(folder);
  const { written, origin } = readSettings(root, diagnostics);
  const heartbeat = parseDuration(written.collect?.heartbeat ?? '6h') ?? 0;
  if (heartbeat <= 0) {
    const remedy = 'Write one such as 30m or 6h.';
    diagnostics.error(at(origin, 'collect', 'heartbeat'), 'the heartbeat is not a duration', remedy);
  }
  for (const [index, token] of (written.approvals ?? []).entries()) {
    if (/^[0-9a-f]{12}$/.test(token)) continue;
    const remedy = 'List the 12-digit tokens that builds print. "all" works only as --approve all.';
    diagnostics.error(at(origin, 'approvals', index), 'this is not an approval token', remedy);
  }
  return {
    paths: resolvePaths(root, written.paths ?? {}, at(origin, 'paths'), diagnostics),
    output: written.output ?? {},
    tools: mapChildren(written.tools ?? {}, (version) => `${stringAt(version)}`.replace(/^v/, '')) as Settings['tools'],
    validation: written.validation ?? 'strict',
    approvals: written.approvals ?? [],
    services: { imports: written.services?.imports ?? 'render' },
    collect: { branch: written.collect?.branch ?? DEFAULT_BRANCH, heartbeat },
    origin,
  };
}

function readSettings(root: string, diagnostics: Diagnostics): { written: Written; origin: Origin } {
  const none = { written: {}, origin: fileOrigin(SETTINGS_FILE) };
  if (isDangling(join(root, SETTINGS_FILE))) {
    diagnostics.error(none.origin, 'this link leads nowhere', 'Replace it with the file itself, or remove it.');
    return none;
  }
  if (!existsSync(join(root, SETTINGS_FILE))) {
    const misnamed = readdirSync(root)
      .sort()
      .find((name) => /^fanfold\.(ya?ml|json)(\.txt)?$/i.test(name));
    const remedy = `Rename the file to ${SETTINGS_FILE}.`;
    if (misnamed) diagnostics.error(fileOrigin(misnamed), 'these settings would not be read', remedy);
    return none;
  }
  if (!staysInside(root, SETTINGS_FILE)) {
    diagnostics.error(none.origin, "this link leaves the fleet's repository", 'Replace it with the file itself.');
    return none;
  }
  const [document, extra] = readSourceDocuments(root, SETTINGS_FILE, diagnostics);
  if (extra) diagnostics.error(extra.origin, 'the settings are more than one document', 'Merge them into one map.');
  if (!document || !checkShape(settingsShape, document.value, document.origin, SETTINGS_FILE, diagnostics)) return none;
  return { written: document.value as Written, origin: document.origin };
}

function resolvePaths(
  root: string,
  written: Written['paths'] & object,
  origin: Origin,
  diagnostics: Diagnostics,
): Settings['paths'] {
  const entries = FOLDERS.map((name) => {
    const path = posix.normalize((written[name] ?? name).replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
    return [name, path] as const;
  });
  const taken = new Map<FolderName, string>();
  for (const [name, path] of entries) {
    const place = written[name] === undefined ? fileOrigin(path) : at(origin, name);
    // Compare with links resolved, and in lower case, since macOS and Windows ignore case.
    const real = relative(root, resolveLinks(join(root, path))).toLowerCase();
    const [overlap] = [...taken].find(([, other]) => isInside(other, real) || isInside(real, other)) ?? [];
    if (!staysInside(root, path) || real === '' || real.split(sep).some((part) => RESERVED.test(part))) {
      const remedy = "Use a folder below the fleet's root, with no link that leads out of it.";
      diagnostics.error(place, `the ${name} folder is not inside the fleet's repository`, remedy);
    } else if (isDangling(join(root, path))) {
      diagnostics.error(place, `the ${name} folder is a link that leads nowhere`, 'Mend the link, or remove it.');
    } else if (overlap) {
      diagnostics.error(place, `the ${name} folder overlaps the ${overlap} folder`, 'Give each a folder of its own.');
    } else taken.set(name, real);
  }
  return Object.fromEntries(entries) as Settings['paths'];
}
