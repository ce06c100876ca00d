import type { SampleFiles } from '../../engine/parquet/sampleFiles';
import type { Runner } from '../../engine/runner';
import { identifier, literal, selectList } from '../../engine/sql';
import { unionOfMany } from '../../engine/stored';
import type { Mapped, SampleSource } from '../format';
import { readParquet } from '../input/parquet';
import { inModelClock } from './clocks';
import { aliased, JOINED_COLUMNS, Names, PLACE_COLUMNS } from './names';
import { findRepeats, PLACED, type Repeats } from './repeatedSamples';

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
  /** False where it is known that no two have the same node and time. */
  mayRepeat: boolean;
  notes: string[];
}

/** Whether Parquet samples are spared the search for repeats, which has to read their nodes and times. */
export type RepeatsOption = 'drop' | 'keep' | undefined;

/** Makes `samples`: a view of Parquet files, or a table of what was read from text or from several sources. */
export async function createSamples(db: Runner, sources: SampleSource[], repeats: RepeatsOption): Promise<Samples> {
  const names = new Names('sample_', [...JOINED_COLUMNS, ...PLACE_COLUMNS], sources);
  const [first] = sources;
  const columns = names.all;
  const common = { columns, ownTimes: sources.length > 1 || first?.ownTimes ? columns : [] };
  if (!first) {
    await db.define('CREATE TABLE hpcnb.samples (node VARCHAR, "timestamp" TIMESTAMP)');
    return { ...common, mayRepeat: false, notes: [] };
  }
  if (sources.length === 1 && !first.table.input.text) {
    const query = select(first, names);
    const { distinct, clash, notes }: Repeats =
      first.clean || repeats === 'keep' ? { clash: !first.clean, notes: [] } : await findRepeats(db, query);
    await db.define(`CREATE VIEW hpcnb.samples AS\n${distinct ?? query}`);
    return { ...common, mayRepeat: clash, notes, ...(!distinct && fileByFile(first, names)) };
  }

  const selects = sources.map((source) => select(source, names));
  const { query, tables } = await unionOfMany(db, 'hpcnb.readings', selects);
  await db.define(
    `CREATE TABLE hpcnb.samples AS\n${sources.length > 1 ? merged(query, columns) : query}\nORDER BY 1, 2`,
  );
  for (const table of tables) await db.run(`DROP TABLE ${table}`);
  const { distinct, clash, notes } = await findRepeats(db, 'FROM hpcnb.samples');
  if (distinct) await db.define(`CREATE OR REPLACE TABLE hpcnb.samples AS\n${distinct} ORDER BY 1, 2`);
  await db.run('DROP TABLE hpcnb.repeated_keys; DROP TABLE IF EXISTS hpcnb.repeated_samples');
  return { ...common, mayRepeat: clash, notes };
}

function mapped(source: SampleSource, names: Names): Mapped[] {
  return [
    { name: 'node', sql: source.node },
    { name: 'timestamp', sql: inModelClock(source.times.timestamp, source) },
    ...source.others.map(({ name, sql }) => ({ name: names.of(name), sql })),
  ];
}

function select(source: SampleSource, names: Names, from = source.from, more: string[] = []): string {
  const columns = mapped(source, names).map(({ name, sql }) => aliased(sql, name));
  return `SELECT ${selectList([...columns, ...more])}\nFROM ${from}`;
}

/** How to read the samples from some of their files, where they come straight from those. */
function fileByFile(source: SampleSource, names: Names): Pick<Samples, 'batches' | 'files'> {
  const { input, types, relation } = source.table;
  const isDirect = source.from === relation && input.parquetOptions !== undefined;
  if (!isDirect || input.header.some((name) => PLACE_COLUMNS.includes(name.toLowerCase()))) return {};
  const places = ['file_index::INTEGER AS hpcnb_file', 'file_row_number AS hpcnb_row'];
  return {
    batches: source.nodeGroups?.map((nodes) => `node IN (${nodes.map(literal).join(', ')})`),
    files: {
      paths: input.files,
      select: (paths) => select(source, names, readParquet(input, paths), places),
      mapping: { path: input.path, files: input.files, types, columns: mapped(source, names) },
    },
  };
}

/** Files may hold different metrics, different periods, or both; a reading that two of them give must agree. */
function merged(samples: string, columns: string[]): string {
  const values = columns.map((name) => {
    const column = identifier(name);
    const message = `concat(${literal(`The files give two values of ${name} for `)}, node, ' at ', "timestamp", ': ', min(${column}), ' and ', max(${column}), '.')`;
    return `CASE WHEN min(${column}) <> max(${column}) THEN error(${message}) ELSE min(${column}) END AS ${column}`;
  });
  return `SELECT ${selectList(['node', '"timestamp"', ...values])}
FROM (SELECT *, CASE WHEN NOT (${PLACED}) THEN uuid() END AS hpcnb_unplaced
FROM (${samples}))
GROUP BY node, "timestamp", hpcnb_unplaced`;
}
