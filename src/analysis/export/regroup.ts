import { sumBy } from 'es-toolkit';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { SampleFiles } from '../../engine/parquet/sampleFiles';
import type { Runner } from '../../engine/runner';
import { literal, readFiles } from '../../engine/sql';
import { bucketed, matches } from '../join/match';
import type { Reading } from './part';
import { slicesByNode, type Slice } from './slices';
import { ROW_GROUP, type FileContents } from './survey';
import type { Workers } from './workers';

/** A scratch file, which holds samples of the slices from `first` to `last`. */
interface Shard {
  path: string;
  rows: number;
  first: number;
  last: number;
}

/** Rows to sort, with their `hpcnb_slice` and `hpcnb_node`, and the files that can go once that is done. */
interface Batch {
  query: string;
  spent: Shard[];
}

/** How many shards a full batch is cut into. More would make them too small to write and open cheaply. */
const FAN_OUT = 64;
/** Another pass costs about as much as reading the shards this many times. */
const PASS_COST = 6;
/** The order of the export, and so of the slices. A node's number is quicker to compare than its name. */
const ORDER = 'hpcnb_node, timestamp';

/**
 * Brings each slice's samples together, in bounded memory: batches are sorted and cut into shards. While a
 * slice would still have to read much that is not its own, neighbouring shards go through the same again.
 */
export class Regrouping {
  private batches = 0;

  constructor(
    private readonly db: Runner,
    private readonly workers: Workers,
    private readonly folder: string,
    /** Rows that one worker may hold. */
    private readonly batchRows: number,
  ) {}

  /** Gives the reading of each slice's samples; undefined for a slice that no job's buckets reach. */
  async run(
    files: SampleFiles,
    contents: FileContents[],
    slices: Slice[],
    bucket: number,
  ): Promise<(Reading | undefined)[]> {
    let shards = await this.scatter(
      'Regrouping samples by node',
      await this.inputBatches(files, contents, slices, bucket),
    );
    for (let before = Infinity; timesRead(shards) > PASS_COST && timesRead(shards) < before;) {
      before = timesRead(shards);
      const neighbours = this.fill(shards.toSorted((a, b) => a.first + a.last - b.first - b.last));
      shards = await this.scatter(
        'Regrouping samples by node, again',
        neighbours.map((spent) => ({ query: `FROM ${read(spent)}`, spent })),
      );
    }
    return slices.map((_, place) => {
      const own = shards.filter(({ first, last }) => first <= place && place <= last);
      return own.length > 0
        ? { query: `SELECT * EXCLUDE (hpcnb_slice) FROM ${read(own)} WHERE hpcnb_slice = ${place}`, sortBy: ORDER }
        : undefined;
    });
  }

  private async inputBatches(
    files: SampleFiles,
    contents: FileContents[],
    slices: Slice[],
    bucket: number,
  ): Promise<Batch[]> {
    // The slice of each bucket in which a node has a job. Samples in other buckets go no further.
    const busy = join(this.folder, 'busy.parquet');
    await this.db.run(`COPY (
      SELECT node, bucket, slice AS hpcnb_slice, dense_rank() OVER (ORDER BY node)::INTEGER AS hpcnb_node, make_timestamp(since) AS from_time, make_timestamp(until) AS until_time
      FROM (SELECT DISTINCT node, bucket FROM (${bucketed('hpcnb.spans', bucket)})) JOIN ${slicesByNode(slices, 'hpcnb.spans')} USING (node)
      WHERE bucket BETWEEN (since >> ${bucket}) AND (until >> ${bucket}) ORDER BY bucket) TO ${literal(busy)} (ROW_GROUP_SIZE 16384)`);
    return this.fill(contents).flatMap((group) => {
      const earliest = Math.min(...group.map((file) => file.earliest));
      const latest = Math.max(...group.map((file) => file.latest));
      return this.inSteps(files.select(group.map(({ path }) => path)), group[0]?.rows ?? 0).map((samples) => ({
        query: `SELECT reading.* EXCLUDE (hpcnb_file, hpcnb_row), hpcnb_slice, hpcnb_node FROM (${samples}) reading
          JOIN (FROM ${readFiles([busy])} WHERE bucket BETWEEN (${earliest}::BIGINT >> ${bucket}) AND (${latest}::BIGINT >> ${bucket})) busy
          ON ${matches('reading', 'busy', bucket)}`,
        spent: [],
      }));
    });
  }

  /** Groups neighbours up to a batch. An item over that is a group of its own. */
  private fill<T extends { rows: number }>(items: T[]): T[][] {
    const groups: T[][] = [];
    let rows = Infinity;
    for (const item of items) {
      if (rows + item.rows > this.batchRows) {
        groups.push([]);
        rows = 0;
      }
      groups.at(-1)?.push(item);
      rows += item.rows;
    }
    return groups;
  }

  /** A file with more rows than a batch is read in steps. */
  private inSteps(query: string, rows: number): string[] {
    const { batchRows } = this;
    if (rows <= batchRows) return [query];
    const step = batchRows < ROW_GROUP ? batchRows : batchRows - (batchRows % ROW_GROUP);
    return Array.from(
      { length: Math.ceil(rows / step) },
      (_, index) => `FROM (${query}) WHERE hpcnb_row >= ${index * step} AND hpcnb_row < ${(index + 1) * step}`,
    );
  }

  private async scatter(message: string, batches: Batch[]): Promise<Shard[]> {
    const shards: Shard[] = [];
    const bound = (end: string): string =>
      `coalesce(column_statistics['"hpcnb_slice"']['${end}'], error('DuckDB gave no statistics for ' || filename))::INTEGER`;
    await this.workers.each(message, batches, async (db, { query, spent }) => {
      // These encodings are the quickest to write and read once, and only DuckDB has to read them.
      const written = await db.rows<Shard>(`
        WITH written AS (
          COPY (${query} ORDER BY ${ORDER}) TO ${literal(join(this.folder, String(this.batches++)))}
          (FORMAT parquet, PARQUET_VERSION v2, COMPRESSION lz4_raw, DICTIONARY_SIZE_LIMIT 0, WRITE_BLOOM_FILTER false,
            ROW_GROUP_SIZE ${Math.ceil(this.batchRows / FAN_OUT)}, ROW_GROUPS_PER_FILE 1, RETURN_STATS))
        SELECT filename AS path, count AS "rows", ${bound('min')} AS first, ${bound('max')} AS last FROM written WHERE count > 0`);
      shards.push(...written);
      await Promise.all(spent.map(({ path }) => rm(path)));
    });
    return shards;
  }
}

/** How many times over the samples would be read if each slice took its own from these shards. */
function timesRead(shards: Shard[]): number {
  return sumBy(shards, ({ rows, first, last }) => rows * (last - first + 1)) / sumBy(shards, ({ rows }) => rows);
}

function read(shards: Shard[]): string {
  return readFiles(shards.map(({ path }) => path));
}
