import type { Runner } from '../../../engine/runner';
import { identifier, literal, selectList } from '../../../engine/sql';
import { hadoopPath, sparkName, sparkType } from './dialect';

/** Parquet files, and how Spark is to read them. */
export interface SparkTable {
  paths: string[];
  /** The columns to read, each with its Spark type. */
  schema: string[];
  options: Record<string, string>;
  /** Spark SQL for the table's columns. */
  select: string[];
}

/** Writes a query's rows for Spark. A type that Spark lacks travels as text. */
export async function stage(db: Runner, query: string, path: string): Promise<SparkTable> {
  const columns = await db.columns(query);
  const carried = columns.map(({ name, type }) =>
    sparkType(type) ? identifier(name) : `${identifier(name)}::VARCHAR AS ${identifier(name)}`,
  );
  await db.define(`COPY (SELECT ${selectList(carried)}\nFROM (${query})) TO ${literal(path)} (FORMAT parquet)`);
  return {
    paths: [hadoopPath(path)],
    schema: columns.map(({ name, type }) => `${sparkName(name)} ${sparkType(type) ?? 'STRING'}`),
    options: {},
    select: ['*'],
  };
}
