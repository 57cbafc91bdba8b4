import wrapAnsi from 'wrap-ansi';
import { unique } from '../../core/collections.js';
import { type JsonObject, objectAt } from '../../core/json.js';
import { listSome, printable } from '../../core/words.js';
import { columns } from '../formats/columns.js';
import type { Description, TraitDescription, WorkloadKindDescription } from './description.js';
import { listFields } from './fields.js';

const WIDTH = 100;

/** Every name, with one line for each. */
export function formatOverview({ kinds, traits, workloadKinds, healthRules, shapes }: Description): string {
  const summaries = (list: readonly { name: string; description: string }[]): string =>
    definitionList(list.map(({ name, description }) => [name, description.split(/(?<=\.)\s/)[0] ?? '']));
  const defined = traits.filter(({ definedAt }) => definedAt !== undefined);
  return paragraphs([
    `Kinds\n${summaries(kinds)}`,
    `Traits\n${summaries(traits.filter((trait) => !defined.includes(trait)))}`,
    defined.length > 0 ? `This fleet's traits\n${summaries(defined)}` : '',
    `Kinds that traits know\n${definitionList(workloadKinds.map((kind) => [kind.name, abilitiesOf(kind)]))}`,
    `API groups with health rules of their own\n  ${wrap(unique(healthRules.map(({ name }) => name.replace(/^[^.]+\.(\*\.)?/, ''))).join(', '), 2)}`,
    `Also\n${summaries(shapes)}`,
    'Run `fanfold describe NAME` for the fields and an example.',
  ]);
}

export function formatDetails({ kinds, traits, workloadKinds, healthRules, shapes }: Description): string {
  return paragraphs([
    ...kinds.flatMap(({ name, description, folder, schema, example }) => [
      wrap(`${name}: ${description}`),
      `It goes in ${folder}/.`,
      formatFields('Fields of spec', objectAt(schema, 'properties', 'spec') ?? {}),
      formatExample(example),
    ]),
    ...traits.flatMap((trait) => [
      wrap(`${trait.name}: ${trait.description}`),
      notesOn(trait)
        .map((note) => wrap(note))
        .join('\n'),
      formatFields('Properties', trait.schema) || 'It has no properties.',
      formatExample(trait.example),
    ]),
    ...workloadKinds.flatMap((kind) => [
      wrap(`${kind.name}: ${abilitiesOf(kind)}. ${kind.description ?? ''}`),
      definitionList(Object.entries(kind.paths)),
      kind.definedAt === undefined ? '' : `Defined at ${kind.definedAt}.`,
    ]),
    ...healthRules.flatMap(({ definition, replacedAt }) => [
      wrap(
        replacedAt === undefined
          ? 'Fanfold judges health by this definition. To change it, copy it into policies/.'
          : `Fanfold comes with this definition, but uses the one at ${replacedAt} in its place.`,
      ),
      definition.trimEnd().replace(/^/gm, '  '),
    ]),
    ...shapes.flatMap(({ name, description, schema }) => [
      wrap(`${name}: ${description}`),
      formatFields('Fields', schema),
    ]),
  ]);
}

export function notesOn({ appliesTo, single, conflictsWith, definedAt }: TraitDescription): string[] {
  return [
    `Applies to: ${appliesTo}${single ? ' It needs a target when a workload has several.' : ''}`,
    ...(conflictsWith.length > 0 ? [`Conflicts with: ${listSome(conflictsWith, Infinity)}.`] : []),
    ...(definedAt === undefined ? [] : [`Defined at: ${definedAt}`]),
  ];
}

function abilitiesOf({ runsPods, scalable, expands, paths }: WorkloadKindDescription): string {
  const abilities = [
    runsPods && 'runs pods',
    scalable && 'can be scaled',
    'imagePaths' in paths && 'names images',
    expands && 'expands into other objects',
  ];
  return abilities.filter(Boolean).join(', ') || 'has no parts that traits change';
}

function formatFields(title: string, schema: JsonObject): string {
  const lines = listFields(schema).flatMap(({ path, type, required, description }) => [
    `  ${path}  (${type}${required ? ', required' : ''})`,
    ...(description === '' ? [] : [`      ${wrap(description, 6)}`]),
  ]);
  return lines.length === 0 ? '' : [title, ...lines].join('\n');
}

function formatExample(example: string): string {
  return `Example\n${example.trimEnd().replace(/^/gm, '  ')}`;
}

/** Names in one column, and their wrapped text in the next. */
function definitionList(rows: readonly (readonly [string, string])[]): string {
  const indent = Math.max(0, ...rows.map(([name]) => name.length)) + 4;
  return columns(rows.map(([name, text]) => [`  ${name}`, wrap(text, indent)])).join('\n');
}

/** Breaks text that starts at column `indent`, and starts each further line there too. */
function wrap(text: string, indent = 0): string {
  return wrapAnsi(text.trim().replace(/\s+/g, ' '), WIDTH - indent).replaceAll('\n', `\n${' '.repeat(indent)}`);
}

function paragraphs(texts: readonly string[]): string {
  return printable(texts.filter((text) => text !== '').join('\n\n'));
}
