// Reads the API's types out of Kubernetes' official clients, which are generated from its OpenAPI. None is run.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globbySync } from 'globby';

export interface ClientTypes {
  /** By a name such as `V1Pod`: the type of each field, as in `integer`, `V1PodSpec`, `list string` or `map string`. */
  readonly models: ReadonlyMap<string, Readonly<Record<string, string>>>;
  /** The paths that objects are created at, each with its model. */
  readonly routes: readonly (readonly [path: string, model: string])[];
}

export function install(prefix: string, ...packages: string[]): void {
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  execFileSync('micromamba', ['create', ...options, ...packages], { stdio: 'inherit' });
}

const textsIn = (folder: string, pattern: string): string[] =>
  globbySync(pattern, { cwd: folder, absolute: true }).map((file) => readFileSync(file, 'utf8'));
const pairsIn = (text: string, pattern: RegExp): [string, string][] =>
  [...text.matchAll(pattern)].map(([, first = '', second = '']) => [first, second]);

const WORDS: Readonly<Record<string, string>> = {
  str: 'string',
  int: 'integer',
  float: 'number',
  bool: 'boolean',
  datetime: 'Date',
  object: 'any',
  dict: 'map',
};

export const pythonClient =
  (version: string) =>
  (folder: string): ClientTypes => {
    install(folder, '--no-deps', `python-kubernetes=${version}`);
    const models = textsIn(folder, '**/kubernetes/client/models/*.py').map((text) => {
      const [types = [], names = []] = ['openapi_types', 'attribute_map'].map((table) =>
        pairsIn(text.split(`${table} = {`)[1]?.split('}')[0] ?? '', /'(.+)': '(.+)'/g).map(([, value]) => value),
      );
      const plain = (type = ''): string =>
        (type.replaceAll('str,', '').match(/\w+/g) ?? []).map((word) => WORDS[word] ?? word).join(' ');
      const fields = Object.fromEntries(names.map((name, index) => [name, plain(types[index])]));
      return [/^class (\w+)/m.exec(text)?.[1] ?? '', fields] as const;
    });
    const calls = textsIn(folder, '**/kubernetes/client/api/*.py').join('');
    return { models: new Map(models), routes: pairsIn(calls, /'(\S+)', 'POST',[^)]*?response_type='(\w+)'/g) };
  };

export const nodeClient =
  (version: string) =>
  (folder: string): ClientTypes => {
    mkdirSync(folder, { recursive: true });
    const archive = execFileSync('npm', ['pack', '--silent', `@kubernetes/client-node@${version}`], { cwd: folder });
    execFileSync('tar', ['-xzf', archive.toString().trim()], { cwd: folder });
    // The package also holds files that are left over from older versions, and that nothing imports.
    const generated = join(folder, 'package/dist/gen');
    const importedBy = (file: string, part: string): string[] =>
      pairsIn(readFileSync(join(generated, file), 'utf8'), new RegExp(`${part}/(\\w+\\.js)`, 'g')).map(([name]) =>
        readFileSync(join(generated, part, name), 'utf8'),
      );
    const models = importedBy('models/all.js', 'models').map((text) => {
      const fields = pairsIn(text, /"baseName": "(.+)",\s+"type": "(.+",\s+"format": ".*)"/g).map(([name, both]) => {
        const [type = ''] = both.replaceAll('Array<', 'list ').replaceAll('{ [key: string]:', 'map').split('"');
        const words = type.match(/\w+/g)?.join(' ') ?? '';
        return [name, /"int\d+$/.test(both) ? words.replace('number', 'integer') : words] as const;
      });
      return [/^export class (\w+)/m.exec(text)?.[1] ?? '', Object.fromEntries(fields)] as const;
    });
    const calls = importedBy('types/ObservableAPI.js', 'apis').join('');
    const route =
      /localVarPath = '(\S+)'(?:(?!localVarPath =)[\s\S])*?HttpMethod\.POST[\s\S]*?serialize\(body, "(\w+)"/g;
    return { models: new Map(models), routes: pairsIn(calls, route) };
  };

/** For each version of which conda-forge has no server. Neither client has a release for both. */
export const CLIENTS: Readonly<Record<string, (folder: string) => ClientTypes>> = {
  '1.35': pythonClient('35.0.0'),
  '1.36': nodeClient('2.0.2'),
};
