import { getOrCreate } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import { at, type Origin } from '../../core/origin.js';
import type { Cache } from '../../system/cache.js';
import type { Program } from '../../system/programs/locate.js';
import { type Answer, quoting } from '../../system/programs/run.js';
import { Scratch } from '../../system/store/scratch.js';
import type { SourceFolder } from './folder.js';
import type { Vendored } from './lock.js';
import { OutputReader } from './output.js';

interface Tool {
  readonly program: Program;
  version(): Promise<Answer>;
}

/** One workload's files. Each has its own, so that it is known which files a workload read. */
export interface WorkloadFiles {
  readonly fleet: SourceFolder;
  readonly remotes: Vendored;
}

/** What the runs of Helm and Kustomize in one build share. */
export class ToolContext {
  readonly scratch = new Scratch();
  readonly reader: OutputReader;
  private readonly versions = new Map<string, Promise<string>>();

  constructor(
    readonly root: string,
    private readonly settings: Pick<Settings, 'tools' | 'origin'>,
    private readonly cache: Cache,
  ) {
    this.reader = new OutputReader(cache);
  }

  /** The version is itself cached, by the program's file, so that a warm build starts no process. */
  versionOf(tool: Tool, neededBy: Origin): Promise<string> {
    const { name, path, fingerprint } = tool.program;
    const ask = async (): Promise<string> => {
      const known = fingerprint && this.cache.get<string>(fingerprint);
      const answer = known ? { output: known } : await tool.version();
      if ('complaint' in answer)
        throw failure(quoting(`${path} does not work`, answer.complaint), `Install ${name} again.`, neededBy);
      if (fingerprint && !known) this.cache.set(fingerprint, answer.output);
      return answer.output;
    };
    return getOrCreate(this.versions, path, async () => this.checkPin(tool.program, await ask()));
  }

  /** kubectl stands in for Kustomize, and prints that version after its own. */
  private checkPin({ name, path }: Program, printed: string): string {
    const tool = name === 'helm' ? 'helm' : 'kustomize';
    const pinned = this.settings.tools[tool];
    const found = /\d+\.\d+\.\d+/.exec(printed.split('Kustomize Version').at(-1) ?? '')?.[0];
    if (pinned === undefined || pinned === found) return printed;
    throw failure(
      `the fleet pins ${tool} ${pinned}, but ${path} has ${found ?? 'no version number'}`,
      'Run `fanfold tools install DIR` and put DIR first on PATH, or change the pin.',
      at(this.settings.origin, 'tools', tool),
    );
  }
}
