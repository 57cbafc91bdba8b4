import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { ClusterReport } from '../../core/model/reports.js';
import { findRepository, pathIn } from '../../system/store/git/repository.js';
import { readApplication } from '../judge/witness/application.js';
import { isOutOfSync, needingProof, withWitnesses } from '../judge/witness/confirm.js';
import { claimsByCluster } from '../judge/witness/hub.js';
import { readKustomization } from '../judge/witness/kustomization.js';
import { folderOf, type History, partsOf } from '../judge/witness/unit.js';
import { commitsOf, type Locate, locateIn, type Witness, witnessesOf } from '../judge/witness/witness.js';
import { FolderHistory } from '../observe/history.js';
import type { SyncTools } from '../observe/sync-tools.js';
import type { ReadContext } from './options.js';

const READERS = new Map<string, (object: KubeObject, locate: Locate) => Witness[]>([
  ['Application.argoproj.io', readApplication],
  ['Kustomization.kustomize.toolkit.fluxcd.io', readKustomization],
]);

/** What it takes to understand a sync tool: where our output is in the repository, and what its commits hold. */
export interface Interpreter {
  readonly isInRepository: boolean;
  /** Nothing for an object that does not sync our output. */
  readonly witnessesIn: (object: KubeObject) => Witness[];
  /** What each unit's folder held at the commits that its witnesses name. */
  historyOf(units: readonly (readonly [unit: string, witnesses: readonly Witness[]])[]): Promise<History>;
}

export async function openInterpreter({ options, settings, published }: ReadContext): Promise<Interpreter> {
  const { output, paths } = settings;
  const repository = await findRepository(options.root);
  const beside = repository ? pathIn(repository, paths.rendered) : paths.rendered;
  const folders = [output.branch === undefined ? beside : '', output.argocd?.path, output.flux?.path];
  const locate = locateIn(
    folders.filter((each) => each !== undefined),
    published.output.clusters,
  );
  const history = repository && new FolderHistory(repository, partsOf);
  return {
    isInRepository: repository !== undefined,
    witnessesIn: (object) => READERS.get(groupKindOf(object))?.(object, locate) ?? [],
    async historyOf(units) {
      const wanted = units.flatMap(([unit, all]) =>
        witnessesOf(unit, all).flatMap((each) =>
          commitsOf(each).map((commit) => ({ commit, path: folderOf(each, unit) })),
        ),
      );
      return (await history?.read(wanted)) ?? new Map();
    },
  };
}

export type Observe = (reduce: Interpreter['witnessesIn']) => Promise<SyncTools<Witness>>;

/** Gives a function that adds the sync tools' word to a report. It asks only if the objects leave a question open. */
export function questioner(context: ReadContext): (report: ClusterReport, observe: Observe) => Promise<ClusterReport> {
  const { published, storedReports, contextOf, diagnostics } = context;
  const unprovedIn = needingProof(published);
  let opening: Promise<Interpreter> | undefined;
  return async (report, observe) => {
    const cluster = report.metadata.name;
    const unproved = unprovedIn(report);
    if (!report.reachable || (unproved.size === 0 && !isOutOfSync(report))) return report;
    const interpreter = await (opening ??= openInterpreter(context));
    const { found, unread } = await observe(interpreter.witnessesIn);
    if (unread) {
      const remedy =
        'Without them a report lacks the cause of a failed sync, and cannot confirm Secrets or hooks. `fanfold bootstrap collector` prints the rights that are needed.';
      diagnostics.warning(undefined, `cannot list ${unread.kind}s: ${unread.message}`, remedy, { cluster });
    }
    const { witnesses = [] } = claimsByCluster(found, contextOf).get(cluster) ?? {};
    return withWitnesses(report, unproved, {
      witnesses,
      history: await interpreter.historyOf([...unproved.keys()].map((unit) => [unit, witnesses])),
      published,
      earlier: witnesses.length > 0 || unread ? (await storedReports()).get(cluster) : undefined,
      unread: unread && { ...unread, isForbidden: unread.problem === 'forbidden' },
    });
  };
}
