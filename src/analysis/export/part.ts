import { rename } from 'node:fs/promises';
import type { Runner } from '../../engine/runner';
import { fileList, identifier, literal, selectList } from '../../engine/sql';
import { bucketed, contains, sameBucket } from '../join/match';
import { columnsOf, type Layout } from './layout';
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

  constructor(
    private readonly layout: Layout,
    private readonly bucket: number,
  ) {}

  /** `samples` is a query for the slice's samples. `inOrder` says that they seem to come by node and time. */
  async write(db: Runner, slice: Slice, samples: string, inOrder: boolean, path: string): Promise<void> {
    const draft = `${path}.draft`;
    const copy = (query: string): Promise<void> => {
      const sql = `COPY (\n${query}\n) TO ${literal(draft)} (${PARQUET}, PRESERVE_ORDER true, USE_TMP_FILE false)`;
      if (!this.shown) db.task.onSql?.(`-- The first of the parts\n${sql}`);
      this.shown = true;
      return db.run(sql);
    };
    const joined = this.lookUp(slice, samples);
    const sorted = `${joined}\nORDER BY ${this.layout.order.map(identifier).join(', ')}`;
    const trusting = inOrder && !this.distrusted;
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
    const spans = `(FROM hpcnb.export_spans WHERE ${inSlice({ first: slice.first, last: slice.last })}${during})`;
    const fields = [
      'hpcnb_start',
      'hpcnb_run',
      'from_time',
      'until_time',
      ...columnsOf(layout, 'allocation').map(({ name }) => identifier(name)),
    ];
    const holder = { sample: 'matched', allocation: 'matched.hpcnb_span', job: 'job' };
    const columns = layout.columns.map(
      ({ name, side, sql }) => `${holder[side]}.${side === 'sample' ? sql : identifier(name)} AS ${identifier(name)}`,
    );
    return `SELECT ${selectList(columns)}
FROM (
  SELECT reading.*, unnest(list_filter(listed.spans, lambda hpcnb_each: ${contains('hpcnb_each', 'reading.timestamp')})) AS hpcnb_span
  FROM (${samples}) reading
  JOIN (
    SELECT node, bucket, list_sort(list(struct_pack(${fields.join(', ')}))) AS spans
    FROM (${bucketed(spans, bucket)}) GROUP BY node, bucket) listed
  ON ${sameBucket('reading', 'listed', bucket)}) matched
JOIN (FROM hpcnb.export_jobs WHERE hpcnb_run IN (SELECT hpcnb_run FROM ${spans})) job ON job.hpcnb_run = matched.hpcnb_span.hpcnb_run`;
  }

  /** Neither the input's order nor DuckDB's keeping of it is taken on trust. */
  private async isSorted(db: Runner, path: string): Promise<boolean> {
    const before = this.layout.order
      .map(identifier)
      .reduceRight(
        (tie, key) => `${key} < lag(${key}) OVER () OR (${key} = lag(${key}) OVER () AND (${tie}))`,
        'false',
      );
    const faults = await db.rows(
      `SELECT 1 FROM read_parquet(${fileList([path])}, hive_partitioning = false) QUALIFY ${before} LIMIT 1`,
    );
    return faults.length === 0;
  }
}
