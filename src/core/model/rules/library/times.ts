// Times and durations, read as Go reads them. The CEL library refuses some of those forms.
import { exactDuration } from '../../../duration.js';
import { callStandard } from '../standard.js';
import { required } from '../values.js';
import type { Library } from './basics.js';

export function timeOf(text: string): Date {
  const time = new Date(text);
  return required(Number.isNaN(time.getTime()) ? undefined : time, 'a time');
}

export function durationOf(text: string): unknown {
  const milliseconds = exactDuration(text.replace(/^[+-]/, ''));
  const sign = text.startsWith('-') ? '-' : '';
  return milliseconds === undefined
    ? undefined
    : callStandard('duration', false, [`${sign}${milliseconds.toFixed(6)}ms`]);
}

export const times: Library = {
  'timestamp(string)': (text: string) => callStandard('timestamp', false, [text.replace(/(\.\d{3})\d+/, '$1')]),
  'timestamp(timestamp)': (time: Date) => time,
  'int(timestamp)': (time: Date) => BigInt(Math.floor(time.getTime() / 1000)),
  'duration(string)': (text: string) => callStandard('duration', false, [text.replace(/^[+-]?0$/, '0s')]),
  'duration(duration)': (duration: unknown) => duration,
};
