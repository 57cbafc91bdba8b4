import { unique } from '../../../core/collections.js';
import { compact, setIn } from '../../../core/json.js';
import { ADDRESSES_ANNOTATION, MOST_ADDRESSES, parseAddress } from '../../../core/kube/addresses.js';
import { annotate } from '../../../core/kube/marks.js';
import { groupKindOf } from '../../../core/kube/object.js';
import { multiclusterApiVersion } from '../../../core/kube/schemas/multicluster.js';
import { type Shape, shape } from '../../../core/shape.js';
import { defineTrait, type Refusal } from '../trait.js';
import { emittedFor, followIdentity } from './shared/owners.js';

type Addresses = string | readonly string[];

const addressesShape: Shape<Addresses> = {
  ...shape.strings(
    'The IP address, or a list of them, at which other clusters reach the Service in this one. With them, importers also get a Service that carries traffic.',
    { maxItems: MOST_ADDRESSES },
  ),
  type: ['string', 'array'],
};

export const exportService = defineTrait({
  type: 'export',
  description: 'Adds a ServiceExport, which offers the Service to the other clusters of its set.',
  appliesTo: 'Services.',
  schema: shape.object('', {
    addresses: addressesShape,
    labels: shape.stringMap('Labels for the ServiceImport.'),
    annotations: shape.stringMap('Annotations for the ServiceImport.'),
  }),
  example: { target: { name: 'web' }, properties: { labels: { tier: 'front' } } },
  suits: (object) => groupKindOf(object) === 'Service',
  apply(service, { addresses, labels, annotations }, { catalogue }) {
    const joined = addresses === undefined ? undefined : joinAddresses(addresses);
    if (typeof joined === 'object') return joined;
    const spec = compact({ exportedLabels: labels, exportedAnnotations: annotations });
    const whole = emittedFor(service, multiclusterApiVersion(catalogue.apis), 'ServiceExport', spec);
    // Older ServiceExport CRDs have no spec, so an empty one is left out.
    const bare = Object.keys(spec).length > 0 ? whole : setIn(whole, ['spec'], undefined);
    const object = annotate(bare, ADDRESSES_ANNOTATION, joined);
    return { object: service, emit: [{ object, follow: followIdentity }] };
  },
});

function joinAddresses(addresses: Addresses): string | Refusal {
  const isSingle = typeof addresses === 'string';
  const ips: string[] = [];
  for (const [index, text] of (isSingle ? [addresses] : addresses).entries()) {
    const address = parseAddress(text);
    if ('problem' in address) {
      return { refused: address.problem, remedy: address.remedy, path: ['addresses', ...(isSingle ? [] : [index])] };
    }
    ips.push(address.ip);
  }
  return unique(ips).join();
}
