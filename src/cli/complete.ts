import type { Argument, Command, Option } from 'commander';

/** What the last of `words` can become. When there is nothing, the shell offers file names. */
export async function complete(program: Command, words: readonly string[]): Promise<string[]> {
  let command = program;
  let root = '.';
  let position = 0;
  /** The option whose value comes next. */
  let option: Option | undefined;
  const options = (): Option[] => [...command.createHelp().visibleOptions(command), ...program.options];
  // Bash makes three words of --flag=value.
  for (const word of words.slice(0, -1).filter((each) => each !== '=')) {
    const inner = command.commands.find((each) => each.name() === word);
    if (option?.long === '--directory') root = word;
    if (word.startsWith('-'))
      option = options().find((each) => !each.isBoolean() && [each.long, each.short].includes(word));
    else if (option) option = undefined;
    else if (inner) command = inner;
    else position++;
  }
  const typed = words.at(-1)?.replace(/^=$/, '') ?? '';
  const candidates = typed.startsWith('-')
    ? options().flatMap(({ long }) => long ?? [])
    : option === undefined && command.commands.length > 0
      ? command.commands.map((each) => each.name())
      : await valuesOf(option ?? command.registeredArguments[position], root).catch(() => []);
  return [...new Set(candidates)].filter((each) => each.startsWith(typed));
}

async function valuesOf(slot: Option | Argument | undefined, root: string): Promise<readonly string[]> {
  const usage = slot && 'flags' in slot ? slot.flags : slot?.name();
  const what = (['workload', 'cluster', 'policy', 'label'] as const).find((each) => usage?.includes(each));
  return slot?.argChoices ?? (what ? (await import('../api/completion.js')).namesIn(root, what) : []);
}
