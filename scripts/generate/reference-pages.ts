import type { Command, Option } from 'commander';
import { exitCodes } from '../../src/cli/outcome.js';
import { type JsonObject, objectAt } from '../../src/core/json.js';
import type { Description } from '../../src/views/describe/description.js';
import { listFields } from '../../src/views/describe/fields.js';
import { notesOn } from '../../src/views/describe/text.js';

const EXIT_MEANINGS: Record<keyof typeof exitCodes, string> = {
  done: 'Done.',
  failed: 'Bad input, or a failure.',
  usage: 'Wrong usage.',
  needsApproval: 'The change needs approval.',
  checkFailed: 'A `--check` found the output or CODEOWNERS stale, or the fleet unwell.',
};

export function kindsPage({ kinds, shapes }: Description): string {
  return page('Kinds', [
    'Every kind has `apiVersion: fanfold.dev/v1` and `metadata.name`; the tables list the fields of `spec`. `fanfold describe NAME` prints the same.',
    contents([...kinds, ...shapes]),
    ...kinds.flatMap(({ name, description, folder, schema, example }) => [
      `## ${name}`,
      `${prose(description)} It goes in \`${folder}/\`.`,
      fieldTable('Field', objectAt(schema, 'properties', 'spec') ?? {}),
      fenced('yaml', example),
    ]),
    ...shapes.flatMap(({ name, description, schema }) => [
      `## ${name}`,
      prose(description),
      fieldTable('Field', schema),
    ]),
    '## Editors',
    "The package's `schemas/` folder has a JSON Schema for each kind, `fanfold.json` for any of them, and `settings.json` for `fanfold.yaml`. With the YAML language server, start a file with:",
    fenced('yaml', '# yaml-language-server: $schema=../node_modules/fanfold/schemas/fanfold.json'),
  ]);
}

export function traitsPage({ traits, workloadKinds }: Description): string {
  const mark = (holds: boolean): string => (holds ? 'yes' : '');
  return page('Built-in traits', [
    '[How traits apply](trait-rules.md) says how traits combine, and [a guide](../ship/write-a-trait.md) shows how to add your own. `fanfold describe NAME` prints the same as this page.',
    contents(traits),
    ...traits.flatMap((trait) => [
      `## ${trait.name}`,
      prose(trait.description),
      prose(notesOn(trait).join(' ')),
      fieldTable('Property', trait.schema),
      fenced('yaml', trait.example.slice(trait.example.indexOf('    - type:')).replace(/^ {4}/gm, '')),
    ]),
    '## Kinds that traits know',
    'A WorkloadDefinition adds to these.',
    table(
      ['Kind', 'Runs pods', 'Can be scaled'],
      workloadKinds.map((kind) => [code(kind.name), mark(kind.runsPods), mark(kind.scalable)]),
    ),
  ]);
}

export function commandsPage(program: Command): string {
  const commands = leavesOf(program);
  return page('Commands', [
    'Results go to standard output; diagnostics and progress go to standard error. Every command takes these options:',
    table(['Option', 'Meaning'], program.options.filter(({ long }) => long !== '--version').map(optionRow)),
    table(
      ['Exit code', 'Meaning'],
      Object.entries(exitCodes).map(([name, exitCode]) => [
        String(exitCode),
        EXIT_MEANINGS[name as keyof typeof exitCodes],
      ]),
    ),
    contents(commands.map((command) => ({ name: nameOf(command) }))),
    ...commands.flatMap((command) => [
      `## ${nameOf(command)}`,
      sentence(command.description()),
      fenced('sh', `fanfold ${nameOf(command)} ${command.usage()}`),
      table(
        ['Argument', 'Meaning'],
        command.registeredArguments.map((argument) => [
          code(argument.name()),
          sentence(command.createHelp().argumentDescription(argument)),
        ]),
      ),
      table(['Option', 'Meaning'], command.options.filter(({ hidden }) => !hidden).map(optionRow)),
    ]),
  ]);

  function optionRow(option: Option): string[] {
    return [code(option.flags), sentence(program.createHelp().optionDescription(option))];
  }
}

function leavesOf(command: Command): Command[] {
  return command.commands.flatMap((each) => (each.commands.length === 0 ? each : leavesOf(each)));
}

function nameOf(command: Command): string {
  return command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function page(title: string, blocks: readonly string[]): string {
  const all = [`# ${title}`, '<!-- Written by `npm run generate`. Change the source, not this page. -->', ...blocks];
  return `${all.filter((block) => block !== '').join('\n\n')}\n`;
}

function contents(sections: readonly { name: string }[]): string {
  const anchor = (name: string): string => name.toLowerCase().replaceAll('.', '').replaceAll(' ', '-');
  return sections.map(({ name }) => `[${name}](#${anchor(name)})`).join(' · ');
}

function fieldTable(heading: string, schema: JsonObject): string {
  const rows = listFields(schema).map(({ path, type, required, description }) => [
    code(path),
    required ? `${type}, required` : type,
    prose(description),
  ]);
  return table([heading, 'Type', 'Meaning'], rows);
}

function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return rows.length === 0 ? '' : [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

const code = (text: string): string => `\`${text}\``;
const fenced = (language: string, text: string): string => `\`\`\`${language}\n${text.trimEnd()}\n\`\`\``;
const sentence = (text: string): string => prose(text.charAt(0).toUpperCase() + text.slice(1)).replace(/[^.]$/, '$&.');

/** Descriptions are plain text with `code`; whatever else Markdown would read as markup is escaped. */
function prose(text: string): string {
  return text
    .replace(/`[^`]*`|[*_<[]/g, (found) => (found.length > 1 ? found : `\\${found}`))
    .replace(/\s*\n\s*/g, ' ');
}
