import type { DuckDBInstance } from '@duckdb/node-api';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Connection } from './connection';
import { resolveLimits, type Limits, type LimitSettings } from './limits';
import { OnDemandTables } from './onDemand';
import type { Runner, Task } from './runner';

/** One in-memory DuckDB with its own scratch folder. The native library loads with the first one. */
export class Database {
  readonly onDemand = new OnDemandTables();
  /** Whether new connections read a Parquet footer only once for as long as the file keeps its size and time. */
  reusesFooters = true;
  private readonly connections = new Set<Connection>();

  private constructor(
    private readonly instance: DuckDBInstance,
    readonly limits: Limits,
    /** A private folder for temporary files, removed on close. */
    readonly scratch: string,
  ) {}

  static async open(settings: LimitSettings = {}): Promise<Database> {
    const [{ DuckDBInstance }, limits] = await Promise.all([import('@duckdb/node-api'), resolveLimits(settings)]);
    await mkdir(limits.scratch, { recursive: true });
    const scratch = await mkdtemp(resolve(limits.scratch, 'hpcnb-'));
    const instance = await DuckDBInstance.create(':memory:', {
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

  /** Stops whatever runs, then frees memory and scratch files. */
  async close(): Promise<void> {
    await Promise.all([...this.connections].map((connection) => connection.close()));
    this.instance.closeSync();
    await rm(this.scratch, { recursive: true, force: true });
  }
}
