// A CronJob's schedule and time zone, as Kubernetes reads them.
import { allOf, text } from './forms.js';

const FIELDS: readonly (readonly [least: number, most: number, names?: string])[] = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, 'jan feb mar apr may jun jul aug sep oct nov dec'],
  [0, 6, 'sun mon tue wed thu fri sat'],
];

function isField(field: string, [least, most, names = '']: (typeof FIELDS)[number]): boolean {
  const numberOf = (word: string): number => {
    const index = word === '' ? -1 : names.split(' ').indexOf(word.toLowerCase());
    return index >= 0 ? least + index : /^\+?\d+$/.test(word) ? Number(word) : NaN;
  };
  return field.split(',').every((part) => {
    if (part === '') return true;
    const [, first, last, step = '1'] = /^([^/-]+)(?:-([^/-]+))?(?:\/\+?(\d+))?$/.exec(part) ?? [];
    if (first === undefined || Number(step) === 0) return false;
    if (first === '*' || first === '?') return true;
    const [from, to] = [numberOf(first), numberOf(last ?? first)];
    return least <= from && from <= to && to <= most;
  });
}

const NAMED =
  /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every [+-]?(0|((\d+\.?\d*|\.\d+)([nuµμm]?s|m|h))+))$/;

const NAMES_ZONE = {
  says: 'is not allowed to name a time zone',
  remedy: 'Move the zone to spec.timeZone.',
  mayStay: true,
};

export const schedule = allOf(
  (value) => typeof value === 'string' && value.includes('TZ') && NAMES_ZONE,
  text(
    'a cron schedule',
    'Give the minute, hour, day, month and weekday (0 to 6), as in "30 2 * * 1-5".',
    (written) => {
      const value = written.replace(/^(CRON_)?TZ=\S+ +/, '');
      const fields = value.trim().split(/\s+/);
      return (
        NAMED.test(value) ||
        (fields.length === 5 && FIELDS.every((bounds, index) => isField(fields[index] ?? '', bounds)))
      );
    },
  ),
);

/** Zones that the oldest Node that we run on does not know. */
const NEWER_ZONES = ['America/Coyhaique', 'Factory'];

export const timeZone = text('a known time zone', 'Write it like Europe/Berlin or Etc/UTC.', (name) => {
  // Node takes any case, offsets, and abbreviations such as PST too.
  if (
    !/^(US|[A-Z][a-z]+)(\/[A-Z][\w+-]*)+$|^(UTC|UCT|GMT([+-]?0)?|[CEMW]ET|[EHM]ST|[A-Z]{3}\d[A-Z]{3}|GB(-Eire)?|NZ(-CHAT)?|PRC|RO[CK]|W-SU|[A-Z][a-z]{3,})$/.test(
      name,
    )
  )
    return false;
  try {
    return NEWER_ZONES.includes(name) || Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
});
