import { mkdtemp, open, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { fileList } from '../../engine/sql';
import { PointWriter } from './response';

/** Gives `work` a folder for the files that are not needed afterwards. */
export async function withWorkFolder<T>(db: Runner, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(db.database.scratch, 'points-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

/** Lets `work` write the points of responses to the file at `path`. */
export async function writePoints<T>(path: string, work: (writer: PointWriter) => Promise<T>): Promise<T> {
  const file = await open(path, 'w');
  return work(new PointWriter((csv) => file.appendFile(csv))).finally(() => file.close());
}

/** A query for the points in such a file. */
export function readPoints(path: string): string {
  return `SELECT series, (seconds * 1000)::BIGINT AS time, value
FROM read_csv(${fileList([path])}, columns = {series: 'INTEGER', seconds: 'DOUBLE', value: 'DOUBLE'},
  header = false, auto_detect = false, quote = '"', hive_partitioning = false, buffer_size = 8_000_000)`;
}

/**
 * SQL for the item of `items` whose index is `series`; they go through the file at `path`. A join would not do, since
 * DuckDB cannot tell how long a CSV is, and would put the points in its hash table.
 */
export async function bySeries(items: unknown[], type: string, path: string): Promise<string> {
  await writeFile(path, JSON.stringify(items));
  return `(SELECT content::JSON::${type}[] FROM read_text(${fileList([path])}))[series + 1]`;
}
