import { uniq } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { firstOf } from '../../protocol/counted';
import type { Source, Time } from '../format';

export const IN_UTC = 'Times are in UTC.';

export class ZoneNeeded extends Error {}

/** Checks that the sources' times can be compared, and says how they are. Zones are never guessed. */
export async function reconcileClocks(db: Runner, sources: Source[]): Promise<string> {
  for (const zone of new Set(sources.flatMap(({ table }) => table.input.timezone ?? []))) await checkZone(db, zone);

  const having = (test: (time: Time, zone: string | undefined) => boolean): string[] =>
    uniq(
      sources
        .filter(({ times = {}, table }) =>
          Object.values<Time>(times).some((time) => !time.elapsed && test(time, table.input.timezone)),
        )
        .map(({ table }) => table.input.path),
    );
  const unknown = having(({ local }, zone) => local === true && !zone);
  const known = having(({ local }, zone) => local === false || (local === true && !!zone));
  if (unknown.length + known.length === 0 && !hasCalendar(sources)) return 'Times count from the start of the trace.';
  if (unknown.length === 0) return IN_UTC;
  if (known.length === 0) return 'No file names its time zone, so all are taken to share one clock.';
  throw zoneNeeded(unknown, known);
}

/** False if any times count from the start of the trace. */
export function hasCalendar(sources: Source[]): boolean {
  return !sources.some(({ times = {} }) => Object.values<Time>(times).some(({ elapsed }) => elapsed));
}

/** Takes the files whose times name no zone, and those whose times do. */
export function zoneNeeded(unknown: string[], known: string[]): Error {
  const named = (paths: string[]): string => (paths.length > 2 ? firstOf(paths, 3) : paths.join(' and '));
  return new ZoneNeeded(
    `The times in ${named(unknown)} name no time zone, while those in ${named(known)} do. ` +
      'Say which zone they are in with the option timezone, as in "timezone: America/Chicago" ' +
      '(on the command line, --set timezone=America/Chicago).',
  );
}

async function checkZone(db: Runner, zone: string): Promise<void> {
  if (zone === 'UTC') return;
  // Abbreviations are refused: CST is Chicago, Shanghai or Havana, and says nothing of summer time.
  const isName = zone.includes('/') || /^(UTC|GMT)$/i.test(zone);
  const found =
    isName && (await db.rows(`FROM pg_timezone_names() WHERE lower(name) = lower(${literal(zone)})`)).length > 0;
  if (!found)
    throw new Error(`"${zone}" is not a time zone. Use a name such as UTC, Europe/Amsterdam or America/Chicago.`);
}

/** The time in UTC where the zone is known, and otherwise as written. */
export function inModelClock(time: Time | undefined, { table }: Pick<Source, 'table'>): string {
  const zone = table.input.timezone;
  if (!time) return 'NULL::TIMESTAMP';
  if (!time.local || !zone || /^UTC$/i.test(zone)) return time.sql;
  return `make_timestamp(epoch_us(timezone(${literal(zone)}, ${time.sql})))`;
}
