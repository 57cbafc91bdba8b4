import { type JsonList, type JsonObject, listAt, toText, updateIn } from '../../../core/json.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { defineTrait } from '../trait.js';
import { containerShape, entryName, hasContainer, RUNS_PODS, updateContainers, updateItems } from './shared/pods.js';
import { refuseSetAndUnset } from './shared/set-and-unset.js';
import { textShape } from './shared/text.js';

const schema = shape.object('', {
  set: shape.map('Variables by name. One that exists keeps its place; new ones go last.', textShape('The value.')),
  unset: shape.strings('Variables to remove.'),
  container: containerShape,
});
type Properties = TypeOf<typeof schema>;

export const env = defineTrait<Properties>({
  type: 'env',
  description: 'Sets and removes environment variables.',
  appliesTo: RUNS_PODS,
  schema,
  example: { properties: { set: { REGION: '${{ cluster.labels.region }}' }, unset: ['DEBUG'] } },
  suits: hasContainer,
  check: (_objects, properties) => refuseSetAndUnset(properties),
  apply: (object, properties, context) =>
    updateContainers(object, properties.container, context, (container) => withEnv(container, properties)),
});

function withEnv(container: JsonObject, { set = {}, unset = [] }: Properties): JsonObject {
  const before = listAt(container, 'env');
  const kept = before.filter((entry) => !unset.some((name) => name === entryName(entry)));
  let after = kept.length === before.length ? before : kept;
  for (const [name, value] of Object.entries(set)) after = withVariable(after, name, toText(value));
  if (after === before) return container;
  return updateIn(container, ['env'], () => (after.length === 0 ? undefined : after));
}

/** A name may be listed twice, and then the last one counts; so every entry of that name is set. */
function withVariable(entries: JsonList, name: string, value: string): JsonList {
  if (!entries.some((entry) => entryName(entry) === name)) return [...entries, { name, value }];
  return updateItems(entries, (entry) => (entry.name !== name || entry.value === value ? entry : { name, value }));
}
