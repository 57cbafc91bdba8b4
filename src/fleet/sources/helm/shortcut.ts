// Most runs of a chart need less than `stableOutput` does. A copy of the chart in which every use of chance or the clock
// fails proves in one run that there was none. And what Helm prints from crds/ depends only on which subcharts are on.
import { fromFirstSuccess, getOrCreate } from '../../../core/collections.js';
import { canonicalJson, filterFields, isObject, type Json, listAt, mapChildren, stringAt } from '../../../core/json.js';
import type { Answer } from '../../../system/programs/run.js';
import { isSameOutput, type OutputReader, type Printed } from '../output.js';
import { type Actions, CORRECTIONS, changedBy } from './adapt.js';
import type { Rewrites } from './calls.js';
import { type Chart, declaredDependencies, withSubcharts } from './chart.js';

/** The functions whose result may differ from run to run. Those for dates take the time of day for a bad argument. */
const UNSTEADY =
  `randAlpha randAlphaNum randAscii randNumeric randBytes randInt shuffle uuidv4 bcrypt htpasswd encryptAES
  genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey
  now ago date dateInZone date_in_zone htmlDate htmlDateInZone durationRound`.split(/\s+/);
const MARK = 'fanfold-unsteady';
const TRAPS: Rewrites = new Map(UNSTEADY.map((name) => [name, { head: `(fail "${MARK}")` }]));
const NAMED = new RegExp(`\\b(${UNSTEADY.join('|')})\\b`);
const IN_A_STRING = new RegExp(`.\\{\\{[^}]*${NAMED.source}`, 's');

type Run = (rewrites: Rewrites, withCrds: boolean) => Promise<Answer>;

export class Shortcut {
  /** By the switches that gave them. Null where the first run showed that the shortcut does not work. */
  private readonly crds = new Map<string, Promise<readonly Printed[] | null>>();

  constructor(
    private readonly chart: Chart,
    private readonly reader: OutputReader,
  ) {}

  /** What the chart gives, or null if it must be rendered the long way, which also reports any error. */
  async output(values: Json, actions: Actions, run: Run): Promise<readonly Printed[] | null> {
    if (mayEscapeTraps(values, actions)) return null;
    const rewrites = new Map([...CORRECTIONS, ...TRAPS]);
    let own: Answer | undefined;
    // The first run is made twice, with and without crds/. That also finds chance which no trap has caught.
    const lead = async (): Promise<readonly Printed[] | null> => {
      const [whole, bare] = await Promise.all([run(rewrites, true), run(rewrites, false)]);
      own = bare;
      if ('complaint' in whole) return whole.complaint.includes(MARK) ? null : Promise.reject(new Error('Helm failed'));
      const [all, templates] = [this.reader.split(whole.output), this.templatesIn(bare)];
      return templates && isSameOutput(all.slice(-templates.length), templates)
        ? all.slice(0, -templates.length)
        : null;
    };
    const crds = await fromFirstSuccess(this.crds, switchesIn(values, this.chart), lead).catch(() => null);
    const templates = crds && this.templatesIn(own ?? (await run(rewrites, false)));
    return templates && [...crds, ...templates];
  }

  /** If a chart has only hooks, Helm trims the end of its last CRD. */
  private templatesIn(answer: Answer): readonly Printed[] | null {
    return 'output' in answer && answer.output.startsWith('---') ? this.reader.split(answer.output) : null;
  }
}

/** Text that goes through `tpl` has no traps. A template may also put braces around a value, and so make a call of it. */
function mayEscapeTraps(values: Json, { inTemplates, inData }: Actions): boolean {
  const withBraces = inTemplates.filter((action) => action.includes('{{', 2));
  if (changedBy(inData, TRAPS).length > 0 || withBraces.some((action) => IN_A_STRING.test(action))) return true;
  return withBraces.length > 0 && NAMED.test(canonicalJson(values).replace(/\\./g, ' '));
}

const switchNames = new WeakMap<Chart, ReadonlySet<string | undefined>>();

/** Equal for values that turn the same subcharts on: it holds all values that a condition or a tag can name. */
export function switchesIn(values: Json, chart: Chart): string {
  const names = getOrCreate(switchNames, chart, () => {
    const charts = withSubcharts(chart);
    const words = charts
      .flatMap((each) => listAt(declaredDependencies(each).value, 'dependencies'))
      .flatMap((entry) => [
        ...['name', 'alias', 'condition'].flatMap((field) => stringAt(entry, field)?.split(/[.,]/) ?? []),
        ...listAt(entry, 'tags').map((tag) => stringAt(tag)),
      ]);
    // A subchart that is not declared can still have conditions of its own, among the values under its name.
    const above = ['tags', 'global', ...charts.slice(1).map(({ name }) => name)];
    return new Set(words.length > 0 ? [...above, ...words.flatMap((word) => [word, word?.trim()])] : []);
  });
  const named = (value: Json): Json =>
    isObject(value)
      ? mapChildren(
          filterFields(value, (key) => names.has(key)),
          named,
        )
      : value;
  return canonicalJson(named(values));
}
