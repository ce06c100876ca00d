/* A trace with no calendar counts from 1970-01-01. These show its times, in milliseconds, as the time since its start. */

const DAY = 86_400_000;

/** Ten years. A time further from the start is a real date that a query has put beside the trace's. */
export const LONGEST_ELAPSED = 3652 * DAY;

export function isElapsed(milliseconds: number): boolean {
  return Math.abs(milliseconds) < LONGEST_ELAPSED;
}

/** To the second, as in `2d 03:04:05`. */
export function elapsedText(milliseconds: number): string {
  const length = Math.abs(milliseconds);
  const days = length >= DAY ? `${Math.floor(length / DAY)}d ` : '';
  return `${milliseconds < 0 ? '-' : ''}${days}${new Date(length).toISOString().slice(11, 19)}`;
}

/** A time as it is stored, to the second, or if `elapsed`, as the time since the start. */
export function timeText(milliseconds: number, elapsed: boolean): string {
  return elapsed && isElapsed(milliseconds)
    ? elapsedText(milliseconds)
    : new Date(milliseconds).toISOString().slice(0, 19).replace('T', ' ');
}

export function rangeText(range: [number, number], elapsed: boolean): string {
  return range.map((time) => timeText(time, elapsed)).join(' to ');
}

/** For an axis, with only the parts that are not zero, as in `2d 30m`. */
export function elapsedTick(milliseconds: number): string {
  const length = Math.round(Math.abs(milliseconds));
  const parts = Object.entries({
    d: Math.floor(length / DAY),
    h: Math.floor(length / 3_600_000) % 24,
    m: Math.floor(length / 60_000) % 60,
    s: (length % 60_000) / 1000,
  }).flatMap(([unit, count]) => (count > 0 ? `${count}${unit}` : []));
  return (milliseconds < 0 ? '-' : '') + (parts.join(' ') || '0s');
}

const CLOCK = /^(-?)(?:(\d{1,4})d)? ?(?:(\d{1,5}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?)?$/;
const UNITS = /^(-?)(?:(\d{1,4})d)? ?(?:(\d{1,5})h)? ?(?:(\d{1,7})m)? ?(?:(\d{1,9}(?:\.\d{1,6})?)s)?$/;

/** Reads either way of writing an elapsed time. Microseconds stay, as a fraction. */
export function parseElapsed(text: string): number | undefined {
  const match = CLOCK.exec(text.trim()) ?? UNITS.exec(text.trim());
  if (!match || !/\d/.test(text)) return undefined;
  const [, sign, days = 0, hours = 0, minutes = 0, seconds = 0] = match;
  return (sign ? -1000 : 1000) * (((+days * 24 + +hours) * 60 + +minutes) * 60 + +seconds);
}
