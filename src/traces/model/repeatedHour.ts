import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { JobSource, SampleSource, Source, Time } from '../format';
import { inModelClock } from './clocks';

/*
 * When clocks go back, an hour of local times names two instants each. DuckDB takes the later one. What follows moves
 * a time to the earlier one where the rest of the record, or the order of the rows, shows that it was meant.
 */

/** The second pass through local times that repeat, in epoch seconds. It is as long as the step back. */
interface Repeat {
  from: number;
  seconds: number;
}

/** The repeats in the period of some `times`, which are SQL over `from` in UTC. */
async function repeatsAmong(db: Runner, zone: string, times: string[], from: string): Promise<Repeat[]> {
  const offset = (second: string): string =>
    `(epoch(timezone(${literal(zone)}, to_timestamp(${second}))) - (${second}))`;
  const day = (time: string): string => `least(greatest(epoch(${time}), 0), 5e9)::BIGINT // 86400`;
  return db.rows<Repeat>(`
    WITH days AS (
      SELECT unnest(range(${day('first')} - 1, ${day('last')} + 1)) * 86400 AS day
      FROM (SELECT least(${times.map((time) => `min(${time})`).join(', ')}) AS first,
        greatest(${times.map((time) => `max(${time})`).join(', ')}) AS last FROM ${from}) WHERE first IS NOT NULL)
    SELECT moment AS "from", (${offset('moment - 900')} - ${offset('moment')})::INTEGER AS seconds
    FROM (SELECT day + unnest(range(900, 86401, 900)) AS moment FROM days WHERE ${offset('day')} > ${offset('day + 86400')})
    WHERE seconds > 0`);
}

/** SQL for `value` of the repeat that a time is in, or is within `margin` seconds of. NULL for other times. */
function ofRepeat(repeats: Repeat[], time: string, value: keyof Repeat, margin = 0): string {
  const at = (second: number): string => `make_timestamp(${second}000000)`;
  const cases = repeats.map(
    (each) =>
      `WHEN ${time} >= ${at(each.from - margin)} AND ${time} < ${at(each.from + each.seconds + margin)} THEN ${each[value]}`,
  );
  return `CASE ${cases.join(' ')} END`;
}

function doubts({ table, holds }: Source, count: number): string[] {
  if (count === 0) return [];
  return [
    `${table.input.path}: In ${counted(count, holds.slice(0, -1))}, a time is in the hour that repeats when clocks go back, ` +
      'and nothing shows which pass was meant. It was read as the later one. Export epoch times or offsets to settle them.',
  ];
}

function localTimes(source: Source): [name: string, time: Time][] {
  return source.table.input.timezone ? Object.entries<Time>(source.times ?? {}).filter(([, { local }]) => local) : [];
}

/** Changes the sources of samples to read each time as it was meant. Gives notes on what stays in doubt. */
export async function settleRepeatedHours(db: Runner, sources: Source[]): Promise<string[]> {
  const notes: string[] = [];
  for (const [index, source] of sources.entries())
    if (source.holds !== 'jobs') notes.push(...(await settleSource(db, source, `hpcnb.passes_${index}`)));
  return notes;
}

/** The same for one source, which may then read the new table `passes`. */
export async function settleSource(db: Runner, source: Source, passes: string): Promise<string[]> {
  const times = localTimes(source).map(([, time]) => inModelClock(time, source));
  if (times.length === 0) return [];
  const repeats = await repeatsAmong(db, source.table.input.timezone ?? '', times, source.from);
  if (repeats.length === 0) return [];
  if (source.holds === 'samples' && (source.line || source.from === source.table.relation))
    return doubts(source, await settleSamples(db, source, repeats, passes));
  const shifts = times.map((time) => ofRepeat(repeats, time, 'seconds'));
  const { count } = await db.row<{ count: number }>(
    `SELECT count(coalesce(${shifts.join(', ')})) AS count FROM ${source.from}`,
  );
  return doubts(source, count);
}

/** How far around a repeat a node's samples are looked at, in seconds. */
const CONTEXT = 4 * 3600;

/**
 * A node's times, in file order, turn back once where the second pass begins; hourly ones stand still once instead.
 * Times that do neither are of the pass next to the node's other samples, if those are all on one side.
 */
