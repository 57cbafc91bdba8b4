import { describe, expect, it } from 'vitest';
import { isInForce, nextLift } from '../../../../src/deliver/rollouts/calendar.js';

const hold = (window, more = {}) => ({ except: [{ timeZone: 'Europe/Berlin', ...window }], ...more });
const night = hold({ days: ['Sun'], from: '02:00', to: '04:00' });
const overMidnight = hold({ days: ['Sun'], from: '22:00', to: '01:00' });

describe('a weekly window', () => {
  it.each([
    ['in winter', night, '2026-01-04T01:00Z', '2026-01-04T03:00Z'],
    ['in summer', night, '2026-07-05T00:00Z', '2026-07-05T02:00Z'],
    ['on the night that loses an hour', night, '2026-03-29T01:00Z', '2026-03-29T02:00Z'],
    ['on the night that gains one', night, '2026-10-25T00:00Z', '2026-10-25T03:00Z'],
    ['over midnight, into the next week', overMidnight, '2026-01-04T21:00Z', '2026-01-05T00:00Z'],
    ['for a whole day', hold({ days: ['Sun'], from: '00:00', to: '24:00' }), '2026-01-03T23:00Z', '2026-01-04T23:00Z'],
    [
      'across the date line',
      hold({ days: ['Mon'], from: '09:00', to: '10:00', timeZone: 'Pacific/Auckland' }),
      '2026-01-04T20:00Z',
      '2026-01-04T21:00Z',
    ],
  ])('is open %s', (_name, terms, from, to) => {
    const [start, end] = [Date.parse(from), Date.parse(to)];
    expect([start - 1, start, end - 1, end].map((time) => isInForce(terms, time))).toEqual([true, false, false, true]);
    expect(nextLift(terms, start - 86_400_000)).toBe(start);
  });

  it('is skipped when its whole hour does not exist', () => {
    const short = hold({ days: ['Sun'], from: '02:00', to: '02:30' });
    expect(nextLift(short, Date.parse('2026-03-28T12:00Z'))).toBe(Date.parse('2026-04-05T00:00Z'));
  });

  it('comes after the end of its Hold, and a pin never lets go', () => {
    const until = '2026-01-02T00:00:00Z';
    expect([nextLift({ ...night, until }, Date.parse('2026-01-01T00:00Z')), nextLift({}, 0)]).toEqual([
      Date.parse(until),
      undefined,
    ]);
  });
});
