import { isFiltered, isPlain, type TableColumn, type View } from '../../protocol/table';
import type { Connection } from '../connection';
import { SqlError } from '../errors';
import { refuseUnreadable } from '../results/cells';
import { columnAt, slot, type Range, type Relation, type Table, type Window } from '../results/table';
import { columnsRead, orderClause, viewKey, whereClause } from '../results/view';
import type { Runner } from '../runner';
import { textList } from '../sql';
import { scanOf, type Dataset, type Part } from './dataset';
import { unwrapped } from './int96';

/** The first rows of a view, as the temporary table `places`: `rowid` is the position of a `part`'s `line`. */
interface Index {
  key: string;
  rows: number;
  complete: boolean;
}

const FIRST_PLACES = 2000;
/** Past this many rows, DuckDB's full sort beats its top-N. */
const MOST_TOP_PLACES = 500_000;
/** Up to this many scattered rows are looked up; more are joined with a scan. */
const MOST_LOOKUPS = 1000;
const SAMPLE = { above: 2_000_000, runs: 32, rows: 2500 };

/**
 * A dataset as a table. A page reads only its own row groups and columns. A sorted or filtered view is a list of
 * places in the files, made from only the columns that decide it.
 */
export class ParquetTable implements Table {
  readonly columns: TableColumn[];
  readonly problems = new Map<number, string>();
  private index: Index | undefined;
  private readonly slots: string;

  constructor(
    private readonly dataset: Dataset,
    private readonly connection: Connection,
  ) {
    this.columns = dataset.columns;
    this.slots = this.columns.map((_, index) => slot(index)).join(', ');
  }

  window<T>(view: View, range: Range, signal: AbortSignal, read: (rows: Window) => Promise<T>): Promise<T> {
    const { start, count, columns } = range;
    return this.connection.use({ signal }, async (db) => {
      const index = isPlain(view) ? undefined : await this.placesOf(db, view, start + count);
      const rowCount = !isFiltered(view) ? this.dataset.rows : index?.complete ? index.rows : undefined;
      const rows = index ? await this.placed(db, range) : (some: number[]) => this.run(start, count, some);
      return this.sparingUnreadable(db, columns, rows, () => read({ db, sql: rows(columns), version: 0, rowCount }));
    });
  }

  whole<T>(view: View, columns: number[], signal: AbortSignal, read: (rows: Relation) => Promise<T>): Promise<T> {
    return this.connection.database.aside({ signal }, (db) =>
      this.overView(db, view, columns, (query) => read({ db, sql: `(${query})` })),
    );
  }

  sample<T>(column: number, signal: AbortSignal, read: (rows: Relation, sample?: string) => Promise<T>): Promise<T> {
    const { rows, parts } = this.dataset;
    const { above, runs, rows: length } = SAMPLE;
    if (rows <= above)
      return this.connection.database.aside({ signal }, (db) => read({ db, sql: this.scan(parts, [column]) }));
    const starts = Array.from({ length: runs }, (_, run) => Math.floor(((rows - length) * run) / (runs - 1)));
    const sql = `(${starts.map((start) => this.run(start, length, [column])).join(' UNION ALL ')})`;
    const sample = `${(runs * length).toLocaleString('en')} rows from ${runs} evenly spaced places`;
    return this.connection.database.aside({ signal }, (db) => read({ db, sql }, sample));
  }

