import { unique } from '../../../../core/collections.js';
import { compact, type Json, own } from '../../../../core/json.js';
import { isLabelValue } from '../../../../core/kube/labels.js';
import { parseVersion } from '../../../../core/kube/version.js';

export interface Column {
  /** Where its cells go in an entry. */
  readonly path: readonly string[];
  /** `undefined` for an invalid cell; `rule` is then the remedy. */
  readonly read: (cell: string) => Json | undefined;
  readonly rule: string;
}

const FLAGS = { true: true, yes: true, y: true, 1: true, x: true, false: false, no: false, n: false, 0: false };

const text = (...path: string[]): Column => ({ path, read: (cell) => cell, rule: '' });
const list = (field: string): Column => ({ path: ['spec', field], read: wordsOf, rule: '' });
const version: Column = {
  path: ['spec', 'kubernetesVersion'],
  read: readVersion,
  rule: 'Write a version such as v1.30. Without the "v", a spreadsheet turns 1.30 into 1.3.',
};

/** By title, in lower case and without spaces or punctuation. */
const COLUMNS: Readonly<Record<string, Column>> = {
  name: text('name'),
  clustername: text('name'),
  cluster: text('name'),
  context: text('spec', 'context'),
  clusterset: text('spec', 'clusterSet'),
  kubernetesversion: version,
  k8sversion: version,
  version,
  capabilities: list('capabilities'),
  apis: list('apis'),
  taints: { path: ['spec', 'taints'], read: readTaints, rule: 'Write key=value:NoSchedule, or key:NoExecute.' },
  unschedulable: {
    path: ['spec', 'unschedulable'],
    read: (cell) => own(FLAGS, cell.toLowerCase()),
    rule: 'Write true or false.',
  },
};

export function columnOf(title: string): Column {
  const [, prefix, key = ''] = /^(labels|properties)\.(.+)$/i.exec(title) ?? [];
  if (prefix?.toLowerCase() === 'properties') return text('spec', 'properties', key);
  if (prefix) return label(key);
  const plain = title.toLowerCase();
  return own(COLUMNS, plain.replace(/[\s_-]/g, '')) ?? label(plain.replace(/\s+/g, '-'));
}

function label(key: string): Column {
  return {
    path: ['labels', key],
    read: (cell) => (isLabelValue(cell) ? cell : undefined),
    rule: `A label's value has at most 63 letters, digits, "-", "_" and ".". Title the column "properties.${key}" to keep free text, or "#${key}" to leave it out.`,
  };
}

function wordsOf(cell: string): string[] {
  return unique(cell.split(/[\s,;|]+/).filter(Boolean));
}

/** Refuses a one-digit minor version: a spreadsheet has probably turned 1.30 into 1.3. */
function readVersion(cell: string): string | undefined {
  const found = parseVersion(cell.toLowerCase().replace(/^(\d),(\d+)$/, '$1.$2'));
  return found?.major === 1 && found.minor >= 10 && found.minor < 100 ? `1.${found.minor}` : undefined;
}

function readTaints(cell: string): Json | undefined {
  const taints = wordsOf(cell).map((word) => /^([^=:]+)(?:=([^:]+))?:(NoSchedule|NoExecute)$/.exec(word));
  if (taints.includes(null)) return undefined;
  return taints.map((match) => compact({ key: match?.[1], value: match?.[2], effect: match?.[3] }));
}
