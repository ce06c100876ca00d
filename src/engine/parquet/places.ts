import type { TableColumn, View } from '../../protocol/table';
import { columnAt, countRows, slot, type Relation } from '../results/table';
import { direction, viewKey } from '../results/view';
import type { Runner } from '../runner';

/** Consecutive rows of a view, as the temporary table `places`: a `place` has the position `first + rowid`. */
export interface Stretch {
  first: number;
  end: number;
  /** Whether the view ends there. */
  isLast: boolean;
}

/** What a view is ordered by, with NULL last. */
interface Key {
  value: string;
  descending: boolean;
}

const FIRST_PLACES = 2000;
/** Past this many rows, DuckDB's top-N is slower than going by marks. */
const MOST_TOP_PLACES = 200_000;
/** One row in this many is a mark. */
const MARK_EVERY = 500;
const LEAST_MARGIN = 200;

/**
 * Where in a dataset the rows of a sorted or filtered view lie. Ties go by place, so all stretches agree.
 *
 * To reach the middle, it does not sort the whole view. A sorted sample, the marks, tells between which two rows the
 * wanted ones should be. It counts the rows before the first, and sorts those between: Floyd and Rivest's selection.
 */
export class Places {
  private view = '';
  private stretch: Stretch | undefined;
  private marks: number | undefined;

  constructor(private readonly columns: TableColumn[]) {}

  /** A stretch with all that the view has from `start` to `end`. `rows` are the view's, in the dataset's order. */
  async cover(rows: Relation, view: View, start: number, end: number): Promise<Stretch> {
    if (this.view !== viewKey(view)) this.stretch = this.marks = undefined;
    this.view = viewKey(view);
    if (this.stretch && covers(this.stretch, start, end)) return this.stretch;
    this.stretch = undefined;
    const keys = view.sort.map((key) => this.keyOf(key));
    const limit = end <= FIRST_PLACES ? FIRST_PLACES : 8 * end;
    return (this.stretch = await (limit <= MOST_TOP_PLACES
      ? top(rows, keys, limit)
      : this.betweenMarks(rows, keys, start, end)));
  }

  private keyOf({ column, descending }: View['sort'][number]): Key {
    const { kind, type } = columnAt(this.columns, column);
    // An interval's sort key would put 100 hours before one day.
    if ((kind !== 'nested' && kind !== 'other') || type === 'INTERVAL') return { value: slot(column), descending };
    // `<` need not order these as ORDER BY does.
    return { value: `create_sort_key(${slot(column)}, '${direction(descending)}')`, descending: false };
  }

  private async betweenMarks({ db, sql }: Relation, keys: Key[], start: number, end: number): Promise<Stretch> {
    const fields = [...keys.map(({ value }, index) => `key${index}: ${value}`), 'place: place'];
    const sample = `SELECT {${fields.join(', ')}} AS mark FROM ${sql} WHERE hash(place) % ${MARK_EVERY} = 0`;
    const marks = (this.marks ??= await keep(db, 'marks', `${sample} ${orderBy(keys)}`));
    const before = async (name: string, mark: number): Promise<string> => {
      await db.run(`SET VARIABLE ${name} = (SELECT mark FROM marks WHERE rowid = ${mark})`);
      return precedes(keys, `getvariable('${name}')`);
    };

    const [from, to] = [Math.min(marks - 1, Math.floor(start / MARK_EVERY)), Math.ceil(end / MARK_EVERY)];
    // Four standard deviations of a mark's position.
    for (let margin = LEAST_MARGIN + 4 * Math.ceil(Math.sqrt(Math.min(marks, to))); ; margin *= 4) {
      const isLast = to + margin >= marks;
      const tooEarly = from - margin < 0 ? 'false' : await before('low', from - margin);
      const inTime = isLast ? 'true' : await before('high', to + margin);
      const first = await countRows({ db, sql: `${sql} WHERE ${tooEarly}` });
      const between = `SELECT place FROM ${sql} WHERE NOT ${tooEarly} AND ${inTime} ${orderBy(keys)}`;
      const stretch = { first, end: first + (await keep(db, 'places', between)), isLast };
      if (covers(stretch, start, end)) return stretch;
    }
  }
}

function covers({ first, end, isLast }: Stretch, from: number, to: number): boolean {
  return first <= from && (isLast || to <= end);
}

async function top({ db, sql }: Relation, keys: Key[], limit: number): Promise<Stretch> {
  const end = await keep(db, 'places', `SELECT place FROM ${sql} ${orderBy(keys)} LIMIT ${limit}`);
  return { first: 0, end, isLast: end < limit };
}

/** Gives the number of rows. */
async function keep(db: Runner, table: string, query: string): Promise<number> {
  await db.run(`CREATE OR REPLACE TEMP TABLE ${table} AS ${query}`);
  return countRows({ db, sql: table });
}

/** Without keys there is none, so that a filter can stop at the first matches. */
function orderBy(keys: Key[]): string {
  const items = keys.map(({ value, descending }) => `${value} ${direction(descending)}`);
  return keys.length > 0 ? `ORDER BY ${items.join(', ')}, place` : '';
}

/** Whether a row comes before `mark`. */
function precedes(keys: Key[], mark: string): string {
  const cases = keys.map(({ value, descending }, index) => {
    const marked = `${mark}.key${index}`;
    return `WHEN ${value} IS DISTINCT FROM ${marked}
      THEN coalesce(${value} ${descending ? '>' : '<'} ${marked}, ${marked} IS NULL)`;
  });
  const earlier = `place < ${mark}.place`;
  return keys.length > 0 ? `CASE ${cases.join(' ')} ELSE ${earlier} END` : `(${earlier})`;
}
