import { literal } from '../../engine/sql';

/** What a survey finds of one node. Times are microseconds since 1970. */
export interface NodeSamples {
  node: string;
  rows: number;
  /** About how many of them a job takes, since only those are ever sorted, and what its stacked spans come to. */
  busy: number;
  since: number;
  until: number;
  /** Whether no other node's rows come between its own in a file. */
  together: boolean;
  /** Whether its rows come straight after those of the node before. */
  follows: boolean;
}

/** The samples behind one part: some whole nodes, or a period of one big node. */
export interface Slice {
  index: number;
  first: string;
  last: string;
  period?: { from: number; until: number };
  busy: number;
  /** Whether the files seem to hold these samples by node and time. */
  inOrder: boolean;
}

/** A node with fewer rows is cheaper to sort with its neighbours than to read by itself. */
const FEW_ROWS = 30_000;

/** Cuts the nodes into slices of up to `budget` busy rows, in the order of the export. */
export function cut(nodes: NodeSamples[], budget: number): Slice[] {
  const slices: Slice[] = [];
  for (const { node, rows, busy, since, until, together, follows } of nodes) {
    const open = slices.at(-1);
    const standsAlone = together && !follows && rows >= FEW_ROWS;
    if (open && !open.period && open.busy + busy <= budget && !standsAlone) {
      Object.assign(open, { last: node, busy: open.busy + busy, inOrder: open.inOrder && together && follows });
      continue;
    }
    const count = Math.ceil(busy / budget);
    const edge = (step: number): number => since + Math.round((until - since) * (step / count));
    for (let step = 0; step < count; step++) {
      const slice = { index: slices.length, first: node, last: node, busy: busy / count, inOrder: true };
      slices.push(count > 1 ? { ...slice, period: { from: edge(step), until: edge(step + 1) } } : slice);
    }
  }
  // With nothing to join, one empty part still gives the columns.
  return slices.length > 0 ? slices : [{ index: 0, first: '', last: '', busy: 0, inOrder: true }];
}

/** SQL that is true of the rows of a slice's nodes. */
export function onNodes({ first, last }: Slice): string {
  return first === last ? `node = ${literal(first)}` : `node BETWEEN ${literal(first)} AND ${literal(last)}`;
}

/** SQL that is true of a slice's samples. */
export function inSlice(slice: Slice): string {
  const { period } = slice;
  if (!period) return onNodes(slice);
  return `${onNodes(slice)} AND timestamp >= make_timestamp(${period.from}) AND timestamp < make_timestamp(${period.until})`;
}

/** A table with each node of `relation` once for each of its slices: `slice`, a place in the list, from `since` up to `until`. */
export function slicesByNode(slices: Slice[], relation: string): string {
  const rows = slices.map(
    ({ first, last, period = { from: -9e15, until: 9e15 } }, place) =>
      `(${[place, literal(first), literal(last), period.from, period.until].join(', ')})`,
  );
  return `(SELECT node, slice, since, until FROM (SELECT DISTINCT node FROM ${relation})
    JOIN (VALUES ${rows.join(', ')}) slices(slice, first, last, since, until) ON node BETWEEN first AND last)`;
}
