import { rename } from 'node:fs/promises';
import type { Runner } from '../../engine/runner';
import { identifier, literal, readFiles, selectList } from '../../engine/sql';
import { eachBatch } from '../../engine/stored';
import { SHARE_COLUMNS } from '../join/jobSamples';
import type { Join } from '../join/join';
import { bucketed, contains, duckdb, sameBucket } from '../join/match';
import { CONTRIBUTIONS, shareOf, TOTALS, type Total } from '../join/sharing';
import { hasShares, selectSide, type Layout } from './layout';
import { onNodes, type Slice } from './slices';
import { spilling } from './workers';

/**
 * Row groups this small stay in the processor's cache while they are encoded. Plain values under a light zstd are
 * quicker to write than dictionaries under snappy, and smaller. Version 1 encodings are ones that Spark reads.
 */
const PARQUET =
  'FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL -1, ROW_GROUP_SIZE 16384, DICTIONARY_SIZE_LIMIT 0, WRITE_BLOOM_FILTER false';

/** Each sample gets a copy of its bucket's list of spans, so narrower buckets than the hash join's pay. */
export function lookUpBucket({ bucket }: Join): number {
  return bucket - 2;
}

/** A query for a slice's samples, and the keys that put them in order if they do not come so. */
export interface Reading {
  query: string;
  sortBy?: string | undefined;
}

/** Writes the joined rows of slices, each to its own sorted file. */
export class PartWriter {
  /**
   * Rises with each part that came out in order without a sort of the joined rows, and falls with each that did not.
   * Even ordered samples fail now and then, so only a run of failures ends the attempts.
   */
  private credit = 2;
  private shown = false;

  private constructor(
    private readonly layout: Layout,
    private readonly join: Join,
    private readonly holders: string,
  ) {}

  /** Hands the small side to the workers as files that start with `stem`: each span, with its own columns and its job's. */
  static async create(db: Runner, layout: Layout, join: Join, stem: string): Promise<PartWriter> {
    const unshared = { ...layout, columns: layout.columns.filter(({ name }) => !SHARE_COLUMNS.includes(name)) };
    const columns = [
      'node, from_time, until_time, start_time AS hpcnb_start, run_id AS hpcnb_run, allocation AS hpcnb_span',
      ...totalsFor(layout).map((name) => `${CONTRIBUTIONS[name]} AS hpcnb_${name}`),
      ...selectSide(unshared, 'allocation'),
    ];
    const file = (index: number): string => `${stem}-${index}.parquet`;
    await eachBatch(db, 'Sorting the allocations', join.batches, (nodes, index) =>
      db[index === 0 ? 'define' : 'run'](`COPY (
FROM (SELECT ${selectList(columns)}\nFROM hpcnb.spans WHERE from_time < until_time AND ${nodes})
JOIN (SELECT ${selectList(['run_id AS hpcnb_run', ...selectSide(layout, 'job')])}\nFROM hpcnb.jobs) USING (hpcnb_run)
ORDER BY node, from_time
) TO ${literal(file(index))} (FORMAT parquet, ROW_GROUP_SIZE 8192)`),
    );
    return new PartWriter(layout, join, readFiles(join.batches.map((_, index) => file(index))));
  }

  async write(db: Runner, slice: Slice, { query: samples, sortBy }: Reading, path: string): Promise<void> {
    const draft = `${path}.draft`;
    const copy = (query: string): Promise<void> => {
      const sql = `COPY (\n${query}\n) TO ${literal(draft)} (${PARQUET}, PRESERVE_ORDER true, USE_TMP_FILE false)`;
      if (!this.shown) db.task.onSql?.(`-- The first of the parts\n${sql}`);
      this.shown = true;
      return db.run(sql);
    };
    let sorted = false;
    if (this.credit > 0) {
      await copy(this.lookUp(slice, samples, sortBy));
      sorted = await this.isSorted(db, draft);
      this.credit += sorted ? 1 : -1;
    }
    if (!sorted) {
      const { columns, order } = this.layout;
      await spilling(db, columns.length, () =>
        copy(`${this.lookUp(slice, samples)}\nORDER BY ${order.map(identifier).join(', ')}`),
      );
    }
    await rename(draft, path);
  }

