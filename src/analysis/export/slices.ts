import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';

/** Samples that stay in Parquet files. */
export interface SampleFiles {
  paths: string[];
  /** A query for the samples in some of the files, with their places as `hpcnb_file` (an index) and `hpcnb_row`. */
  select(paths: string[]): string;
}

/** Rows `low` to `high` of a file, which hold samples of the nodes from `first` to `last` and perhaps of others. */
export interface Extent {
  file: number;
  low: number;
  high: number;
  first: string;
  last: string;
}

/** The samples behind one part: some whole nodes, or a period of one big node. */
export interface Slice {
  index: number;
  first: string;
  last: string;
  /** In microseconds since 1970, `from` up to `until`. */
  period?: { from: number; until: number };
  rows: number;
  /** Where the samples are, in node order. Only known if the files keep each node's samples together. */
  extents: Extent[];
}

export interface Survey {
  slices: Slice[];
  /** Whether to read slices straight from their extents. */
  grouped: boolean;
  /** The number of rows in each file, up to its last usable sample. */
  fileRows: Map<number, number>;
}

/** A reader decodes whole row groups, which have about this many rows. */
export const ROW_GROUP = 122_880;
/** Regrouping costs about as much as reading the samples this many times. */
export const REGROUP_COST = 8;
/** One statement can read this many extents before planning it outweighs running it. */
const MOST_EXTENTS = 48;

/** SQL that is true of a slice's samples. */
export function inSlice({ first, last, period }: Pick<Slice, 'first' | 'last' | 'period'>): string {
  const nodes = first === last ? `node = ${literal(first)}` : `node BETWEEN ${literal(first)} AND ${literal(last)}`;
  if (!period) return nodes;
  return `${nodes} AND timestamp >= make_timestamp(${period.from}) AND timestamp < make_timestamp(${period.until})`;
}

/** Finds where each node's samples are, and cuts them into slices of about `budget` rows, in the order of the export. */
export async function survey(db: Runner, files: SampleFiles | undefined, budget: number): Promise<Survey> {
  const located = files
    ? `(${files.select(files.paths)})`
    : '(SELECT *, 0 AS hpcnb_file, rowid AS hpcnb_row FROM hpcnb.samples)';
  await db.run(`CREATE OR REPLACE TEMP TABLE hpcnb_survey AS
    SELECT node, hpcnb_file AS file, count(*) AS "rows", min(hpcnb_row) AS low, max(hpcnb_row) AS high,
      epoch_us(min(timestamp)) AS since, epoch_us(max(timestamp)) + 1 AS until
    FROM ${located} WHERE node IS NOT NULL AND timestamp IS NOT NULL GROUP BY node, hpcnb_file`);
  const perFile = await db.rows<{ file: number; size: number }>(
    'SELECT file, max(high) + 1 AS size FROM hpcnb_survey GROUP BY file ORDER BY file',
  );

  // Neighbouring nodes that follow each other in a file are read at once, so only a break costs a row group.
  const { grouped } = await db.row<{ grouped: boolean | null }>(`
    SELECT sum(high + 1 - low + CASE WHEN follows THEN 0 ELSE least(size, ${ROW_GROUP}) + 10_000 END)
      <= ${REGROUP_COST} * sum("rows") AND sum(high + 1 - low) <= 2 * sum("rows") AS grouped
    FROM (SELECT *, max(high) OVER (PARTITION BY file) AS size, (file, low - 1) = lag((file, high)) OVER (ORDER BY node, since) AS follows FROM hpcnb_survey)`);
  const nodes = await db.rows<NodeSamples>(`
    SELECT node, sum("rows") AS "rows", min(since) AS since, max(until) AS until,
      ${grouped && files ? 'list(struct_pack(file, low, high, since, until) ORDER BY since, file)' : '[]'} AS places
    FROM hpcnb_survey WHERE node IN (SELECT node FROM hpcnb.export_spans) GROUP BY node ORDER BY node`);
  await db.run('DROP TABLE hpcnb_survey');
  return {
    slices: cut(nodes, budget),
    grouped: !!grouped,
    fileRows: new Map(perFile.map(({ file, size }) => [file, size])),
  };
}

interface NodeSamples {
  node: string;
  rows: number;
  since: number;
  until: number;
  places: { file: number; low: number; high: number; since: number; until: number }[];
}

function cut(nodes: NodeSamples[], budget: number): Slice[] {
  const slices: Slice[] = [];
  for (const { node, rows, since, until, places } of nodes) {
    const extents = (from: number, to: number): Extent[] =>
      places
        .filter((place) => place.since < to && place.until > from)
        .map(({ file, low, high }) => ({ file, low, high, first: node, last: node }));
    const open = slices.at(-1);
    const count = Math.ceil(rows / budget);
    if (open && !open.period && open.rows + rows <= budget && open.extents.length + places.length <= MOST_EXTENTS) {
      open.last = node;
      open.rows += rows;
      for (const extent of extents(since, until)) append(open.extents, extent);
      continue;
    }
    const edge = (step: number): number => since + Math.round((until - since) * (step / count));
    for (let step = 0; step < count; step++) {
      const period = { from: edge(step), until: edge(step + 1) };
      const slice = {
        index: slices.length,
        first: node,
        last: node,
        rows: rows / count,
        extents: extents(period.from, period.until),
      };
      slices.push(count > 1 ? { ...slice, period } : slice);
    }
  }
  return slices;
}

function append(extents: Extent[], next: Extent): void {
  const last = extents.at(-1);
  if (last?.file === next.file && last.high + 1 === next.low) Object.assign(last, { high: next.high, last: next.last });
  else extents.push(next);
}

/** A query for a slice's samples, in the order of its extents. */
export function readExtents(files: SampleFiles, { extents, ...slice }: Slice): string {
  const path = ({ file }: Extent): string => files.paths[file] ?? '';
  const read = (paths: string[], filter: string): string =>
    `SELECT * EXCLUDE (hpcnb_file, hpcnb_row) FROM (${files.select(paths)}) WHERE ${filter}`;
  if (extents.length === 0) return read(files.paths.slice(0, 1), 'false');
  // One node in many small files.
  if (extents.length > 4 && slice.first === slice.last) return read(extents.map(path), inSlice(slice));
  return extents
    .map((extent) =>
      read(
        [path(extent)],
        `hpcnb_row BETWEEN ${extent.low} AND ${extent.high} AND ${inSlice({ ...slice, ...extent })}`,
      ),
    )
    .join('\nUNION ALL\n');
}
