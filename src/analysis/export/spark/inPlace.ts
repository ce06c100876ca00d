import { basename, dirname, relative, sep } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { fileList, identifier } from '../../../engine/sql';
import { hadoopPath, sparkName, sparkType } from './dialect';
import type { SparkTable } from './tables';

/** Parquet samples, and how they map onto the model. */
export interface SampleMapping {
  /** The file or folder that was loaded. */
  path: string;
  files: string[];
  /** The files' columns, with their DuckDB types. */
  types: Map<string, string>;
  /** DuckDB's SQL for each column of `samples`. */
  columns: { name: string; sql: string }[];
}

/** A column of the files, the type to read it as, and Spark SQL over it. */
interface Reading {
  column: string;
  type: string;
  sql: string;
}

/** The samples as Spark can read them where they are; undefined unless it would get exactly what DuckDB gets. */
export async function samplesInPlace(db: Runner, mapping: SampleMapping): Promise<SparkTable | undefined> {
  const { path, files, types, columns } = mapping;
  // No other machine sees this one's scratch folder, and Hadoop takes what is before a colon for a scheme.
  if (files.some((file) => file.startsWith(db.database.scratch + sep) || basename(file).includes(':'))) return;

  const known = new Map([...types].flatMap(([column, type]) => translations(column, type)));
  const readings = columns.flatMap(({ name, sql }) => {
    const reading = known.get(sql);
    return reading ? { ...reading, name } : [];
  });
  const partitions = partitionColumns(mapping);
  if (readings.length < columns.length || !partitions) return;
  const uniform = await uniformColumns(db, files);
  const readsAlike = ({ column }: Reading): boolean =>
    partitions.has(column) ? /^(VARCHAR|BIGINT|DATE)$/.test(types.get(column) ?? '') : uniform.has(column);
  if (!readings.every(readsAlike)) return;

  return {
    paths: files.map(hadoopPath),
    schema: readings.map(({ column, type }) => `${sparkName(column)} ${type}`),
    options: partitions.size > 0 ? { basePath: hadoopPath(path) } : {},
    select: readings.map(({ name, sql }) => `${sql} AS ${sparkName(name)}`),
  };
}

/** The ways to map a column that Spark can repeat exactly, by their SQL in DuckDB. */
function translations(column: string, type: string): [string, Reading][] {
  const [ours, theirs] = [identifier(column), sparkName(column)];
  const found: [string, Reading][] = [];
  const add = (duckdb: string, sql: string, readAs = sparkType(type)): unknown =>
    readAs && found.push([duckdb, { column, type: readAs, sql }]);
  const withoutZone = (time: string): string => `CAST(${time} AS TIMESTAMP_NTZ)`;
  const fromMicros = (count: string): string => withoutZone(`timestamp_micros(${count})`);
  const isWhole = /^U?(TINYINT|SMALLINT|INTEGER|BIGINT)$/.test(type);

  // Only the type with a zone reads every kind of Parquet time, INT96 among them.
  if (type === 'TIMESTAMP') add(ours, withoutZone(theirs), 'TIMESTAMP_LTZ');
  else add(ours, theirs);
  if (column === 'node' && type === 'VARCHAR') add('node', theirs);
  if (type === 'VARCHAR' || isWhole) add(`${ours}::VARCHAR`, `CAST(${theirs} AS STRING)`);
  if (type === 'DATE') add(`${ours}::TIMESTAMP`, withoutZone(theirs));
  if (type === 'TIMESTAMP WITH TIME ZONE') add(`make_timestamp(epoch_us(${ours}))`, withoutZone(theirs));
  // Spark reads nanoseconds as a count. DuckDB rounds them half away from zero.
  const fromNanos = fromMicros(`round(${theirs}, -3) div 1000`);
  if (type === 'TIMESTAMPTZ_NS') add(`make_timestamp(epoch_us(${ours}::TIMESTAMPTZ))`, fromNanos, 'BIGINT');
  if (type === 'TIMESTAMP_NS') {
    add(`${ours}::TIMESTAMP`, fromNanos, 'BIGINT');
    add(`make_timestamp(epoch_us(${ours}))`, fromNanos, 'BIGINT');
  }
  if (isWhole || type === 'DOUBLE') {
    for (const micros of [1e6, 1e3, 1]) {
      add(
        `make_timestamp(try_cast(try_cast(${ours} AS DOUBLE) * ${micros} AS BIGINT))`,
        fromMicros(`try_cast(rint(CAST(${theirs} AS DOUBLE) * ${micros}) AS BIGINT)`),
      );
    }
  }
  if (type === 'BIGINT') add(`make_timestamp(try_cast(${ours} AS BIGINT) // 1000)`, fromMicros(`${theirs} div 1000`));
  return found;
}

/** The columns that folders such as `day=3` give; undefined if the engines' rules for escapes and NULL could matter. */
function partitionColumns({ path, files }: SampleMapping): Set<string> | undefined {
  if (path === files[0]) return new Set();
  const folders = files.flatMap((file) => relative(path, dirname(file)).split(sep)).filter(Boolean);
  const isPlain = (folder: string): boolean => /^\w+=(?!null$|__HIVE)[\w.-]+$/i.test(folder);
  if (folders.length > 0 && (path.includes('=') || !folders.every(isPlain))) return undefined;
  return new Set(folders.map((folder) => folder.slice(0, folder.indexOf('='))));
}

/** The columns that have one spelling and one type in all the files that hold them. */
async function uniformColumns(db: Runner, files: string[]): Promise<Set<string>> {
  const rows = await db.rows<{ name: string }>(`SELECT min(name) AS name FROM parquet_schema(${fileList(files)})
    GROUP BY lower(name) HAVING count(DISTINCT (name, duckdb_type)) = 1`);
  return new Set(rows.map(({ name }) => name));
}
