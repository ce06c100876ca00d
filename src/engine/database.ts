import type { DuckDBInstance } from '@duckdb/node-api';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Connection } from './connection';
import { resolveLimits, type Limits, type LimitSettings } from './limits';
import { loadDuckDB } from './native';
import { OnDemandTables } from './onDemand';
import type { Runner, Task } from './runner';

const BROKEN =
  'DuckDB cannot go on after this error of its own. The next run starts it again, and makes the tables anew.';

/** One in-memory DuckDB with its own scratch folder. The native library loads with the first one. */
export class Database {
  /** Adds to a statement's error what only the owner of the data can tell. */
  explain?: (db: Runner, error: unknown) => Promise<unknown>;
  readonly onDemand = new OnDemandTables();
  /** Whether new connections read a Parquet footer only once for as long as the file keeps its size and time. */
  reusesFooters = true;
  /** After an internal error, DuckDB refuses every statement. Only a new database helps. */
  isBroken = false;
  private readonly connections = new Set<Connection>();

  private constructor(
    private readonly instance: DuckDBInstance,
    readonly limits: Limits,
    /** A private folder for temporary files, removed on close. */
    readonly scratch: string,
  ) {}

  /** DuckDB starts on a thread of its own, which leaves this one free for `meanwhile`. */
  static async open(settings: LimitSettings = {}, meanwhile?: () => Promise<unknown>): Promise<Database> {
    const [{ DuckDBInstance }, limits] = await Promise.all([loadDuckDB(), resolveLimits(settings)]);
    await mkdir(limits.scratch, { recursive: true });
    const scratch = await mkdtemp(resolve(limits.scratch, 'hpcnb-'));
    const starting = DuckDBInstance.create(':memory:', {
      threads: String(limits.threads),
      memory_limit: `${Math.round(limits.memory)}B`,
      temp_directory: join(scratch, 'spill'),
      // Pinned threads would pile every user of a shared machine onto its first cores.
      pin_threads: 'off',
      // With them, stopping a COPY to Parquet can deadlock DuckDB 2.0.0's writer.
      async_threads: '0',
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      // A statement that names a table which is made on demand fails once, and a transaction has to outlive that.
      default_transaction_invalidation_policy: 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE',
      // The operating system already caches local files.
      enable_external_file_cache: 'false',
    });
    const [instance] = await Promise.all([starting, meanwhile?.()]);
    return new Database(instance, limits, scratch);
  }

  async connect(): Promise<Connection> {
    const native = await this.instance.connect();
    const connection = new Connection(this, native, () => this.connections.delete(connection));
    this.connections.add(connection);
    await connection.use({}, (db) =>
      db.run(`SET errors_as_json = true; SET TimeZone = 'UTC'; SET parquet_metadata_cache = ${this.reusesFooters};
        SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0`),
    );
    return connection;
  }

  /** Runs one task on a connection of its own, so that it holds up no other. */
  async aside<T>(task: Task, work: (db: Runner) => Promise<T>): Promise<T> {
    const connection = await this.connect();
    return connection.use(task, work).finally(() => connection.close());
  }

  /** Finds out whether a failure has broken the database, and adds the next step to its message. */
  async diagnose(error: unknown): Promise<never> {
    // Not every internal error is fatal, and a fatal one may have been caught by whoever met it.
    if (error instanceof Error && error.name !== 'AbortError') {
      this.isBroken ||= await this.refusesStatements();
      const advice = this.adviceFor(error);
      if (advice && !error.message.includes(advice)) error.message += `\n${advice}`;
    }
    throw error;
  }

  /** Stops whatever runs, then frees memory and scratch files. */
  async close(): Promise<void> {
    await Promise.all([...this.connections].map((connection) => connection.close()));
    this.instance.closeSync();
    await rm(this.scratch, { recursive: true, force: true });
  }

  /** Like `close`, for a process that is about to exit: the system frees memory much sooner than DuckDB does. */
  async leave(): Promise<void> {
    const openFiles =
      'SELECT path FROM duckdb_databases() WHERE path NOT NULL UNION ALL SELECT path FROM duckdb_temporary_files()';
    await Promise.all([...this.connections].map((connection) => connection.close()));
    if (this.isBroken || (await this.aside({}, (db) => db.rows(openFiles))).length > 0) return this.close();
    await rm(this.scratch, { recursive: true, force: true });
  }

  private adviceFor({ message }: Error): string | undefined {
    if (this.isBroken) return BROKEN;
    const isScratchFull =
      message.includes('max_temp_directory_size') ||
      (/No space left|quota exceeded/i.test(message) && message.includes(this.scratch));
    if (isScratchFull)
      return 'The scratch folder is full. Name a larger one with the setting hpcnb.scratch, or with --scratch.';
    if (/^(could not|failed to) (allocate|pin) /im.test(message))
      return 'The memory limit was reached. Raise it with the setting hpcnb.memory, or with --memory, or use fewer threads.';
    if (/schema (with name )?"?hpcnb"? does not exist|Did you mean .*memory\.hpcnb\./i.test(message))
      return 'The model is in the database memory. Run USE memory, and write to another by its name, as in my.results.';
    if (message.includes('Ambiguous reference to catalog or schema "hpcnb"'))
      return 'The model needs the name hpcnb. Attach that database under another, with AS.';
    return undefined;
  }

  private async refusesStatements(): Promise<boolean> {
    const probe = await this.instance.connect();
    try {
      (await probe.run('SELECT 1')).closeSync();
      return false;
    } catch (error) {
      return (error as Error).message.includes('database has been invalidated');
    } finally {
      probe.closeSync();
    }
  }
}
