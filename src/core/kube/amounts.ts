import { getIn, type Json } from '../json.js';
import { amountOf } from './quantity.js';

export const RESOURCES = ['cpu', 'memory'] as const;
export type Resource = (typeof RESOURCES)[number];

/** In thousandths of a core and in bytes: whole numbers, as the scheduler counts them. */
export type Amounts = Readonly<Record<Resource, number>>;

export const RESOURCE_NAMES: Readonly<Record<Resource, string>> = { cpu: 'CPU', memory: 'memory' };

export function byResource<T>(make: (resource: Resource) => T): Record<Resource, T> {
  return { cpu: make('cpu'), memory: make('memory') };
}

/** One entry of a map such as `requests`. NaN if it is there, and is not a quantity. */
export function amountIn(map: Json | undefined, resource: Resource): number | undefined {
  const written = getIn(map, [resource]) ?? undefined;
  if (written === undefined) return undefined;
  // The allowance keeps a binary fraction such as 0.07 from being rounded up.
  return Math.max(0, Math.ceil((amountOf(written) ?? Number.NaN) * (resource === 'cpu' ? 1000 : 1) - 1e-6));
}

/** In cores or bytes, as JSON and CSV give it. */
export function inUnits<T extends Partial<Amounts>>({ cpu, memory }: T): Pick<T, Resource> {
  return { cpu: cpu && cpu / 1000, memory };
}

/** For people: `250m`, `1.5`, `512Mi` or `1.25Gi`. Memory is rounded to two decimals. */
export function formatAmount(resource: Resource, amount: number): string {
  if (amount === 0) return '0';
  if (resource === 'cpu') return amount < 1000 ? `${amount}m` : `${amount / 1000}`;
  const power = Math.min(5, Math.floor(Math.log2(amount) / 10));
  return `${Number((amount / 1024 ** power).toFixed(2))}${['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi'][power]}`;
}

/** `1.5 CPU and 2Gi memory`. */
export function describeAmounts(amounts: Partial<Amounts>): string {
  return RESOURCES.flatMap((resource) => {
    const amount = amounts[resource];
    return amount === undefined ? [] : `${formatAmount(resource, amount)} ${RESOURCE_NAMES[resource]}`;
  }).join(' and ');
}
