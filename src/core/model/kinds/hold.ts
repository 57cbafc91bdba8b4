import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import type { Kind } from './kind.js';

export const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'] as const;

const window = shape.object(
  'A time of the week during which changes may go out.',
  {
    days: shape.list('The days on which it starts. Default: every day.', shape.enum('A day.', DAYS), { minItems: 1 }),
    from: shape.string('When it starts, such as "02:00".'),
    to: shape.string('When it ends. A time before from is on the next day.'),
    timeZone: shape.string('Such as Europe/Berlin. It may be an expression over cluster. Default: UTC.'),
  },
  ['from', 'to'],
);

const spec = shape.object(
  'What is held, and when.',
  {
    workloads: selectorShape('The workloads that it holds. Default: all.'),
    clusters: selectorShape('The clusters on which it holds them. Default: all.'),
    reason: shape.string('Why. It is shown to everyone whose change has to wait.', { minLength: 1 }),
    from: shape.string('When it comes into force, such as "2026-12-20T00:00:00Z". Default: it is in force now.'),
    until: shape.string('When it ends. Default: when it is deleted.'),
    except: shape.list('Weekly windows in which it is not in force.', window),
  },
  ['reason'],
);

export type WindowSpec = TypeOf<typeof window>;
export type HoldSpec = TypeOf<typeof spec>;

export const holdKind: Kind = {
  kind: 'Hold',
  description: "Keeps clusters' files as they are: a freeze, a weekly maintenance window, or a pin.",
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: Hold
metadata: {name: year-end}
spec:
  clusters: {matchLabels: {env: prod}}
  reason: Year-end freeze
  from: "2026-12-20T00:00:00Z"
  until: "2027-01-04T00:00:00Z"
  except: [{days: [Tue, Wed], from: "02:00", to: "04:00", timeZone: Europe/Berlin}]
`,
};
