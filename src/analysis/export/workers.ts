import type { Runner } from '../../engine/runner';

/** Each running statement holds one of Node's four pool threads, and file access needs one too. */
const MOST_WORKERS = 3;

export function workerCount(db: Runner): number {
  return Math.min(MOST_WORKERS, db.database.limits.threads);
}

/** Does `work` for every item, several at a time, and reports progress. The first failure stops the rest. */
export async function inParallel<T>(
  db: Runner,
  message: string,
  items: T[],
  work: (db: Runner, item: T) => Promise<void>,
): Promise<void> {
  const controller = new AbortController();
  const stop = (): void => controller.abort(db.task.signal.reason);
  db.task.signal.throwIfAborted();
  db.task.signal.addEventListener('abort', stop);
  const waiting = items.values();
  let done = 0;
  db.announce(message, 0);
  const worker = async (own: Runner): Promise<void> => {
    // Footers of files that are read once would only fill memory.
    await own.run('SET parquet_metadata_cache = false');
    for (const item of waiting) {
      await work(own, item);
      db.announce(message, ++done / items.length);
    }
  };
  const fail = (error: unknown): void => controller.abort(error);
  await Promise.all(Array.from({ length: workerCount(db) }, () => db.fork(worker, controller.signal).catch(fail)));
  db.task.signal.removeEventListener('abort', stop);
  controller.signal.throwIfAborted();
}
