import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';

/** Samples that stay in Parquet files. */
export interface SampleFiles {
  paths: string[];
  /** A query for the samples in some of the files, with their places as `hpcnb_file` (an index) and `hpcnb_row`. */
  select(paths: string[]): string;
}

/** The samples behind one part: some whole nodes, or a period of one big node. */
export interface Slice {
  index: number;
  first: string;
  last: string;
  /** In microseconds since 1970, `from` up to `until`. */
  period?: { from: number; until: number };
  rows: number;
  /** Whether the files seem to hold these samples by node and time. */
  inOrder: boolean;
}

/** Rows `low` to `high` of a file. */
export interface Extent {
  file: number;
  low: number;
  high: number;
}

export interface Survey {
  slices: Slice[];
  /** Where each slice's samples are, in order; undefined if they are so scattered that regrouping is cheaper. */
  extents: Extent[][] | undefined;
  /** The number of rows in each file, up to its last usable sample. */
  fileRows: Map<number, number>;
}

/** A reader decodes whole row groups, which have about this many rows. */
export const ROW_GROUP = 122_880;
/** Opening a file costs about as much as reading this many rows. */
const OPENING_COST = 5000;
/** Regrouping costs about as much as reading the samples this many times. */
const REGROUPING_COST = 8;
/** A node with fewer rows is cheaper to sort with its neighbours than to read by itself. */
const FEW_ROWS = 30_000;

/** SQL that is true of a slice's samples. */
export function inSlice({ first, last, period }: Pick<Slice, 'first' | 'last' | 'period'>): string {
  const nodes = first === last ? `node = ${literal(first)}` : `node BETWEEN ${literal(first)} AND ${literal(last)}`;
  if (!period) return nodes;
  return `${nodes} AND timestamp >= make_timestamp(${period.from}) AND timestamp < make_timestamp(${period.until})`;
}

/** Slices as a table: `slice`, `first`, `last`, `since` and `until`, with times in microseconds. */
export function sliceTable(slices: Slice[]): string {
  const rows = slices.map(
    ({ index, first, last, period = { from: -9e15, until: 9e15 } }) =>
      `(${[index, literal(first), literal(last), period.from, period.until].join(', ')})`,
  );
  return `(VALUES ${rows.join(', ')}) slices(slice, first, last, since, until)`;
}

/** Finds where each node's samples are, and cuts them into slices of about `budget` rows, in the order of the export. */
export async function survey(db: Runner, files: SampleFiles, budget: number): Promise<Survey> {
  await db.run(`CREATE OR REPLACE TEMP TABLE hpcnb_survey AS
    SELECT *, max(high) OVER (PARTITION BY file) + 1 AS size FROM (
      SELECT node, hpcnb_file AS file, count(*) AS "rows", min(hpcnb_row) AS low, max(hpcnb_row) AS high,
        epoch_us(min(timestamp)) AS earliest, epoch_us(max(timestamp)) AS latest
      FROM (${files.select(files.paths)}) WHERE node IS NOT NULL AND timestamp IS NOT NULL GROUP BY node, hpcnb_file)`);
  const sizes = await db.rows<{ file: number; size: number }>(
    'SELECT DISTINCT file, size FROM hpcnb_survey ORDER BY file',
  );
  const nodes = await db.rows<NodeSamples>(`
    SELECT node, sum("rows") AS "rows", min(earliest) AS since, max(latest) + 1 AS until,
      bool_and("rows" = high + 1 - low) AS together, arg_min(follows, earliest) AS follows
    FROM (
      SELECT *, coalesce((file, low - 1) = lag((file, high)) OVER listed OR (low = 0 AND lag(high + 1 = size) OVER listed), false) AS follows
      FROM hpcnb_survey WINDOW listed AS (ORDER BY node, earliest))
    WHERE node IN (SELECT node FROM hpcnb.spans) GROUP BY node ORDER BY node`);
  const slices = cut(nodes, budget);
  const extents = await locate(db, slices);
  await db.run('DROP TABLE hpcnb_survey');
  return { slices, extents, fileRows: new Map(sizes.map(({ file, size }) => [file, size])) };
}

interface NodeSamples {
  node: string;
  rows: number;
  since: number;
  until: number;
  /** Whether no other node's rows come between its own in a file. */
  together: boolean;
  /** Whether its rows come straight after those of the node before. */
  follows: boolean;
}

function cut(nodes: NodeSamples[], budget: number): Slice[] {
  const slices: Slice[] = [];
  for (const { node, rows, since, until, together, follows } of nodes) {
    const open = slices.at(-1);
    const standsAlone = together && !follows && rows >= FEW_ROWS;
    if (open && !open.period && open.rows + rows <= budget && !standsAlone) {
      Object.assign(open, { last: node, rows: open.rows + rows, inOrder: open.inOrder && together && follows });
      continue;
    }
    const count = Math.ceil(rows / budget);
    const edge = (step: number): number => since + Math.round((until - since) * (step / count));
    for (let step = 0; step < count; step++) {
      const slice = { index: slices.length, first: node, last: node, rows: rows / count, inOrder: true };
      slices.push(count > 1 ? { ...slice, period: { from: edge(step), until: edge(step + 1) } } : slice);
    }
  }
  // With nothing to join, one empty part still gives the columns.
  return slices.length > 0 ? slices : [{ index: 0, first: '', last: '', rows: 0, inOrder: true }];
}

async function locate(db: Runner, slices: Slice[]): Promise<Extent[][] | undefined> {
  const extents = `
    SELECT slice, file, min(low) AS low, max(high) AS high, any_value(size) AS size, min((node, earliest)) AS position
    FROM hpcnb_survey
    JOIN (FROM (SELECT DISTINCT node FROM hpcnb_survey) JOIN ${sliceTable(slices)} ON node BETWEEN first AND last) USING (node)
    WHERE earliest < until AND latest >= since GROUP BY slice, file`;
  const { reads } = await db.row<{ reads: number | null }>(`
    SELECT sum(least(size, high - low + ${ROW_GROUP}) + ${OPENING_COST}) / (SELECT sum("rows") FROM hpcnb_survey) AS reads FROM (${extents})`);
  if (slices.length > REGROUPING_COST && (reads ?? 0) > REGROUPING_COST) return undefined;
  const found = slices.map((): Extent[] => []);
  const rows = await db.rows<Extent & { slice: number }>(
    `SELECT slice, file, low, high FROM (${extents}) ORDER BY position`,
  );
  for (const row of rows) found[row.slice]?.push(row);
  return found;
}

/** A query for a slice's samples, in the order of its extents. */
export function readExtents(files: SampleFiles, slice: Slice, extents: Extent[]): string {
  const [first = { file: 0, low: 0, high: -1 }, ...more] = extents;
  const paths = [first, ...more].map(({ file }) => files.paths[file] ?? '');
  // Row numbers let the reader skip row groups even in a file without statistics.
  const rows = more.length === 0 ? ` AND hpcnb_row BETWEEN ${first.low} AND ${first.high}` : '';
  return `SELECT * EXCLUDE (hpcnb_file, hpcnb_row) FROM (${files.select(paths)}) WHERE ${inSlice(slice)}${rows}`;
}
