import type { DuckDBResult } from '@duckdb/node-api';
import type { Connection } from './connection';
import type { Database } from './database';
import { SqlError, toSqlError } from './errors';

export interface Progress {
  message?: string | undefined;
  /** From 0 to 1, where known. */
  fraction?: number | undefined;
}

/** How a caller follows and stops a piece of work. */
export interface Task {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** Receives the statements worth showing to a user who asks what a step ran. */
  onSql?: ((sql: string) => void) | undefined;
}

export interface Column {
  name: string;
  /** As written in SQL. */
  type: string;
}

const POLL_MS = 100;

/** Runs SQL for one task. Every method rejects with a SqlError, or with an AbortError once the task is stopped. */
export class Runner {
  private message: string | undefined;

  constructor(
    readonly connection: Connection,
    readonly task: Task & { signal: AbortSignal },
  ) {}

  get database(): Database {
    return this.connection.database;
  }

  /** Says what the statements that follow are doing. */
  announce(message: string | undefined, fraction?: number): void {
    this.message = message;
    this.task.onProgress?.({ message, fraction });
  }

  async run(sql: string): Promise<void> {
    await this.execute(sql, async () => close(await this.connection.native.run(sql)));
  }

  /** Like `run`, for a statement that users can ask to see. */
  define(sql: string): Promise<void> {
    this.task.onSql?.(sql);
    return this.run(sql);
  }

  /** A small result to plan with. Integers become numbers, so values meant for users go another way. */
  rows<Row>(sql: string): Promise<Row[]> {
    return this.whole(sql, async (result) => (await result.getRowObjectsJS()).map((row) => withNumbers(row) as Row));
  }

  /** Computes all of a small result for `read`. That binds the query once, where `stream` binds it twice. */
  whole<T>(sql: string, read: (result: DuckDBResult) => Promise<T>): Promise<T> {
    return this.execute(sql, async () => {
      const result = await this.connection.native.run(sql);
      return read(result).finally(() => close(result));
    });
  }

  /** The row of a query that always has one. */
  async row<Row>(sql: string): Promise<Row> {
    const [row] = await this.rows<Row>(sql);
    if (!row) throw new Error(`No row came from: ${sql}`);
    return row;
  }

  /** The columns of a query, without running it. */
  async columns(query: string): Promise<Column[]> {
    const rows = await this.rows<{ column_name: string; column_type: string }>(`DESCRIBE ${query}`);
    return rows.map((row) => ({ name: row.column_name, type: row.column_type }));
  }

  /** The same, as types by name. */
  async types(query: string): Promise<Map<string, string>> {
    return new Map((await this.columns(query)).map(({ name, type }) => [name, type]));
  }

  /** Computes only the chunks that `read` fetches. `read` must run no other SQL on this connection. */
  stream<T>(sql: string, read: (result: DuckDBResult) => Promise<T>): Promise<T> {
    return this.execute(sql, async () => {
      const result = await this.connection.native.stream(sql);
      try {
        return await read(result);
      } finally {
        close(result);
      }
    });
  }

  /** Runs `work` on a connection of its own, which sees this one's tables but not its temporary ones or variables. */
  fork<T>(work: (db: Runner) => Promise<T>, signal = this.task.signal): Promise<T> {
    return this.database.aside({ signal, onSql: this.task.onSql }, work);
  }

  /** Whether the user has begun a transaction. Outside one, each statement gets an id of its own. */
  inTransaction(): Promise<boolean> {
    const id = async (): Promise<number> => (await this.row<{ id: number }>('SELECT txid_current() AS id')).id;
    return this.connection.deferred.bypass(async () => (await id()) === (await id()));
  }

  /** Makes all of `work`'s changes to the catalog, or none. */
  async transaction<T>(work: () => Promise<T>): Promise<T> {
    await this.connection.native.run('BEGIN').catch((error: unknown) => {
      const failure = toSqlError(error, 'BEGIN');
      if (failure instanceof SqlError && failure.kind === 'FATAL') throw failure;
      throw new Error('A transaction is open. End it with COMMIT or ROLLBACK first.');
    });
    try {
      const value = await work();
      await this.run('COMMIT');
      return value;
    } catch (error) {
      // Not through `run`, which does nothing once the task is stopped.
      await this.connection.native.run('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }

  private execute<T>(sql: string, call: () => Promise<T>): Promise<T> {
    const { deferred, database } = this.connection;
    return database.onDemand
      .supply(this, sql, () => deferred.supply(this, sql, () => this.watch(sql, call)))
      .catch(async (error: unknown) => {
        throw (await database.explain?.(this, error)) ?? error;
      });
  }

  private async watch<T>(sql: string, call: () => Promise<T>): Promise<T> {
    const { signal, onProgress } = this.task;
    const { native } = this.connection;
    signal.throwIfAborted();
    // DuckDB forgets an interrupt that comes before a statement starts, so it is sent until the statement ends.
    const timer = setInterval(() => {
      if (signal.aborted) return native.interrupt();
      const { percentage } = native.progress;
      onProgress?.({ message: this.message, fraction: percentage > 0 ? percentage / 100 : undefined });
    }, POLL_MS);
    try {
      const value = await call();
      signal.throwIfAborted();
      return value;
    } catch (error) {
      signal.throwIfAborted();
      throw toSqlError(error, sql);
    } finally {
      clearInterval(timer);
    }
  }
}

/**
 * The client's `closeSync` first notes the type of each column, and throws at one that it does not know, such as that
 * of `get_type(1)`. The result would then stay open, and block its connection. Nothing here asks a closed one for types.
 */
function close(result: DuckDBResult): void {
  Object.assign(result, { columnType: () => undefined }).closeSync();
}

function withNumbers(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (Array.isArray(value)) return value.map(withNumbers);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withNumbers(item)]));
}
