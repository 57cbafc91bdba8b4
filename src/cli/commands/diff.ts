import { type Command, Option } from 'commander';
import type { Review } from '../../views/diff/review.js';
import { action, jobsOption, repeated } from '../command.js';
import type { Context } from '../outcome.js';
import { runPlanning } from '../plan.js';

const formats = {
  text: async (review: Review, { colour }: Context) =>
    (await import('../../views/diff/text.js')).reviewAsText(review, colour),
  markdown: async (review: Review) => (await import('../../views/diff/markdown.js')).reviewAsMarkdown(review),
  html: async (review: Review) => (await import('../../views/diff/html.js')).reviewAsHtml(review),
};

interface Options {
  readonly base?: string;
  readonly since?: string;
  readonly fallBack?: boolean;
  readonly live?: string;
  readonly cluster?: readonly string[];
  readonly jobs?: number;
  readonly format: keyof typeof formats;
}

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('show what a build would change, grouped by effect; writes nothing')
    .addOption(new Option('--base <ref>', 'compare with the output at this git ref').conflicts('live'))
    .addOption(
      new Option('--since <ref>', "show only what the source's changes since this git ref do").conflicts([
        'base',
        'live',
      ]),
    )
    .option('--fall-back', 'with --since: if that source does not build, show what can still be compared')
    .option('--live <dir>', 'compare with dumps of the clusters, named <cluster>.json or <cluster>.yaml')
    .option('--cluster <glob>', 'only these clusters; may be repeated', repeated)
    .addOption(new Option('--format <format>', 'how to show it').choices(Object.keys(formats)).default('text'))
    .addOption(jobsOption())
    .action(
      action<Options>(async (context, { base, since, fallBack, live, cluster, format, jobs }, command) => {
        if (fallBack && since === undefined) command.error('error: --fall-back needs --since');
        const { review, diagnostics } = await runPlanning('diff', {
          root: context.root,
          base,
          since,
          fallBack,
          live,
          clusters: cluster,
          jobs,
        });
        // `approval` is the token in every command's JSON.
        const { approval, ...rest } = review;
        const formatted = context.json && format === 'text' ? undefined : await formats[format](review, context);
        const json = { approval: approval?.token || undefined, guard: approval, ...rest, formatted };
        return { json, text: formatted ?? '', diagnostics };
      }),
    );
}
