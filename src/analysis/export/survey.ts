import type { SampleFiles } from '../../engine/parquet/sampleFiles';
import type { Runner } from '../../engine/runner';
import type { Reading } from './part';
import { inSlice, slicesByNode, type Slice, type NodeSamples } from './slices';

export interface FileContents {
  path: string;
  /** Up to its last usable sample. */
  rows: number;
  /** In microseconds since 1970. */
  earliest: number;
  latest: number;
}

/** A reader decodes whole row groups, which have about this many rows. */
export const ROW_GROUP = 122_880;
/** Opening a file costs about as much as reading this many rows. */
const OPENING_COST = 5000;
/** Regrouping costs about as much as reading the samples this many times. */
const REGROUPING_COST = 8;

/** A span takes about as much of a worker's memory as this many samples. */
const SPAN_COST = 8;

/** Where each node's samples are, from one pass over the nodes and times. */
export class Survey {
  private constructor(
    private readonly db: Runner,
    private readonly files: SampleFiles,
  ) {}

  static async use<T>(db: Runner, files: SampleFiles, work: (survey: Survey) => Promise<T>): Promise<T> {
    await db.run(`CREATE OR REPLACE TABLE hpcnb.survey AS
      SELECT *, max(high) OVER (PARTITION BY file) + 1 AS size FROM (
        SELECT node, hpcnb_file AS file, count(*) AS "rows", min(hpcnb_row) AS low, max(hpcnb_row) AS high,
          epoch_us(min(timestamp)) AS earliest, epoch_us(max(timestamp)) AS latest
        FROM (${files.select(files.paths)}) WHERE node IS NOT NULL AND isfinite(timestamp) GROUP BY node, hpcnb_file)`);
    // The task may have been stopped, and would then run nothing more.
    return work(new Survey(db, files)).finally(() => db.connection.native.run('DROP TABLE hpcnb.survey'));
  }

  /** The nodes that have both samples and jobs, in order. Stacked spans can outnumber the samples, so they count too. */
  nodes(stacked: boolean): Promise<NodeSamples[]> {
    return this.db.rows(`
      WITH sampled AS (
        SELECT node, sum("rows") AS "rows", min(earliest) AS since, max(latest) + 1 AS until,
          bool_and("rows" = high + 1 - low) AS together, arg_min(follows, earliest) AS follows
        FROM (
          SELECT *, coalesce((file, low - 1) = lag((file, high)) OVER listed OR (low = 0 AND lag(high + 1 = size) OVER listed), false) AS follows
          FROM hpcnb.survey WINDOW listed AS (ORDER BY node, earliest))
        GROUP BY node)
      SELECT sampled.*, "rows" * least(1, greatest(0.25, held / (until - since))) + spans * ${stacked ? SPAN_COST : 0} AS busy FROM sampled JOIN (
        SELECT node, count(*) AS spans, sum(greatest(0, least(epoch_us(until_time), until) - greatest(epoch_us(from_time), since))) AS held
        FROM hpcnb.spans JOIN sampled USING (node) GROUP BY node) USING (node)
      ORDER BY node`);
  }

  /** The files that hold samples, earliest first. */
  async contents(): Promise<FileContents[]> {
    const rows = await this.db.rows<Omit<FileContents, 'path'> & { file: number }>(`
      SELECT file, max(size) AS "rows", min(earliest) AS earliest, max(latest) AS latest FROM hpcnb.survey GROUP BY file ORDER BY 3, 1`);
    return rows.map(({ file, ...rest }) => ({ path: this.files.paths[file] ?? '', ...rest }));
  }

  /** How to read each slice's samples; undefined if they are so scattered that regrouping is cheaper. */
  async readings(slices: Slice[]): Promise<Reading[] | undefined> {
    const extents = `
      SELECT slice, file, min(low) AS low, max(high) AS high, any_value(size) AS size, min(node) AS first, min(earliest) AS earliest
      FROM hpcnb.survey JOIN ${slicesByNode(slices, 'hpcnb.survey')} USING (node)
      WHERE survey.earliest < until AND latest >= since GROUP BY slice, file`;
    if (slices.length > REGROUPING_COST) {
      const { reads } = await this.db.row<{ reads: number }>(`
        SELECT sum(least(size, high - low + ${ROW_GROUP}) + ${OPENING_COST}) / (SELECT sum("rows") FROM hpcnb.survey) AS reads FROM (${extents})`);
      if (reads > REGROUPING_COST) return undefined;
    }
    const found = await this.db.rows<{ slice: number; files: number[]; low: number; high: number }>(`
      SELECT slice, list(file ORDER BY first, earliest, file) AS files, min(low) AS low, max(high) AS high
      FROM (${extents}) GROUP BY slice`);
    const bySlice = new Map(found.map((extent) => [extent.slice, extent]));
    return slices.map((slice, index) => {
      const { files, low, high } = bySlice.get(index) ?? { files: [0], low: 0, high: -1 };
      const query = `${samplesBetween(this.files, files, low, high)} AND ${inSlice(slice)}`;
      return { query, sortBy: slice.inOrder ? undefined : 'node, timestamp' };
    });
  }
}

/** A query for some rows of some files. Row numbers let the reader skip row groups even in a file without statistics. */
export function samplesBetween(files: SampleFiles, indexes: number[], low: number, high: number): string {
  const query = files.select(indexes.map((index) => files.paths[index] ?? ''));
  return `SELECT * EXCLUDE (hpcnb_file, hpcnb_row) FROM (${query}) WHERE hpcnb_row BETWEEN ${low} AND ${high}`;
}
