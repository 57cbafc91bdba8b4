import { type JsonObject, setIn } from '../../../core/json.js';
import { parseQuantity } from '../../../core/kube/quantity.js';
import { type Shape, shape, type TypeOf } from '../../../core/shape.js';
import { defineTrait, type Refusal } from '../trait.js';
import { containerShape, hasContainer, RUNS_PODS, updateContainers } from './shared/pods.js';

const amount: Shape<string | number | null> = {
  type: ['string', 'number', 'null'],
  description: 'A quantity, such as 500m or 1Gi; null removes the entry.',
};

const schema = shape.object('', {
  requests: shape.map('What each container is guaranteed, by resource. The others stay.', amount),
  limits: shape.map('What each container may use at most, by resource. The others stay.', amount),
  container: containerShape,
});
type Properties = TypeOf<typeof schema>;

export const resources = defineTrait<Properties>({
  type: 'resources',
  description: "Sets containers' requests and limits.",
  appliesTo: RUNS_PODS,
  schema,
  example: { properties: { requests: { cpu: '250m', memory: '256Mi' }, limits: { memory: '512Mi' } } },
  suits: hasContainer,
  check: (_objects, properties) => refuseAmounts(properties),
  apply: (object, properties, context) =>
    updateContainers(object, properties.container, context, (container) =>
      amountsOf(properties).reduce<JsonObject>(
        (changed, { path, value }) => setIn(changed, ['resources', ...path], value ?? undefined),
        container,
      ),
    ),
});

function amountsOf(properties: Properties): { path: [string, string]; value: TypeOf<typeof amount> }[] {
  return (['requests', 'limits'] as const).flatMap((field) =>
    Object.entries(properties[field] ?? {}).map(([name, value]) => ({ path: [field, name], value })),
  );
}

function refuseAmounts(properties: Properties): Refusal | undefined {
  const bad = amountsOf(properties).find(({ value }) => value !== null && (parseQuantity(value)?.digits ?? -1n) < 0n);
  return (
    bad && {
      refused: `${bad.path.join('.')} is not a quantity of zero or more`,
      remedy: 'Write a number with an optional suffix, such as 500m, 2 or 1Gi.',
      path: bad.path,
    }
  );
}
