const TIME = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/;

/** Milliseconds for a time such as `2026-01-01T00:00:00Z`. The zone is required, so that all machines agree. */
export function parseTime(text: string): number | undefined {
  const day = TIME.exec(text)?.[1];
  const time = Date.parse(text);
  // A zone offset can push the time past the year 9999, which a report cannot hold.
  if (day === undefined || Number.isNaN(time) || !TIME.test(formatTime(time))) return undefined;
  // Date.parse takes 30 February for a day in March.
  return new Date(day).toISOString().startsWith(day) ? time : undefined;
}

/** To the second, in UTC. */
export function formatTime(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** RFC 3339: with seconds and a zone. */
export const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
