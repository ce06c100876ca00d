import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { literal, readFiles } from '../../engine/sql';
import { contains } from '../join/match';
import { ROW_GROUP, sliceTable, type SampleFiles, type Slice } from './slices';
import type { Workers } from './workers';

/** A scratch file, which holds samples of the slices from `first` to `last`. */
interface Shard {
  path: string;
  rows: number;
  first: number;
  last: number;
}

/** How many shards a sorted batch is cut into. More would make them too small to write and open cheaply. */
const FAN_OUT = 48;
/** Another pass costs about as much as reading the shards this many times. */
const PASS_COST = 6;

/**
 * Brings each slice's samples together, in bounded memory: batches are sorted by slice and cut into shards. While a
 * slice would still have to read much that is not its own, neighbouring shards go through the same again.
 */
export class Regrouping {
  private shards: Shard[] = [];
  private batches = 0;

  constructor(
    private readonly folder: string,
    /** Rows that one worker may hold. */
    private readonly budget: number,
  ) {}

  async run(
    db: Runner,
    workers: Workers,
    files: SampleFiles,
    fileRows: Map<number, number>,
    slices: Slice[],
  ): Promise<void> {
    // Samples from before a node's first job or after its last go no further.
    const bounds = join(this.folder, 'slices.parquet');
    await db.run(`COPY (
      SELECT node, slice AS hpcnb_slice, greatest(busy_from, make_timestamp(since)) AS from_time, least(busy_until, make_timestamp(until)) AS until_time
      FROM (SELECT node, min(from_time) AS busy_from, max(until_time) AS busy_until FROM hpcnb.spans GROUP BY node)
      JOIN ${sliceTable(slices)} ON node BETWEEN first AND last) TO ${literal(bounds)}`);
    await workers.each('Regrouping samples by node', this.sourceBatches(files, fileRows), (own, batch) =>
      this.scatter(
        own,
        `SELECT reading.* EXCLUDE (hpcnb_file, hpcnb_row), hpcnb_slice FROM (${batch}) reading
        JOIN ${readFiles([bounds])} bound ON reading.node = bound.node AND ${contains('bound', 'reading.timestamp')}`,
      ),
    );

    for (
      let before = Infinity, reads = this.reads();
      reads > PASS_COST && reads < before;
      [before, reads] = [reads, this.reads()]
    ) {
      const earlier = this.shards.toSorted((a, b) => a.first + a.last - b.first - b.last);
      this.shards = [];
      await workers.each('Regrouping samples by node, again', this.fill(earlier), async (own, batch) => {
        await this.scatter(own, `FROM ${read(batch)}`);
        await Promise.all(batch.map(({ path }) => rm(path)));
      });
    }
  }

  /** A query for a slice's samples, in no order; undefined if no job could take any. */
  select({ index }: Slice): string | undefined {
    const shards = this.shards.filter(({ first, last }) => first <= index && index <= last);
    return shards.length > 0
      ? `SELECT * EXCLUDE (hpcnb_slice) FROM ${read(shards)} WHERE hpcnb_slice = ${index}`
      : undefined;
  }

  /** How many times over the samples would be read if each slice took its own from the shards now. */
  private reads(): number {
    const total = (weight: (shard: Shard) => number): number =>
      this.shards.reduce((sum, shard) => sum + shard.rows * weight(shard), 0);
    return total(({ first, last }) => last - first + 1) / total(() => 1);
  }

  private sourceBatches(files: SampleFiles, fileRows: Map<number, number>): string[] {
    const sized = [...fileRows].map(([file, rows]) => ({ path: files.paths[file] ?? '', rows }));
    const step = this.budget < ROW_GROUP ? this.budget : this.budget - (this.budget % ROW_GROUP);
    return this.fill(sized).flatMap((batch) => {
      const query = files.select(batch.map(({ path }) => path));
      const rows = batch[0]?.rows ?? 0;
      if (rows <= this.budget) return query;
      const starts = Array.from({ length: Math.ceil(rows / step) }, (_, index) => index * step);
      return starts.map((start) => `FROM (${query}) WHERE hpcnb_row >= ${start} AND hpcnb_row < ${start + step}`);
    });
  }

  /** Groups neighbours up to the budget. An item over it is a group of its own. */
  private fill<T extends { rows: number }>(items: T[]): T[][] {
    const groups: T[][] = [];
    let rows = Infinity;
    for (const item of items) {
      if (rows + item.rows > this.budget) {
        groups.push([]);
        rows = 0;
      }
      groups.at(-1)?.push(item);
      rows += item.rows;
    }
    return groups;
  }

  private async scatter(db: Runner, query: string): Promise<void> {
    const target = literal(join(this.folder, String(this.batches++)));
    // These encodings are the quickest to write, and only DuckDB has to read them.
    const written = await db.rows<{ filename: string; count: number; column_statistics: Statistics }>(`
      COPY (${query} ORDER BY hpcnb_slice) TO ${target} (FORMAT parquet, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0,
        ROW_GROUP_SIZE ${Math.ceil(this.budget / FAN_OUT)}, ROW_GROUPS_PER_FILE 1, RETURN_STATS)`);
    for (const { filename, count, column_statistics } of written.filter(({ count }) => count > 0)) {
      const stats = column_statistics.find(({ key }) => key.replaceAll('"', '') === 'hpcnb_slice')?.value ?? [];
      const bound = (name: string): number => Number(stats.find(({ key }) => key === name)?.value);
      const [first, last] = [bound('min'), bound('max')];
      if (!(first <= last)) throw new Error(`DuckDB gave no statistics for ${filename}.`);
      this.shards.push({ path: filename, rows: count, first, last });
    }
  }
}

type Statistics = { key: string; value: { key: string; value: string }[] }[];

function read(shards: Shard[]): string {
  return readFiles(shards.map(({ path }) => path));
}