  /**
   * The join, in a form that keeps the samples' order, so that wide rows need no sort: each sample finds one row,
   * which lists its bucket's spans by start and run.
   */
  private lookUp(slice: Slice, samples: string, sortBy?: string): string {
    const { layout, join } = this;
    const bucket = lookUpBucket(join);
    const { period } = slice;
    const during = period
      ? ` AND until_time > make_timestamp(${period.from}) AND from_time < make_timestamp(${period.until})`
      : '';
    const spans = `(FROM ${this.holders} WHERE ${onNodes(slice)}${during})`;
    const totals = totalsFor(layout);
    const listed = [
      'hpcnb_start',
      'hpcnb_run',
      'hpcnb_span',
      'from_time',
      'until_time',
      ...totals.map((name) => `hpcnb_${name}`),
    ];
    const ofPresent = (field: string): string => `[hpcnb_each.${field} FOR hpcnb_each IN hpcnb_present]`;
    const sums = totals.map((name) => `, list_sum(${ofPresent(`hpcnb_${name}`)})::BIGINT AS hpcnb_${name}`);
    const own = (name: Total): string =>
      join.stacked && name === 'jobs'
        ? '(1 / len(list_filter(matched.hpcnb_runs, lambda hpcnb_each: hpcnb_each = holder.hpcnb_run)))'
        : `holder.hpcnb_${name}`;
    const total = (name: Total): string =>
      join.stacked && name === 'jobs' ? 'list_unique(matched.hpcnb_runs)' : `matched.hpcnb_${name}`;
    if (join.stacked) sums.push(`, ${ofPresent('hpcnb_run')} AS hpcnb_runs`);
    const shared = new Map([
      ['jobs_on_node', `${total('jobs')}::INTEGER`],
      ['share', shareOf(join.options.split, own, total)],
    ]);
    const columns = layout.columns.map(
      ({ name, side, sql }) =>
        `${side === 'sample' ? `matched.${sql}` : (shared.get(name) ?? `holder.${identifier(name)}`)} AS ${identifier(name)}`,
    );
    // One node's buckets are a short run of integers, which DuckDB looks up with no hashing.
    const keys =
      slice.first === slice.last
        ? `${duckdb.bucket('reading.timestamp', bucket)} = listed.bucket`
        : sameBucket('reading', 'listed', bucket);
    return `SELECT ${selectList(columns)}
FROM (
  SELECT * EXCLUDE (hpcnb_spans), unnest(hpcnb_spans) AS hpcnb_span
  FROM (
    SELECT * EXCLUDE (hpcnb_present), ${ofPresent('hpcnb_span')} AS hpcnb_spans${sums.join('')}
    FROM (
      SELECT reading.*, list_filter(listed.spans, lambda hpcnb_each: ${contains('hpcnb_each', 'reading.timestamp')}) AS hpcnb_present
      FROM (${samples}) reading
      JOIN (
        SELECT node, bucket, list_sort(list(struct_pack(${listed.join(', ')}))) AS spans
        FROM (${bucketed(spans, bucket)}) GROUP BY node, bucket) listed
      ON ${keys})
    ${sortBy ? `WHERE len(hpcnb_present) > 0 ORDER BY ${sortBy}` : ''})) matched
JOIN ${spans} holder ON holder.hpcnb_span = matched.hpcnb_span`;
  }

  /** Neither the input's order nor DuckDB's keeping of it is taken on trust. */
  private async isSorted(db: Runner, path: string): Promise<boolean> {
    const before = this.layout.order
      .map(identifier)
      .reduceRight(
        (tie, key) => `${key} < lag(${key}) OVER () OR (${key} = lag(${key}) OVER () AND (${tie}))`,
        'false',
      );
    const faults = await db.rows(`SELECT 1 FROM ${readFiles([path])} QUALIFY ${before} LIMIT 1`);
    return faults.length === 0;
  }
}

/** The totals over the jobs on a node that the layout's columns need. */
function totalsFor(layout: Layout): Total[] {
  return hasShares(layout) ? TOTALS : [];
}
