import { type Command, Option } from 'commander';
import type { Answer, GetOptions } from '../../views/get/survey.js';
import type * as tables from '../../views/get/tables.js';
import { action, repeated } from '../command.js';

interface Flags {
  readonly cluster?: readonly string[];
  readonly at?: string;
  readonly format: 'text' | 'csv';
  readonly by?: string;
  readonly where?: string;
}

type Ask<Result> = (options: GetOptions & Flags, argument: string | undefined) => Promise<Result>;

export function addGet(program: Command): void {
  const get = program.command('get').description('ask what is published for which clusters; needs no cluster');
  const question = <Result extends Answer<unknown>>(
    usage: string,
    description: string,
    ask: Ask<Result>,
    layoutIn: (all: typeof tables) => tables.Layout<Result>,
  ): Command =>
    get
      .command(usage)
      .description(description)
      .option('--cluster <glob>', 'only these clusters; may be repeated', repeated)
      .option('--at <ref>', 'ask about the past: a git ref, a time such as 2026-01-31T22:00:00Z, or an age such as 12h')
      .addOption(new Option('--format <format>', 'how to show it').choices(['text', 'csv']).default('text'))
      .action(
        action<Flags>(async ({ root, json: isJson }, flags, { args: [argument] }) => {
          const result = await ask({ ...flags, root, clusters: flags.cluster }, argument);
          const layout = layoutIn(await import('../../views/get/tables.js'));
          const { toCsv } = await import('../../views/formats/csv.js');
          const formatted =
            flags.format === 'csv' ? toCsv(layout.csv(result)) : isJson ? undefined : layout.text(result);
          return { json: { ...result, formatted }, text: formatted ?? '', diagnostics: result.diagnostics };
        }),
      );

  question(
    'images [glob]',
    'which image runs where; nginx also finds docker.io/library/nginx:1.27',
    async (options, image) => (await import('../../views/get/images.js')).getImages({ ...options, image }),
    ({ images }) => images,
  );
  question(
    'versions [workload]',
    "workloads against waves or a label's values, with a mark on what lags",
    async (options, workload) => (await import('../../views/get/versions.js')).getVersions({ ...options, workload }),
    ({ versions }) => versions,
  ).option('--by <label>', 'the columns: wave, or a label of the clusters (default: the waves, or else env)');
  question(
    'requests',
    'the CPU and memory that each cluster is asked for',
    async (options) => (await import('../../views/get/requests.js')).getRequests(options),
    ({ requests }) => requests,
  );
  question(
    'objects',
    'the objects for which a condition is true',
    async (options) => (await import('../../views/get/objects.js')).getObjects(options),
    ({ objects }) => objects,
  ).option('--where <condition>', 'in CEL, on object, cluster and workload, such as \'object.kind == "Ingress"\'');
}
