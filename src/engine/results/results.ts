import type { DuckDBResult } from '@duckdb/node-api';
import { randomUUID } from 'node:crypto';
import type { Handlers } from '../../protocol/channel';
import { PAGE_ROWS, PLAIN_VIEW, type TableApi, type TableOutput } from '../../protocol/table';
import type { Connection } from '../connection';
import type { Runner } from '../runner';
import { splitStatements } from '../statements';
import { tableHandlers, type ChooseFile } from './handlers';
import { readPage } from './page';
import { readPlan, readShape } from './plan';
import { ResultTable, type Origin } from './resultTable';
import { finish, resultColumns, shareZone, takeSnapshot } from './snapshot';
import type { Table } from './table';

/** DuckDB's StatementType. */
const SELECT = 1;
/** A result up to this size is always kept whole. */
const FEW_CELLS = 250_000;
const QUICK_MS = 400;
const MOST_CELLS = 20_000_000;
const MOST_EXTRA_MS = 1000;

/** The results of one connection's statements, kept for their grids to page through. */
export class Results {
  /** Set by a host that can ask. */
  chooseFile: ChooseFile = () => Promise.reject(new Error('Export needs an editor. Use COPY ... TO in SQL.'));
  /** For the results that follow: whether the tables that they read are unchanged. */
  holds = (): boolean => true;
  readonly handlers: Handlers<TableApi> = tableHandlers(
    (id) => this.find(id),
    (format) => this.chooseFile(format),
  );
  private readonly tables = new Map<string, Table>();
  private changes = 0;

  constructor(private readonly connection: Connection) {}

  /** Runs one statement as it is written. Gives nothing for one that has no rows to show. */
  async capture(db: Runner, sql: string, elapsed = false): Promise<TableOutput | undefined> {
    const { signal } = db.task;
    const store = await db.database.connect();
    try {
      const table = await store.use({ signal }, (rows) => this.run(db, rows, sql, elapsed));
      if (table) return await this.add(table, Infinity, signal);
    } catch (error) {
      await store.close();
      throw error;
    }
    await store.close();
    return undefined;
  }

  /** Takes charge of a table. Its output carries the first rows of the first `width` columns. */
  async add(table: Table, width: number, signal: AbortSignal): Promise<TableOutput> {
    const head = await readPage(table, PLAIN_VIEW, 0, [...table.columns.keys()].slice(0, width), signal);
    const id = randomUUID();
    this.tables.set(id, table);
    return { kind: 'table', id, columns: table.columns, head, rowCount: head.rowCount };
  }

  /** Frees a result's rows, and stops what its grid asked for. */
  release(id: string): void {
    void this.tables.get(id)?.close();
    this.tables.delete(id);
  }

  find(id: string): Table {
    const table = this.tables.get(id);
    if (!table) throw new Error('This result is no longer in memory. Run the cell again.');
    return table;
  }

  private async run(db: Runner, store: Runner, sql: string, elapsed: boolean): Promise<Table | undefined> {
    const [statement] = splitStatements(sql);
    const began = performance.now();
    const taken = await db.stream(sql, async (result) => {
      if (Number(result.statementType) !== SELECT) this.changes++;
      const columns = resultColumns(result)?.map((each) =>
        elapsed && each.type === 'TIMESTAMP' ? { ...each, elapsed, unit: 'elapsed time' } : each,
      );
      if (!columns) return finish(result);
      const enough = canRunAgain(result, statement?.tokens ?? []) ? budget(began, columns.length) : () => false;
      return { columns, snapshot: await takeSnapshot(store, 'head', columns, result, enough) };
    });
    if (!taken) return undefined;
    await shareZone(db, store);
    const origin = taken.snapshot.complete ? undefined : await this.origin(db, statement?.text ?? sql);
    return new ResultTable(taken.columns, store.connection, taken.snapshot, origin);
  }

  private async origin(db: Runner, query: string): Promise<Origin> {
    const [plan, shape] = [await readPlan(db, query), await readShape(db, query)];
    return { connection: this.connection, query, plan, shape, changes: () => this.changes, holds: this.holds };
  }
}

/** Whether a statement is a query without effects. Any other is read to its end. */
function canRunAgain(result: DuckDBResult, tokens: { text: string }[]): boolean {
  return Number(result.statementType) === SELECT && !tokens.some(({ text }) => /^(PRAGMA|nextval)$/i.test(text));
}

/** If the first rows were slow, reads on for half as long again: the more a query costs, the more of it is worth keeping. */
function budget(began: number, width: number): (rows: number) => boolean {
  let deadline: number | undefined;
  return (rows) => {
    if (rows === 0) return false;
    const now = performance.now();
    deadline ??= now + Math.min(MOST_EXTRA_MS, Math.max(0, now - began - QUICK_MS) / 2);
    const cells = rows * width;
    return rows > PAGE_ROWS && cells > FEW_CELLS && (now >= deadline || cells > MOST_CELLS);
  };
}