async function settleSamples(db: Runner, source: SampleSource, repeats: Repeat[], passes: string): Promise<number> {
  const time = inModelClock(source.times.timestamp, source);
  const numbered = `(SELECT *, ${source.line ?? 'row_number() OVER ()'} AS hpcnb_place FROM ${source.from})`;
  await db.define(`CREATE TABLE ${passes} AS
WITH near AS (
  SELECT *, ${ofRepeat(repeats, 'moment', 'from', CONTEXT)} AS change, ${ofRepeat(repeats, 'moment', 'seconds')} AS shift
  FROM (SELECT hpcnb_place, ${source.node} AS node, ${time} AS moment FROM ${numbered}) WHERE change IS NOT NULL),
steps AS (
  SELECT *, sign(epoch(moment - lag(moment) OVER series)) AS step, shift + lag(shift) OVER series IS NOT NULL AS inside
  FROM near WINDOW series AS (PARTITION BY node, change ORDER BY hpcnb_place)),
directed AS (SELECT *, sign(sum(step) OVER (PARTITION BY node, change)) AS direction FROM steps),
turns AS (
  SELECT node, change, any_value(direction) AS direction,
    count(*) FILTER (step = -direction) AS back, count(*) FILTER (step = 0) AS still,
    CASE WHEN back = 1 THEN min(hpcnb_place) FILTER (step = -direction AND inside)
      WHEN back = 0 AND still = 1 THEN min(hpcnb_place) FILTER (step = 0 AND inside) END AS turn,
    bool_or(epoch(moment) < change) AS before, bool_or(shift IS NULL AND epoch(moment) > change) AS after
  FROM directed WHERE direction <> 0 GROUP BY node, change)
SELECT hpcnb_place AS hpcnb_at, node AS hpcnb_of, shift AS hpcnb_shift, CASE WHEN turn IS NOT NULL THEN (hpcnb_place < turn) = (direction > 0)
  WHEN back = 0 AND before <> after THEN before END AS hpcnb_earlier
FROM near LEFT JOIN turns USING (node, change) WHERE shift IS NOT NULL`);

  const { earlier, open } = await db.row<{ earlier: number; open: number }>(
    `SELECT count(*) FILTER (hpcnb_earlier) AS earlier, count(*) - count(hpcnb_earlier) AS open FROM ${passes}`,
  );
  if (earlier > 0) {
    source.from = `${numbered} LEFT JOIN (FROM ${passes} WHERE hpcnb_earlier) ON hpcnb_at = hpcnb_place AND hpcnb_of = ${source.node}`;
    source.times = { timestamp: { sql: `${time} - to_seconds(coalesce(hpcnb_shift, 0))`, local: false } };
  }
  return open;
}

/** How far a job's end may be from its start plus its elapsed time, in seconds. */
const SLACK = 60;

/** Tries each reading of the times in `hpcnb.runs`, and keeps the one that fits the elapsed time and their order best. */
export async function settleRuns(db: Runner, sources: JobSource[]): Promise<{ moved: boolean; notes: string[] }> {
  const result = { moved: false, notes: [] as string[] };
  for (const [index, source] of sources.entries()) {
    const local = localTimes(source).map(([name]) => name);
    if (local.length === 0) continue;
    const runs = `hpcnb.runs WHERE hpcnb_source = ${index}`;
    const repeats = await repeatsAmong(db, source.table.input.timezone ?? '', local, runs);
    if (repeats.length === 0) continue;

    const shift = (name: string): string => ofRepeat(repeats, name, 'seconds');
    const times = ['submit_time', ...(source.times.eligible_time ? ['eligible_time'] : []), 'start_time', 'end_time'];
    const readings = local.reduce(
      (rows, name) =>
        `SELECT * REPLACE (${name} - to_seconds(unnest(list_distinct([0, ${shift(name)}]))) AS ${name})\n  FROM (${rows})`,
      `SELECT rowid AS hpcnb_row, hpcnb_elapsed, ${times.join(', ')} FROM ${runs} AND coalesce(${local.map(shift).join(', ')}) IS NOT NULL`,
    );
    const faults = times.flatMap((first, place) =>
      times.slice(place + 1).map((second) => `((${first} > ${second}) IS TRUE)::INTEGER`),
    );
    // A job that was suspended lasts longer than its elapsed time, but none lasts less.
    await db.define(`CREATE OR REPLACE TABLE hpcnb.settled AS
SELECT *, count(DISTINCT (submit_time, start_time, end_time)) OVER (PARTITION BY hpcnb_row) > 1 AS open
FROM (
  SELECT *, epoch(end_time - start_time) - hpcnb_elapsed AS surplus FROM (${readings})
  QUALIFY rank() OVER (PARTITION BY hpcnb_row
    ORDER BY (end_time < start_time) IS TRUE, abs(surplus) > ${SLACK}, surplus < -${SLACK}, ${faults.join(' + ')}) = 1)
QUALIFY row_number() OVER (PARTITION BY hpcnb_row ORDER BY start_time DESC, end_time DESC, submit_time DESC, ${times[1]}) = 1`);
    await db.define(`UPDATE hpcnb.runs SET ${local.map((name) => `${name} = settled.${name}`).join(', ')}
FROM hpcnb.settled WHERE runs.rowid = hpcnb_row`);
    const { open } = await db.row<{ open: number }>('SELECT count(*) FILTER (open) AS open FROM hpcnb.settled');
    result.moved = true;
    result.notes.push(...doubts(source, open));
  }
  return result;
}
