import { columnOf } from '../columns';
import type { Transform } from '../vega';
import { keysOf, measureOf, measuresOf, partition, tally } from './aggregate';
import { column, number, select, Untranslatable, valid, withColumns, type Relation, type Value } from './relation';
import type { Workspace } from './workspace';

interface Window extends Transform {
  sort?: { field: string[]; order: string[] };
  frame?: [number | null, number | null];
  ignorePeers?: boolean;
  params?: (number | null)[];
}

/** Operations that give equal rows the same value, whatever the frame. */
const RANKS = ['rank', 'dense_rank', 'percent_rank', 'cume_dist'];
const CUMULATIVE = ['cume_dist', 'count', 'sum'];

/** Vega's `window`, which is how Vega-Lite writes a cumulative distribution, a rank or a moving average. */
export async function window(work: Workspace, input: Relation, transform: Window): Promise<Relation> {
  const { sort = { field: [], order: [] }, frame = [null, 0], ignorePeers, params = [] } = transform;
  const [keys, measures] = [keysOf(transform), measuresOf(transform)];
  const hasPeers = sort.field.length > 0 && !ignorePeers;
  const isRange = frame.every((end) => end === null) || (hasPeers && frame.every((end) => !end));
  const isCumulative = isRange && hasPeers && measures.every(({ op }) => CUMULATIVE.includes(op as string));
  if (input.weight && !isCumulative) throw new Untranslatable('a window after a distribution');
  const rows = isCumulative ? await tally(work, input) : input;

  const sorted = sort.field.map((field) => column(rows, columnOf(field)));
  const terms = sorted.map((value, i) => {
    const sql = value.kind === 'number' ? valid(value) : value.sql;
    return `${sql} ${sort.order[i] === 'descending' ? 'DESC NULLS LAST' : 'NULLS FIRST'}`;
  });
  const over = (order: string[], bounds = ''): string =>
    `OVER (${partition(rows, keys)} ${order.length ? `ORDER BY ${order.join(', ')}` : ''} ${bounds})`;
  const bounds = `BETWEEN ${bound(frame[0], 'PRECEDING')} AND ${bound(frame[1], 'FOLLOWING')}`;

  /** An order without ties. Vega breaks them by the order of the rows, and widens a frame to take in their peers. */
  const strictOrder = async (widens: boolean): Promise<string[]> => {
    if (rows.order && !widens) return [...terms, rows.order];
    const group = [...keys.map((key) => column(rows, key)), ...sorted].map((value) => value.sql).join(', ');
    const ties = select(rows, ['1'], `GROUP BY ${group} HAVING count(*) > 1`);
    if (terms.length && !(await work.row<{ tied: boolean }>(`SELECT EXISTS (${ties}) AS tied`)).tied) return terms;
    throw new Untranslatable('a window whose sort leaves rows tied');
  };

  const added: [string, Value][] = [];
  for (const [i, measure] of measures.entries()) {
    const { op, field = '', as } = measure;
    let value: Value;
    if (op === 'cume_dist' && rows.weight) {
      value = number(`sum(${rows.weight}) ${over(terms)} / sum(${rows.weight}) ${over([])}`);
    } else if (RANKS.includes(op as string) || op === 'row_number') {
      const order = terms.length && op !== 'row_number' ? terms : await strictOrder(false);
      value = number(`(${op}() ${over(order)})::DOUBLE`);
    } else if (op === 'lag' || op === 'lead') {
      const { sql, kind, calculated } = column(rows, field);
      value = { kind, calculated, sql: `${op}(${sql}, ${Number(params[i]) || 1}) ${over(await strictOrder(false))}` };
    } else {
      const frameSql = isRange ? over(terms, `RANGE ${bounds}`) : over(await strictOrder(hasPeers), `ROWS ${bounds}`);
      value = measureOf(rows, measure, measures, frameSql);
    }
    added.push([as, value]);
  }
  return work.store(withColumns(rows, added));
}

function bound(offset: number | null, open: string): string {
  if (offset === null) return `UNBOUNDED ${open}`;
  if (!Number.isInteger(offset)) throw new Untranslatable('a frame that is not in whole rows');
  return offset === 0 ? 'CURRENT ROW' : `${Math.abs(offset)} ${offset < 0 ? 'PRECEDING' : 'FOLLOWING'}`;
}
