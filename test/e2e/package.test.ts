import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { fanfold } from '../support/cli.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { commit, git, makeRepository } from '../support/git.js';
import { readPage } from '../support/manual.js';
import { describeWith, repository } from '../support/tools.js';
import { runEveryCommand } from './compatibility/commands.js';
import { fleetOf, recorded, surfaceOf } from './compatibility/releases.js';
import { breaches, commandsOf, jsonFacts } from './compatibility/surface.js';

const PATIENCE_MS = 400_000;
const MAX_PACKED_BYTES = 1_800_000;

const program = `
import { build, type BuildResult, FanfoldError } from 'fanfold';

const result: BuildResult = await build({ root: 'fleet', dryRun: true });
// @ts-expect-error The types are real ones.
result.outcome = 'nonsense';
const refused = await build({ root: 'nowhere' }).catch((error: unknown) => error instanceof FanfoldError);
console.log(result.clusters, refused);
`;

/** Under `npm test`, the environment would point a nested npm at this checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(key)),
);

async function run(cwd, file, ...args) {
  const options = { cwd, env: { ...env, NODE_EXTRA_CA_CERTS: env.CERTIFICATES_FOR_NPM } };
  const { stdout } = await promisify(execFile)(file, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** Installs as the pipelines do, and gives a way to run the installed command. */
async function install(spec, cwd = makeFolder()) {
  const folder = makeFolder();
  await run(cwd, 'npm', 'install', '--prefix', folder, '--prefer-offline', '--no-audit', '--no-fund', spec);
  return { folder, fanfold: (...args) => run(folder, join(folder, 'node_modules/.bin/fanfold'), ...args) };
}

async function expectToWork({ folder, fanfold }) {
  await fanfold('-C', 'fleet', 'init', '--ci=github');
  await fanfold('-C', 'fleet', 'build');
  expect(readFileSync(join(folder, 'fleet/rendered/prod-1/hello/manifests.yaml'), 'utf8')).toContain('replicas: 3');

  writeFiles(folder, { 'main.mts': program, 'manual.mts': readPage('docs/reference/library.md').blocks[0].text });
  const types = ['--types', 'node', '--typeRoots', join(repository, 'node_modules/@types')];
  await run(
    folder,
    join(repository, 'node_modules/.bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    ...types,
    'main.mts',
    'manual.mts',
  );
  expect(await run(folder, process.execPath, 'main.mjs')).toBe('2 true\n');
}

// npm builds where it packs, so it gets a copy: other tests are running this checkout's dist/.
let source;
let installed;
beforeAll(() => {
  source = makeRepository();
  const files = git(repository, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((path) => path !== '' && existsSync(join(repository, path)))) {
    cpSync(join(repository, file), join(source, file));
  }
  commit(source);
  symlinkSync(join(repository, 'node_modules'), join(source, 'node_modules'));
});

it.concurrent('npm pack gives a small package that works, and so does the tarball that it keeps in a fleet', {
  timeout: PATIENCE_MS,
}, async () => {
  const [packed] = Object.values(JSON.parse(await run(source, 'npm', 'pack', '--json', '--silent')));
  expect(packed.size).toBeLessThan(MAX_PACKED_BYTES);
  expect(
    packed.files.filter(
      ({ path }) => !/^(dist|schemas|assets)\/|^(package\.json|README\.md|LICENSE|NOTICE)$/.test(path),
    ),
  ).toEqual([]);
  expect(packed.files.map(({ path }) => path)).toEqual(
    expect.arrayContaining(['NOTICE', 'schemas/kubernetes/LICENSE']),
  );
  installed = await install(join(source, packed.filename));
  await expectToWork(installed);

  const fleet = join(installed.folder, 'fleet');
  const workflow = parse(readFileSync(join(fleet, '.github/workflows/fanfold.yml'), 'utf8'));
  const inPipeline = await install(workflow.env.FANFOLD_FROM, fleet);
  expect(await inPipeline.fanfold('-C', fleet, 'build', '--check')).toContain('up to date');
});

it.concurrent('it works when installed from a git URL', { timeout: PATIENCE_MS }, async () => {
  await expectToWork(await install(`git+file://${source}#main`));
});

// This runs after the tests above, on the installation of the first.
describeWith(['helm'], 'the installed package', () => {
  it.each(recorded())(
    'runs every command on the fleet of %s, with its JSON',
    { timeout: PATIENCE_MS },
    async (release) => {
      const main = join(installed.folder, 'node_modules/.bin/fanfold');
      const outputs = await runEveryCommand(
        (folder, args, options) => fanfold(folder, args, { ...options, main }),
        fleetOf(release),
      );
      expect(commandsOf().flatMap(([name]) => (name in outputs ? [] : name))).toEqual([]);
      const released = surfaceOf(release).filter((fact) => fact.startsWith('json '));
      expect(breaches(released, jsonFacts(outputs))).toEqual([]);
    },
  );
});
