import type { Runner } from '../../engine/runner';
import { identifier, literal, selectList } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { Input, LoadContext, Mapping, Table } from '../format';
import { numberedLines } from '../input/tidy';
import { schemaFormat } from '../schema/format';
import schema from './swf.trace.yaml';

const FIELDS = 18;
/** 1985. No log is that long, so submit times that all come later are dates already. */
const EARLIEST_DATE = 5e8;

interface Log {
  table: Table;
  calendar: boolean;
  dialect: boolean;
}

/** Cuts the lines into fields, which a schema cannot say. The schema does the rest. */
export async function loadSwf(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  const logs: Log[] = [];
  for (const input of inputs) logs.push(await readLog(db, input, context.relation()));
  const [dated, undated] = [true, false].map(
    (calendar) => logs.find((log) => log.calendar === calendar)?.table.input.path,
  );
  if (dated && undated)
    throw new Error(
      `${dated} has dates, but ${undated} has no UnixStartTime in its header. Add one, or load them apart.`,
    );

  const mapping = await schemaFormat({ ...schema, calendar: !undated }).load(db, inputs, {
    ...context,
    open: ({ path }) => Promise.resolve(logs.find(({ table }) => table.input.path === path)?.table as Table),
  });
  const { pieces } = await db.row<{ pieces: number }>(
    `SELECT (SELECT count(*) FROM (${mapping.views?.swf})) - count(*) AS pieces FROM (${mapping.views?.swf_jobs})`,
  );
  const notes = logs
    .filter(({ dialect }) => dialect)
    .map(
      ({ table }) =>
        `${table.input.path} has over ${FIELDS} fields, so it is a dialect, whose units for memory and CPU time are unknown. Those are NULL in jobs, and as written in swf.`,
    );
  if (pieces > 0)
    notes.push(`Jobs that have a summary also have ${counted(pieces, 'piece')}, which only the table swf lists.`);
  return {
    ...mapping,
    // Excerpts of one log can overlap.
    sources: mapping.sources.map((source) => ({ ...source, uniqueIds: true })),
    tables: mapping.tables.map(({ table }) => ({ table, holds: 'jobs' })),
    notes,
  };
}

async function readLog(db: Runner, input: Input, relation: string): Promise<Log> {
  db.announce(`Reading ${input.path}`);
  const lines = `(SELECT trim(replace(line, chr(9), ' ')) AS line, number FROM ${await numberedLines(db, input.path)})`;
  const complaint = `${literal(`In ${input.path}, line `)} || number || ' has ' || len(pieces) || ' fields, where an SWF record has ${FIELDS}.'`;
  const fields = input.header.slice(0, FIELDS).map((name, index) => `cells[${index + 1}] AS ${identifier(name)}`);
  await db.define(`CREATE TABLE ${relation} AS
SELECT ${selectList(fields)},
  nullif(array_to_string(cells[${FIELDS + 1}:], ' '), '') AS extra, 0::DOUBLE AS origin, NULL::INTEGER AS machine_cores
FROM (
  SELECT CASE WHEN len(pieces) >= ${FIELDS} THEN pieces ELSE error(${complaint}) END AS cells
  FROM (SELECT list_filter(string_split(split_part(line, ';', 1), ' '), lambda piece: piece <> '') AS pieces, number
    FROM ${lines} WHERE line <> '' AND line NOT LIKE ';%'))`);

  const comments = await db.rows<{ key: string; value: number }>(String.raw`
    SELECT DISTINCT lower(regexp_extract(line, '\w+')) AS key, regexp_extract(line, '\d+')::DOUBLE AS value FROM ${lines}
    WHERE line LIKE ';%' AND regexp_matches(line, '^;\s*(UnixStartTime:\s*\d|MaxProcs:\s*[1-9]\d{0,8}\b)', 'i') ORDER BY value DESC`);
  const valuesOf = (name: string): number[] => comments.filter(({ key }) => key === name).map(({ value }) => value);
  const [[stated, other], [cores]] = [valuesOf('unixstarttime'), valuesOf('maxprocs')];
  // Logs that were joined end to end would each count from their own start.
  if (other !== undefined)
    throw new Error(`${input.path} states UnixStartTime more than once. Keep each log in a file of its own.`);
  const { first, dialect } = await db.row<{ first: number | null; dialect: boolean }>(
    `SELECT min(try_cast(submit AS DOUBLE)) FILTER (submit <> '-1') AS first, count(extra) > 0 AS dialect FROM ${relation}`,
  );
  const isAbsolute = (first ?? 0) >= EARLIEST_DATE;
  await db.define(
    `UPDATE ${relation} SET origin = ${isAbsolute ? 0 : (stated ?? 0)}, machine_cores = ${cores ?? 'NULL'}`,
  );
  const types = new Map(input.header.map((name) => [name, 'VARCHAR']))
    .set('origin', 'DOUBLE')
    .set('machine_cores', 'INTEGER');
  return { table: { input, relation, types }, calendar: isAbsolute || !!stated, dialect };
}
