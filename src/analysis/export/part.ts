import { rename } from 'node:fs/promises';
import type { Runner } from '../../engine/runner';
import { identifier, literal, readFiles, selectList } from '../../engine/sql';
import { bucketed, contains, sameBucket } from '../join/match';
import type { Layout } from './layout';
import { inSlice, type Slice } from './slices';

/**
 * Row groups this small stay in the processor's cache while they are encoded. Most metrics have few values or
 * nearly all different ones, so a dictionary is given up early. Version 1 encodings are ones that Spark reads.
 */
const PARQUET =
  'FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE 16384, DICTIONARY_SIZE_LIMIT 1000, WRITE_BLOOM_FILTER false';

/** Writes the joined rows of slices, each to its own sorted file. */
export class PartWriter {
  /** Once one slice has come out of order, the rest are sorted from the start. */
  private distrusted = false;
  private shown = false;

  private constructor(
    private readonly layout: Layout,
    private readonly bucket: number,
    private readonly holders: string,
  ) {}

  /** Hands the small side to the workers as a file at `path`: each span, with the layout's columns that are not a sample's. */
  static async create(db: Runner, layout: Layout, bucket: number, path: string): Promise<PartWriter> {
    await db.define(`COPY (
SELECT span.rowid AS hpcnb_span, * FROM hpcnb.export_spans span JOIN hpcnb.export_jobs USING (hpcnb_run) ORDER BY hpcnb_span
) TO ${literal(path)} (FORMAT parquet, ROW_GROUP_SIZE 8192)`);
    // Each sample gets a copy of its bucket's list, so narrower buckets than the hash join's pay.
    return new PartWriter(layout, Math.ceil(bucket / 4), readFiles([path]));
  }

  /** `samples` is a query for the slice's samples. */
  async write(db: Runner, slice: Slice, samples: string, path: string): Promise<void> {
    const draft = `${path}.draft`;
    const copy = (query: string): Promise<void> => {
      const sql = `COPY (\n${query}\n) TO ${literal(draft)} (${PARQUET}, USE_TMP_FILE false)`;
      if (!this.shown) db.task.onSql?.(`-- The first of the parts\n${sql}`);
      this.shown = true;
      return db.run(sql);
    };
    const joined = this.lookUp(slice, samples);
    const sorted = `${joined}\nORDER BY ${this.layout.order.map(identifier).join(', ')}`;
    const trusting = slice.inOrder && !this.distrusted;
    await copy(trusting ? joined : sorted);
    if (trusting && !(await this.isSorted(db, draft))) {
      this.distrusted = true;
      await copy(sorted);
    }
    await rename(draft, path);
  }

  /**
   * The join, in a form that keeps the samples' order, so that wide rows need no sort: each sample finds one row,
   * which lists its bucket's spans by start and run.
   */
  private lookUp(slice: Slice, samples: string): string {
    const { layout, bucket } = this;
    const during = slice.period
      ? ` AND until_time > make_timestamp(${slice.period.from}) AND from_time < make_timestamp(${slice.period.until})`
      : '';
    const spans = `(FROM ${this.holders} WHERE ${inSlice({ first: slice.first, last: slice.last })}${during})`;
    const columns = layout.columns.map(
      ({ name, side, sql }) =>
        `${side === 'sample' ? `matched.${sql}` : `holder.${identifier(name)}`} AS ${identifier(name)}`,
    );
    return `SELECT ${selectList(columns)}
FROM (
  SELECT reading.*, unnest([hpcnb_each.hpcnb_span FOR hpcnb_each IN listed.spans IF ${contains('hpcnb_each', 'reading.timestamp')}]) AS hpcnb_span
  FROM (${samples}) reading
  JOIN (
    SELECT node, bucket, list_sort(list(struct_pack(hpcnb_start, hpcnb_run, hpcnb_span, from_time, until_time))) AS spans
    FROM (${bucketed(spans, bucket)}) GROUP BY node, bucket) listed
  ON ${sameBucket('reading', 'listed', bucket)}) matched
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
