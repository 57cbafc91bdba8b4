import { gzipSync } from 'node:zlib';
import { getOrCreate, unique } from '../../../core/collections.js';
import { type Json, mapStrings } from '../../../core/json.js';
import type { FileContents } from '../folder.js';
import { SERVED_FROM_HERE } from './apis.js';
import { actionsIn, type Rewrite, type Rewrites, rewriteCalls } from './calls.js';
import { type Chart, documentOf, withSubcharts } from './chart.js';

// Helm has no flag to sort a map's keys, to set its clock, or to forget an API. So it is given a changed copy of the chart.

/** What every run gets. Go gives a map's keys and values in a random order, so any is right, and they are sorted. */
export const CORRECTIONS: Rewrites = new Map<string, Rewrite>([
  ['APIVersions', { chain: onlyServed }],
  ['keys', { tail: ' | sortAlpha ', unlessInto: 'sortAlpha' }],
  [
    'values',
    {
      head: 'set ($fanfold := dict) "map"',
      tail: ' | include "fanfold.values" | default $fanfold.list ',
      unlessInto: 'sortAlpha',
    },
  ],
]);

/**
 * Helm's list of APIs starts with all that were ever compiled into it, and goes on with those that it is told of.
 * `slice` cuts off the former, and keeps the list's type with its method `Has`.
 */
function onlyServed(chain: string): string {
  const [, list, has = ''] =
    /^(.*\.APIVersions)(\.Has)$/.exec(chain) ?? /^(.*\.Capabilities\.APIVersions)$/.exec(chain) ?? [];
  return list ? `(slice ${list} (include "fanfold.served" ${list} | int))${has}` : chain;
}

const HELPERS = `
{{- define "fanfold.values" }}{{ $list := list }}
  {{- range .map }}{{ $list = append $list . }}{{ end }}{{ $_ := set . "list" $list }}
{{- end }}
{{- define "fanfold.served" }}
  {{- range $index, $api := . }}{{ if eq $api "${SERVED_FROM_HERE}" }}{{ add1 $index }}{{ end }}{{ end }}
{{- end }}
`;

/** A chart's template actions. */
export interface Actions {
  readonly inTemplates: readonly string[];
  /** Those in values and other files, which run only if the chart passes them to `tpl`. */
  readonly inData: readonly string[];
}

const known = new WeakMap<Chart, Actions>();

export function actionsOf(chart: Chart, values: Json): Actions {
  const { inTemplates, inData } = getOrCreate(known, chart, () => {
    const charts = withSubcharts(chart);
    const inFiles = (pattern: RegExp): string[] =>
      charts.flatMap(({ files }) =>
        [...files].flatMap(([file, bytes]) =>
          pattern.test(file) && bytes.includes('{{') ? actionsIn(bytes.toString()) : [],
        ),
      );
    const defaults = charts.filter(({ files }) => files.get('values.yaml')?.includes('{{'));
    return {
      inTemplates: unique(inFiles(/^templates\//)),
      inData: [
        ...inFiles(/^(?!templates\/|charts\/|crds\/|values\.yaml$|README)/),
        ...defaults.flatMap((each) => actionsInValues(documentOf(each, 'values.yaml').value)),
      ],
    };
  });
  const usesTpl = inTemplates.some((action) => /\btpl\b/.test(action));
  return { inTemplates, inData: usesTpl ? unique([...inData, ...actionsInValues(values)]) : [] };
}

function actionsInValues(values: Json): string[] {
  const found: string[] = [];
  mapStrings(values, (text) => found.push(...actionsIn(text)));
  return found;
}

export function asksForApis({ inTemplates, inData }: Actions): boolean {
  return [inTemplates, inData].some((actions) => actions.some((action) => action.includes('APIVersions')));
}

export function changedBy(actions: readonly string[], rewrites: Rewrites): string[] {
  return actions.filter((action) => rewriteCalls(action, rewrites) !== action);
}

/** The chart with its calls rewritten; the same chart if it has none of them. */
export async function adapted(chart: Chart, { inTemplates, inData }: Actions, rewrites: Rewrites): Promise<Chart> {
  if (changedBy([...inTemplates, ...inData], rewrites).length === 0) return chart;
  // Data may be a template for some other program, so it is rewritten only on its way into `tpl`.
  const withTpl = new Map<string, Rewrite>([...rewrites, ['tpl', { first: 'include "fanfold.rewrite"' }]]);
  const calls = changedBy(inData, rewrites).length > 0 ? withTpl : rewrites;
  const replacements = changedBy(inData, calls).map(
    (action) => ` | replace ${JSON.stringify(action)} ${JSON.stringify(rewriteCalls(action, calls))}`,
  );
  const helpers = `{{- define "fanfold.rewrite" }}{{ .${replacements.join('')} }}{{ end }}${HELPERS}`;
  const more = new Map([['templates/_fanfold.tpl', Buffer.from(helpers)]]);
  return rewritten(chart, (text) => rewriteCalls(text, calls), more);
}

/** The chart with empty templates, so that Helm prints only what is in crds/. */
export function withoutTemplates(chart: Chart): Promise<Chart> {
  return rewritten(chart, () => '');
}

async function rewritten(
  chart: Chart,
  change: (template: string) => string,
  more: FileContents = new Map(),
): Promise<Chart> {
  const changes = new Map(more);
  for (const [file, bytes] of chart.files) {
    const text = file.startsWith('templates/') ? bytes.toString() : '';
    const next = change(text);
    if (next !== text) changes.set(file, Buffer.from(next));
  }
  const subcharts = await Promise.all(chart.subcharts.map((each) => rewritten(each, change)));
  const inside = subcharts.slice(0, subcharts.length - chart.added.length);
  for (const { path, files, archive } of inside.filter((each) => !chart.subcharts.includes(each))) {
    const place = path.slice(chart.path.length + 1);
    if (archive) changes.set(place, archive);
    else for (const [file, bytes] of files) changes.set(`${place}/${file}`, bytes);
  }
  if (changes.size === 0 && subcharts.every((each) => chart.subcharts.includes(each))) return chart;
  const files = new Map([...chart.files, ...changes]);
  const archive = chart.archive && (await pack(files));
  return { ...chart, files, archive, subcharts, added: subcharts.slice(inside.length) };
}

/** A packaged chart stays one, since Helm would apply `.helmignore` to a folder. */
async function pack(files: FileContents): Promise<Buffer> {
  const { Header, Pax } = await import('tar');
  const entries = [...files].flatMap(([file, bytes]) => {
    const [path, header] = [`chart/${file}`, Buffer.alloc(512)];
    const isTooLong = new Header({ path, size: bytes.length, type: 'File', mode: 0o644 }).encode(header);
    return [...(isTooLong ? [new Pax({ path }).encode()] : []), header, bytes, Buffer.alloc(-bytes.length & 511)];
  });
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(1024)]), { level: 1 });
}
