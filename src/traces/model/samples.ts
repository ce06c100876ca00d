import type { Runner } from '../../engine/runner';
import { identifier, literal, selectList } from '../../engine/sql';
import type { Mapped, SampleSource } from '../format';
import { readParquet } from '../input/parquet';
import { inModelClock } from './clocks';
import { aliased, JOINED_COLUMNS, Names, PLACE_COLUMNS } from './names';

/** Samples that stay in Parquet files, for work that goes file by file. */
export interface SampleFiles {
  paths: string[];
  /** A query for the samples in some of the files, with their places as `hpcnb_file` (an index) and `hpcnb_row`. */
  select(paths: string[]): string;
  /** The same reading, for another engine: the files' column types, and SQL over them for each column of `samples`. */
  mapping: { path: string; files: string[]; types: Map<string, string>; columns: Mapped[] };
}

export interface Samples {
  /** Besides `node` and `timestamp`. */
  columns: string[];
  files?: SampleFiles;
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
    if (input.header.some((name) => PLACE_COLUMNS.includes(name.toLowerCase()))) return { columns, notes: [] };
    const places = ['file_index::INTEGER AS hpcnb_file', 'file_row_number AS hpcnb_row'];
    return {
      columns,
      notes: [],
      files: {
        paths: input.files,
        select: (paths) => select(first, readParquet(input, paths), ...places),
        mapping: { path: input.path, files: input.files, types, columns: mapped(first) },
      },
    };
  }
  // Such as a spreadsheet's row of totals. For Parquet, which is not read here, the join report counts them.
  const { unplaced } = await db.row<{ unplaced: number }>(
    'SELECT count(*) AS unplaced FROM hpcnb.samples WHERE node IS NULL OR "timestamp" IS NULL',
  );
  const notes =
    unplaced > 0 ? [`${unplaced.toLocaleString('en')} of the samples have no node or no time, and join no job.`] : [];
  return { columns, notes };
}

/** Files may hold different metrics, different periods, or both; a reading that two of them give must agree. */
function merged(selects: string[], columns: string[]): string {
  const values = columns.map((name) => {
    const column = identifier(name);
    const message = `concat(${literal(`The files give two values of ${name} for `)}, node, ' at ', "timestamp", ': ', min(${column}), ' and ', max(${column}), '.')`;
    return `CASE WHEN min(${column}) <> max(${column}) THEN error(${message}) ELSE min(${column}) END AS ${column}`;
  });
  return `SELECT ${selectList(['node', '"timestamp"', ...values])}
FROM (${selects.join('\nUNION ALL BY NAME\n')})
GROUP BY node, "timestamp" ORDER BY node, "timestamp"`;
}
