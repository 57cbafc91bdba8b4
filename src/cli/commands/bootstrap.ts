import { type Command, Option } from 'commander';
import type { ArgoCdOptions, BootstrapResult, CollectorOptions, FluxOptions } from '../../api/bootstrap.js';
import { action } from '../command.js';
import type { CommandResult } from '../outcome.js';

type Flags<Options> = Omit<Options, 'root' | 'cluster'>;

export function addBootstrap(program: Command): void {
  const bootstrap = program.command('bootstrap').description('print the objects that connect a cluster');
  const subcommand = (usage: string, description: string): Command =>
    bootstrap
      .command(usage)
      .description(description)
      .option('--repo <url>', "the repository's URL as clusters reach it (default: the remote's)");
  const branch = ['--branch <name>', 'the branch to sync (default: output.branch, or the main branch)'] as const;

  subcommand('argocd [cluster]', 'an ApplicationSet, for one cluster or for all')
    .option(...branch)
    .option('--namespace <name>', 'where Argo CD runs (default: argocd)')
    .option('--project <name>', "the Applications' project (default: default)")
    .option('--in-cluster', 'Argo CD runs in the cluster itself')
    .option('--preserve', 'leave objects running when their workload, or the ApplicationSet, is removed')
    .option('--health-check', 'print only the patch for argocd-cm that output.argocd needs to order Applications')
    .action(
      action<Flags<ArgoCdOptions>>(async ({ root }, options, { args: [cluster] }) => {
        const { bootstrapArgoCd } = await import('../../api/bootstrap.js');
        return printed(await bootstrapArgoCd({ ...options, root, cluster }));
      }),
    );

  subcommand('flux <cluster>', 'a GitRepository and the Kustomizations of one cluster')
    .option(...branch)
    .option('--secret <name>', "the Secret with the repository's credentials")
    .action(
      action<Flags<FluxOptions>>(async ({ root }, options, { args: [cluster = ''] }) => {
        const { bootstrapFlux } = await import('../../api/bootstrap.js');
        return printed(await bootstrapFlux({ ...options, root, cluster }));
      }),
    );

  subcommand('collector <cluster>', "a CronJob with which one cluster reports on itself, or Argo CD's on all")
    .addOption(
      new Option('--from <tool>', "report from Argo CD's Applications; the cluster may be `all`").choices(['argocd']),
    )
    .option('--argocd-namespace <name>', 'with --from: where the Applications are (default: argocd)')
    .option('--image <image>', "an image built from Fanfold's Dockerfile")
    .option('--namespace <name>', 'where it runs (default: fanfold-system)')
    .option('--secret <name>', "the Secret with the repository's credentials (default: fanfold-git)")
    .action(
      action<Flags<CollectorOptions>>(async ({ root }, options, { args: [cluster] }) => {
        const isFleet = options.from !== undefined && cluster === 'all';
        const { bootstrapCollector } = await import('../../api/bootstrap.js');
        return printed(await bootstrapCollector({ ...options, root, cluster: isFleet ? undefined : cluster }));
      }),
    );
}

async function printed({ objects, diagnostics }: BootstrapResult): Promise<CommandResult> {
  const { toYaml } = await import('../../core/kube/yaml/write.js');
  return { json: { objects }, text: objects.map((object) => toYaml(object)).join('---\n'), diagnostics };
}
