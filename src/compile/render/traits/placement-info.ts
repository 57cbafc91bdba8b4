import { compact, listAt, objectAt, stringAt } from '../../../core/json.js';
import { shape } from '../../../core/shape.js';
import { isNamespaced } from '../../namespaces.js';
import { defineTrait } from '../trait.js';
import { runsPods } from './shared/pods.js';

const LONGEST_KEY = 253;

export const placementInfo = defineTrait({
  type: 'placementInfo',
  description:
    'Adds a ConfigMap that tells the workload where it runs. Its keys are "name", "capabilities" (joined by commas) and "labels.<key>", with "_" for a "/" in the key.',
  appliesTo: 'The workload, once: the ConfigMap goes in the namespace of its pods.',
  schema: shape.object('', {
    name: shape.string("The ConfigMap's name. Default: <workload>-placement.", { minLength: 1 }),
  }),
  example: { properties: { name: 'placement' } },
  once: true,
  seesAsWorkload: true,
  reads: [
    ['cluster', 'name'],
    ['cluster', 'labels'],
    ['cluster', 'capabilities'],
    ['workload', 'name'],
  ],
  suits: (object, properties, context) =>
    runsPods(object, properties, context) ||
    (isNamespaced(object, context) && !context.targets.some((each) => runsPods(each, properties, context))),
  apply(object, properties, { scope }) {
    const capabilities = listAt(scope, 'cluster', 'capabilities').filter((each) => typeof each === 'string');
    const data = new Map([
      ['name', stringAt(scope, 'cluster', 'name')],
      ['capabilities', capabilities.sort().join(',')],
    ]);
    for (const label of Object.keys(objectAt(scope, 'cluster', 'labels') ?? {}).sort()) {
      const key = `labels.${label.replace('/', '_')}`;
      if (data.has(key) || key.length > LONGEST_KEY) {
        return {
          refused: `the cluster's label ${label} has no ConfigMap key of its own`,
          remedy: 'Rename or shorten the label.',
        };
      }
      data.set(key, stringAt(scope, 'cluster', 'labels', label));
    }
    const name = properties.name ?? `${stringAt(scope, 'workload', 'name')}-placement`;
    const metadata = { ...compact({ namespace: object.metadata.namespace }), name };
    return {
      object,
      emit: [{ object: { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: Object.fromEntries(data) } }],
    };
  },
});
