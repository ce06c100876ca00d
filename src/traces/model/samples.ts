import type { SampleFiles } from '../../engine/parquet/sampleFiles';
import type { Runner } from '../../engine/runner';
import { identifier, literal, selectList } from '../../engine/sql';
import type { Mapped, SampleSource } from '../format';
import { readParquet } from '../input/parquet';
import { inModelClock } from './clocks';
import { aliased, JOINED_COLUMNS, Names, PLACE_COLUMNS } from './names';

export interface MappedFiles extends SampleFiles {
  /** The same reading, for another engine: the files' column types, and SQL over them for each column of `samples`. */
  mapping: { path: string; files: string[]; types: Map<string, string>; columns: Mapped[] };
}

export interface Samples {
  /** Besides `node` and `timestamp`. */
  columns: string[];
  /** The same, if they may have been sampled at different times. */
  ownTimes: string[];
  /** SQL conditions on `node` that cut many samples into batches. Each sample passes exactly one. */
  batches?: string[] | undefined;
  files?: MappedFiles;
  notes: string[];
}

/** Makes `samples`: a view of Parquet files, or a table of what was read from text. */
export async function createSamples(db: Runner, sources: SampleSource[]): Promise<Samples> {
  const names = new Names('sample_', [...JOINED_COLUMNS, ...PLACE_COLUMNS], sources);
  const mapped = (source: SampleSource): Mapped[] => [
    { name: 'node', sql: source.node },
    { name: 'timestamp', sql: inModelClock(source.times.timestamp, source) },
    ...source.others.map(({ name, sql }) => ({ name: names.of(name), sql })),
  ];
  const select = (source: SampleSource, from = source.from, ...more: string[]): string =>
    `SELECT ${selectList([...mapped(source).map(({ name, sql }) => aliased(sql, name)), ...more])}\nFROM ${from}`;
  const [first] = sources;
  const columns = names.all;
  const ownTimes = sources.length > 1 || first?.ownTimes ? columns : [];

  if (!first) {
    await db.define('CREATE TABLE hpcnb.samples (node VARCHAR, "timestamp" TIMESTAMP)');
  } else if (sources.length > 1) {
    await db.define(
      `CREATE TABLE hpcnb.samples AS\n${merged(
        sources.map((source) => select(source)),
        columns,
      )}`,
    );
  } else if (first.table.input.text) {
    await db.define(`CREATE TABLE hpcnb.samples AS\n${select(first)}\nORDER BY 1, 2`);
  } else {
    await db.define(`CREATE VIEW hpcnb.samples AS\n${select(first)}`);
    const { input, types } = first.table;
    const isDirect = first.from === first.table.relation && input.parquetOptions !== undefined;
    if (!isDirect || input.header.some((name) => PLACE_COLUMNS.includes(name.toLowerCase())))
      return { columns, ownTimes, notes: [] };
    const places = ['file_index::INTEGER AS hpcnb_file', 'file_row_number AS hpcnb_row'];
    return {
      columns,
      ownTimes,
      batches: first.nodeGroups?.map((nodes) => `node IN (${nodes.map(literal).join(', ')})`),
      notes: [],
      files: {
        paths: input.files,
        select: (paths) => select(first, readParquet(input, paths), ...places),
        mapping: { path: input.path, files: input.files, types, columns: mapped(first) },
      },
    };
  }
  return { columns, ownTimes, notes: await tidy(db) };
}

const PLACED = 'node IS NOT NULL AND "timestamp" IS NOT NULL';

/** Takes repeated rows out of a table of samples, and gives notes on those and on rows that are in doubt. */
async function tidy(db: Runner): Promise<string[]> {
  const { rows, placed, instants } = await db.row<Record<'rows' | 'placed' | 'instants', number>>(`
    SELECT count(*) AS "rows", count(*) FILTER (${PLACED}) AS placed,
      count(DISTINCT (node, "timestamp")) FILTER (${PLACED}) AS instants FROM hpcnb.samples`);
  let kept = rows;
  if (instants < placed) {
    await db.define(`CREATE OR REPLACE TABLE hpcnb.samples AS
SELECT DISTINCT * FROM hpcnb.samples WHERE ${PLACED} UNION ALL FROM hpcnb.samples WHERE NOT (${PLACED}) ORDER BY 1, 2`);
    ({ kept } = await db.row<{ kept: number }>('SELECT count(*) AS kept FROM hpcnb.samples'));
  }
  const findings: [count: number, text: string][] = [
    // Such as a spreadsheet's row of totals. For Parquet, which is not read here, the join report counts them.
    [rows - placed, 'of the samples have no node or no time, and join no job.'],
    [rows - kept, 'of the samples repeat others exactly; one of each was kept.'],
    [
      placed - instants - (rows - kept),
      'of the samples have the node and time of another, but other values. All were kept, and energy takes the highest power.',
    ],
  ];
  return findings.filter(([count]) => count > 0).map(([count, text]) => `${count.toLocaleString('en')} ${text}`);
}

/** Files may hold different metrics, different periods, or both; a reading that two of them give must agree. */
function merged(selects: string[], columns: string[]): string {
  const values = columns.map((name) => {
    const column = identifier(name);
    const message = `concat(${literal(`The files give two values of ${name} for `)}, node, ' at ', "timestamp", ': ', min(${column}), ' and ', max(${column}), '.')`;
    return `CASE WHEN min(${column}) <> max(${column}) THEN error(${message}) ELSE min(${column}) END AS ${column}`;
  });
  return `SELECT ${selectList(['node', '"timestamp"', ...values])}
FROM (SELECT *, CASE WHEN NOT (${PLACED}) THEN uuid() END AS hpcnb_unplaced
FROM (${selects.join('\nUNION ALL BY NAME\n')}))
GROUP BY node, "timestamp", hpcnb_unplaced ORDER BY node, "timestamp"`;
}
