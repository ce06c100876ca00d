import { TIME_PARTS, utcDate } from './expression';
import { timestampOf, timeValue, Untranslatable, type Value } from './relation';

const CALENDAR = ['year', 'month', 'date', 'hours', 'minutes', 'seconds', 'milliseconds'];
const LENGTHS: Record<string, number> = { hours: 3_600_000, minutes: 60_000, seconds: 1000, milliseconds: 1 };

/** Vega's year for units that name none: a leap year that starts on a Sunday. */
const ANY_YEAR = '2012';

/** The start and end of a time's unit, in UTC, as vega-time floors it. `units` go from large to small. */
export function timeUnitOf(value: Value, units: string[], step: number): [Value, Value] {
  const last = units.at(-1) ?? '';
  if (units.some((unit) => !(unit in TIME_PARTS))) throw new Untranslatable(`the time unit ${units.join('')}`);
  const time = timestampOf(value);
  const interval = /^da/.test(last) ? 'day' : last;
  const truncated = interval === 'day' ? `(${time})::DATE` : `date_trunc('${interval}', ${time})`;
  const key = step === 1 && units.every((unit, i) => unit === CALENDAR[i]) ? truncated : fromParts(time, units, step);
  return [
    { ...timeValue(`${key}::TIMESTAMP`), key },
    { ...timeValue(`(${key}::TIMESTAMP + INTERVAL ${step} ${interval})`), key },
  ];
}

function fromParts(time: string, units: string[], step: number): string {
  const has = (unit: string): boolean => units.includes(unit);
  const stepped = (unit: string, sql: string, first = 0): string =>
    unit === units.at(-1) && step > 1 ? `(${first} + ${step} * floor((${sql} - ${first}) / ${step})::BIGINT)` : sql;
  const raw = (unit: string): string => (TIME_PARTS[unit] as string).replaceAll('#', () => time);
  const part = (unit: string, first = 0): string | undefined =>
    has(unit) ? stepped(unit, raw(unit), first) : undefined;

  const year = part('year') ?? ANY_YEAR;
  const month = part('month') ?? (has('quarter') ? `(3 * ${part('quarter')})` : undefined);
  // The day of January, which can be 0 or less, that starts a week counted from the year's first Sunday.
  const sunday = (week: string): string => `(${week} * 7 - (dayofweek(make_date(${year}, 1, 1)) + 6) % 7)`;
  let day = part('date', 1) ?? part('dayofyear', 1);
  if (has('day')) day = stepped('day', `(${sunday(has('week') ? raw('week') : '1')} + ${raw('day')})`, 1);
  else if (has('week')) day = sunday(part('week', 1) as string);

  const clock = Object.entries(LENGTHS).flatMap(([unit, length]) => (has(unit) ? `${part(unit)} * ${length}` : []));
  return utcDate([year, month, day, '0', '0', '0', clock.join(' + ') || undefined]);
}
