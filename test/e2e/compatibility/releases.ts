import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { minute } from '../../support/dumps.js';
import { placement, yaml } from '../../support/fleets.js';
import { repository } from '../../support/tools.js';

export const releasesFolder = join(repository, 'test/fixtures/releases');

/** The versions that have a record. */
export const recorded = () => readdirSync(releasesFolder).filter((name) => /^\d/.test(name));
export const fleetOf = (release) => join(releasesFolder, release, 'fleet');
export const textOf = (release, file) => readFileSync(join(releasesFolder, release, file), 'utf8');
export const surfaceOf = (release) => textOf(release, 'surface.txt').trimEnd().split('\n');

export const at = (minutes) => `--now=${minute(minutes).toISOString()}`;

export const place = (name, spec) => ({
  [`policies/${name}.yaml`]: yaml(placement(name, { workloads: { names: [name] }, ...spec })),
});
