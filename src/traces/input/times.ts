import type { Runner } from '../../engine/runner';
import { identifier, literal, textList } from '../../engine/sql';
import type { Table, Time } from '../format';
import { orRefuse, placeOf, present } from './cells';

const ZONE = literal(String.raw`:\d\d(\.\d+)?\s*([zZ]|UTC|GMT|[-+]\d\d(:?\d\d)?)$`);
const ISO = literal(String.raw`^\d{4}[-/]\d\d?[-/]\d\d?([T ][\d:.]+)?$`);
/** As a spreadsheet shows a large number. */
const GROUPED_EPOCH = /^\d{1,3}([,.'’\s])\d{3}(\1\d{3})+$/;

const ADVICE = 'Write times as 2024-03-09 14:05:00.';
const mixedUnits = (other: string | number): string =>
  `", while another cell holds ${other}. Those are epoch times in different units; keep to one.`;

const CLOCKS = [' %H:%M:%S', ' %H:%M:%S.%f', ' %H:%M', ' %I:%M:%S %p', ' %I:%M %p'];
const withClocks = (dates: string[]): string[] => dates.flatMap((date) => CLOCKS.map((clock) => date + clock));
const numericDates = (order: string[]): string[] =>
  ['%y', '%Y'].flatMap((year) => ['/', '-'].map((separator) => [...order, year].join(separator)));

/** Other ways to spell a time with no zone. A column must keep to one of these families. */
const SPELLINGS = [
  withClocks(numericDates(['%d', '%m'])),
  withClocks(numericDates(['%m', '%d'])),
  withClocks([
    '%d.%m.%y',
    '%d.%m.%Y',
    '%Y.%m.%d',
    '%Y-%m-%d',
    '%d-%b-%y',
    '%d-%b-%Y',
    '%d %b %Y',
    '%d %B %Y',
    '%b %d %Y',
    '%B %d %Y',
  ]),
];

/** Microseconds per unit of a count since 1970, and the counts that mean a date from 1973 to 2128. */
const EPOCH_UNITS = [1e6, 1e3, 1, 1e-3].map((micros) => ({ micros, from: 1e14 / micros, to: 5e15 / micros }));
type EpochUnit = (typeof EPOCH_UNITS)[number];
const unitOf = (count: number): EpochUnit | undefined =>
  EPOCH_UNITS.find(({ from, to }) => count >= from && count < to);

/** SQL for a column of a time type as a TIMESTAMP in UTC. `epoch_us` takes no zoned nanoseconds, which pandas writes. */
export function instantOf(column: string, type: string | undefined): string {
  return `make_timestamp(epoch_us(${column}${type === 'TIMESTAMPTZ_NS' ? '::TIMESTAMPTZ' : ''}))`;
}

/** Reads a column as times. With `zeroIsUnset`, an epoch of 0 or less is a time that has not come. */
export async function timeColumn(db: Runner, table: Table, name: string, zeroIsUnset = false): Promise<Time> {
  const column = identifier(name);
  const type = table.types.get(name) ?? '';
  if (type === 'TIMESTAMP') return { sql: column, local: true };
  if (/TIME ZONE|TZ/.test(type)) return { sql: instantOf(column, type), local: false };
  if (/^(TIMESTAMP|DATE)/.test(type)) return { sql: `${column}::TIMESTAMP`, local: true };

  const place = placeOf(table, name);
  const isText = type === 'VARCHAR';
  const from = `(SELECT ${isText ? present(column) : column} AS cell FROM ${table.relation}) WHERE cell IS NOT NULL`;
  const [first] = await db.rows<{ cell: unknown; isNumber: boolean; isZoned: boolean; isIso: boolean }>(`
    SELECT cell::VARCHAR AS cell, try_cast(cell AS DOUBLE) IS NOT NULL AS isNumber,
      regexp_matches(cell::VARCHAR, ${ZONE}) AS isZoned, regexp_matches(cell::VARCHAR, ${ISO}) AS isIso FROM ${from} LIMIT 1`);
  if (!first) return { sql: 'NULL::TIMESTAMP', local: undefined };
  const checked = (value: string): string =>
    isText ? orRefuse(value, table, name, `a time spelt like its first, ${String(first.cell)}`) : value;

  if (first.isNumber) {
    const unit = isText ? unitOf(Number(first.cell)) : undefined;
    const { sql, hasCalendar } = unit
      ? epochLike(unit, column, place, String(first.cell), table)
      : await epoch(db, from, column, place);
    return {
      sql: zeroIsUnset && hasCalendar ? `CASE WHEN ${checked(sql)} > 'epoch'::TIMESTAMP THEN ${sql} END` : checked(sql),
      local: false,
      elapsed: !hasCalendar,
    };
  }
  const grouped = GROUPED_EPOCH.test(String(first.cell)) && unitOf(Number(String(first.cell).replace(/\D/g, '')));
  if (grouped) {
    const digits = `regexp_replace(${column}, ${literal(String.raw`[,.'’\pZ]`)}, '', 'g')`;
    const { sql } = epochLike(grouped, digits, place, String(first.cell), table);
    return { sql: zeroIsUnset ? `nullif(${checked(sql)}, 'epoch')` : checked(sql), local: false };
  }
  if (first.isZoned) {
    const instant = `make_timestamp(epoch_us(try_cast(regexp_replace(${column}, '\\s+([-+][\\d:]+)$', '\\1') AS TIMESTAMPTZ)))`;
    return { sql: checked(`CASE WHEN regexp_matches(${column}, ${ZONE}) THEN ${instant} END`), local: false };
  }
  // The first test is far quicker than the second.
  const iso = `CASE WHEN ${column} LIKE '____-__-_____:__:__' OR regexp_matches(${column}, ${ISO})
    THEN try_cast(${column} AS TIMESTAMP) END`;
  return { sql: checked(first.isIso ? iso : await spelt(db, from, column, place, String(first.cell))), local: true };
}

async function epoch(
  db: Runner,
  from: string,
  column: string,
  place: string,
): Promise<{ sql: string; hasCalendar: boolean }> {
  const { low, lowDate, high, highest, fractions } = await db.row<{
    low: number;
    lowDate: number;
    high: number;
    highest: string;
    fractions: boolean;
  }>(`
    SELECT min(n) AS low, min(n) FILTER (n >= 1e8) AS lowDate, max(n) AS high, arg_max(cell, n)::VARCHAR AS highest,
      bool_or(n <> floor(n)) AS fractions
    FROM (SELECT cell, try_cast(cell AS DOUBLE) AS n FROM ${from})`);
  const unit = unitOf(high);
  const isSpreadsheetDate = fractions && low > 30_000 && high < 60_000;
  if ((!unit && high >= 1e8) || isSpreadsheetDate)
    throw new Error(`${place} holds "${highest}", which is not an epoch time. ${ADVICE}`);
  if (unit && EPOCH_UNITS.some((each) => each !== unit && lowDate >= each.from && lowDate < each.to))
    throw new Error(`${place} holds "${highest}${mixedUnits(lowDate)}`);
  return { sql: epochAs(unit, column), hasCalendar: !!unit };
}

/** Text that starts with a date needs no pass over it, as each cell is checked when it is read. */
function epochLike(
  unit: EpochUnit,
  column: string,
  place: string,
  first: string,
  { lenient }: Table,
): { sql: string; hasCalendar: true } {
  const number = `try_cast(${column} AS DOUBLE)`;
  const complaint = `${literal(`${place} holds "`)} || ${column} || ${literal(mixedUnits(first))}`;
  const isOther = `${number} >= 1e8 AND ${number} NOT BETWEEN ${unit.from} AND ${unit.to} AND NOT isnan(${number})`;
  const sql = `CASE WHEN ${isOther} THEN ${lenient ? 'NULL' : `error(${complaint})`} ELSE ${epochAs(unit, column)} END`;
  return { sql, hasCalendar: true };
}

function epochAs(unit: EpochUnit | undefined, column: string): string {
  // A double holds microseconds exactly, but not nanoseconds. Small counts are the seconds of a trace with no calendar.
  const micros =
    unit?.micros === 1e-3
      ? `try_cast(${column} AS BIGINT) // 1000`
      : `try_cast(try_cast(${column} AS DOUBLE) * ${unit?.micros ?? 1e6} AS BIGINT)`;
  return `make_timestamp(${micros})`;
}

async function spelt(db: Runner, from: string, column: string, place: string, first: string): Promise<string> {
  const parse = (cell: string, family: string[]): string =>
    `try_strptime(replace(${cell}, ',', ''), ${textList(family)})`;
  const { counts, doubtful } = await db.row<{ counts: number[]; doubtful: string | null }>(`
    SELECT [${SPELLINGS.map((_, index) => `count(t${index})`).join(', ')}] AS counts, min(cell) FILTER (t0 <> t1) AS doubtful
    FROM (SELECT cell, ${SPELLINGS.map((family, index) => `${parse('cell', family)} AS t${index}`).join(', ')}
      FROM (SELECT DISTINCT cell FROM ${from}))`);
  const most = Math.max(...counts);
  if (most === 0) throw new Error(`${place} holds "${first}", which is not a time. ${ADVICE}`);
  if (counts[0] === most && counts[1] === most && doubtful)
    throw new Error(`${place} holds "${doubtful}", where day and month could be either way round. ${ADVICE}`);
  return parse(column, SPELLINGS[counts.indexOf(most)] ?? []);
}