  async count(view: View, _: boolean, signal: AbortSignal): Promise<number> {
    if (!isFiltered(view)) return this.dataset.rows;
    return this.whole({ ...view, sort: [] }, [], signal, async ({ db, sql }) => {
      return (await db.row<{ count: number }>(`SELECT count(*) AS count FROM ${sql}`)).count;
    });
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** Some columns of some parts, with each row's `part` among these and `line` in it. */
  private scan(parts: Part[], columns: number[]): string {
    const values = [...new Set(columns)].map((column) => {
      const name = slot(column);
      if (this.problems.has(column)) return `NULL::${columnAt(this.columns, column).type} AS ${name}`;
      return this.dataset.int96.has(column) ? `${unwrapped(name)} AS ${name}` : name;
    });
    const paths = parts.map(({ path }) => path);
    // Not `file_index`, which counts only the files that a filter on a partition leaves.
    const part = paths.length > 1 ? `list_position(${textList(paths)}, filename) - 1` : '0';
    const items = [`${part} AS part`, 'file_row_number AS line', ...values];
    return `(SELECT ${items.join(', ')} FROM ${scanOf(paths, this.dataset.options)} AS file(${this.slots}))`;
  }

  /** Consecutive rows in file order. */
  private run(start: number, count: number, columns: number[]): string {
    const { parts } = this.dataset;
    const touched = parts.filter(({ before, rows }) => before < start + count && start < before + rows);
    const selects = (touched.length > 0 ? touched : parts.slice(-1)).map(
      (part) => `SELECT ${part.before} + line AS position, * FROM ${this.scan([part], columns)}
        WHERE line >= ${start - part.before} AND line < ${start + count - part.before}`,
    );
    return `(${selects.join(' UNION ALL ')})`;
  }

  /** A query for any columns of a range of the index. */
  private async placed(db: Runner, { start, count }: Range): Promise<(columns: number[]) => string> {
    const { parts } = this.dataset;
    const places = `(SELECT rowid AS position, * FROM places WHERE rowid >= ${start} AND rowid < ${start + count})`;
    if (count > MOST_LOOKUPS)
      return (columns) => `(FROM ${this.scan(parts, columns)} JOIN ${places} USING (part, line))`;

    const found = await db.rows<{ part: number; lines: number[] }>(
      `SELECT part, list(line ORDER BY line) AS lines FROM ${places} GROUP BY part`,
    );
    if (found.length === 0) return (columns) => this.run(0, 0, columns);
    return (columns) => {
      // The bounds are tested while reading, so that the other columns are decoded only between them.
      const selects = found.map(
        ({ part, lines }) => `SELECT * REPLACE (${part} AS part) FROM ${this.scan(parts.slice(part, part + 1), columns)}
          WHERE line BETWEEN ${lines[0]} AND ${lines.at(-1)} AND line IN (${lines.join(', ')})`,
      );
      return `(FROM (${selects.join(' UNION ALL ')}) JOIN ${places} USING (part, line))`;
    };
  }

  /** Makes the index reach `end`. Ties go by place, so a longer index starts as the shorter one did. */
  private async placesOf(db: Runner, view: View, end: number): Promise<Index> {
    const key = viewKey(view);
    if (this.index?.key === key && (this.index.complete || end <= this.index.rows)) return this.index;
    this.index = undefined;
    const wanted = Math.max(FIRST_PLACES, end <= FIRST_PLACES ? 0 : 8 * end);
    const limit = wanted > MOST_TOP_PLACES ? Infinity : wanted;
    const limitClause = limit < Infinity ? `LIMIT ${limit}` : '';
    await this.overView(db, view, [], (query) =>
      db.run(`CREATE OR REPLACE TEMP TABLE places AS ${query} ${limitClause}`),
    );
    const { rows } = await db.row<{ rows: number }>('SELECT count(*) AS rows FROM places');
    return (this.index = { key, rows, complete: rows < limit });
  }

  /** Calls `work` with a query for the places and some columns of a whole view, in order. */
  private overView<T>(db: Runner, view: View, columns: number[], work: (query: string) => Promise<T>): Promise<T> {
    const read = [...columns, ...columnsRead(this.columns, view)];
    const items = ['part', 'line', ...columns.map(slot)].join(', ');
    const clauses = `${whereClause(this.columns, view)} ${orderClause(view, ['part', 'line'])}`;
    const firstRows = (some: number[]): string => this.run(0, 1, some);
    return this.sparingUnreadable(db, read, firstRows, async () => {
      refuseUnreadable(this, columnsRead(this.columns, { ...view, search: '' }));
      return work(`SELECT ${items} FROM ${this.scan(this.dataset.parts, read)} ${clauses}`);
    });
  }

  /** If `work` fails because some columns of `rows` cannot be decoded, notes which and tries again without them. */
  private async sparingUnreadable<T>(
    db: Runner,
    columns: number[],
    rows: (columns: number[]) => string,
    work: () => Promise<T>,
  ): Promise<T> {
    const probe = async (some: number[]): Promise<void> => {
      try {
        await db.run(`SELECT ${some.map((column) => `max(hash(${slot(column)}))`).join(', ')} FROM ${rows(some)}`);
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        // These say nothing about a column.
        if (/^(Out of Memory|FATAL|INTERNAL)/i.test(error.kind) || /No files found|magic bytes/.test(error.message))
          throw error;
        if (some.length === 1) return void this.problems.set(some[0] as number, error.message);
        await probe(some.slice(0, some.length >> 1));
        await probe(some.slice(some.length >> 1));
      }
    };
    try {
      return await work();
    } catch (error) {
      const known = this.problems.size;
      if (error instanceof SqlError && columns.length > 0) await probe(columns);
      if (this.problems.size === known) throw error;
      return work();
    }
  }
}
