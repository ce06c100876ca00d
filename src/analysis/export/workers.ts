import type { Connection } from '../../engine/connection';
import { Database } from '../../engine/database';
import type { Limits } from '../../engine/limits';
import type { Runner } from '../../engine/runner';

/** What a worker needs to sort a slice. */
const WORKER_BYTES = 700e6;
/** The rest stays with the session, which holds the jobs. */
const WORKERS_PART_OF_MEMORY = 0.75;

/** The bytes of samples that a worker can sort without spilling. */
export function sortableBytes({ memory }: Limits): number {
  return 0.5 * Math.min(WORKER_BYTES, memory * WORKERS_PART_OF_MEMORY);
}

/** Runs a worker's sort whose size no slice bounds, so that it spills. Reading takes a few megabytes a column. */
export async function spilling(db: Runner, columns: number, sort: () => Promise<void>): Promise<void> {
  const limitTo = (bytes: number): Promise<void> => db.run(`SET memory_limit = '${Math.round(bytes)}B'`);
  const { memory } = db.database.limits;
  await limitTo(Math.min(memory, Math.max(WORKER_BYTES, columns * 6e6)));
  await sort();
  await limitTo(memory);
}

/**
 * Single-threaded databases that share out the work of an export. One thread keeps rows in the order that it
 * reads them, at no cost; several in one database would have to buffer them, or sort.
 */
export class Workers {
  private constructor(
    private readonly db: Runner,
    private readonly connections: Connection[],
  ) {}

  static async use(db: Runner, work: (workers: Workers) => Promise<void>): Promise<void> {
    const { limits, scratch } = db.database;
    const memory = limits.memory * WORKERS_PART_OF_MEMORY;
    // A running statement holds one of Node's pool threads, and file access needs one too.
    const pool = Number(process.env.UV_THREADPOOL_SIZE ?? 4) - 1;
    const count = Math.max(1, Math.min(limits.threads, pool, Math.floor(memory / WORKER_BYTES)));
    // Slices keep a worker far below this. DuckDB hands freed memory back to the system whenever that adds up to the
    // limit, and under a tight one a fifth of the time went on getting it again.
    const each = memory / count;
    const connections: Connection[] = [];
    try {
      while (connections.length < count) {
        const database = await Database.open({ threads: 1, memory: `${Math.round(each / 1e6)}MB`, scratch });
        const connection = await database.connect();
        connections.push(connection);
        // Joins run as written, with the samples streaming past the small side. Files are read once or twice each.
        await connection.use({}, (own) =>
          own.run(`SET disabled_optimizers = 'join_order, build_side_probe_side'; SET async_threads = 0; SET read_ahead_depth = 0;
            SET parquet_metadata_cache = false; SET enable_progress_bar = false`),
        );
      }
      await work(new Workers(db, connections));
    } finally {
      await Promise.all(connections.map(({ database }) => database.close()));
    }
  }

  /** Does `work` for every item, and reports progress. The first failure stops the rest. */
  async each<T>(message: string, items: T[], work: (db: Runner, item: T) => Promise<void>): Promise<void> {
    const { db } = this;
    const failed = new AbortController();
    const signal = AbortSignal.any([db.task.signal, failed.signal]);
    const waiting = items.values();
    let done = 0;
    db.announce(message, 0);
    const drain = async (own: Runner): Promise<void> => {
      for (const item of waiting) {
        await work(own, item);
        db.announce(message, ++done / items.length);
      }
    };
    await Promise.all(
      this.connections.map((connection) =>
        connection.use({ signal, onSql: db.task.onSql }, drain).catch((error) => failed.abort(error)),
      ),
    );
    signal.throwIfAborted();
  }
}
