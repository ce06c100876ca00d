import type { DuckDBConnection } from '@duckdb/node-api';
import type { Database } from './database';
import { DeferredParts } from './deferred';
import { Runner, type Task } from './runner';

/** A line of work with its own variables and temporary tables. It does one task at a time, in the order asked. */
export class Connection {
  readonly deferred = new DeferredParts();
  private queue: Promise<unknown> = Promise.resolve();
  private readonly tasks = new Set<AbortController>();
  private closing: Promise<void> | undefined;

  constructor(
    readonly database: Database,
    readonly native: DuckDBConnection,
    private readonly onClose: () => void,
  ) {}

  /** Runs `work` once earlier tasks have ended. Stopping the task or closing the connection rejects with an AbortError. */
  use<T>(task: Task, work: (db: Runner) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    if (this.closing || task.signal?.aborted) stop();
    task.signal?.addEventListener('abort', stop);
    this.tasks.add(controller);

    let started = false;
    const turn = this.queue.then(async () => {
      controller.signal.throwIfAborted();
      started = true;
      try {
        return await work(new Runner(this, { ...task, signal: controller.signal }));
      } catch (error) {
        return this.database.diagnose(error);
      }
    });
    this.queue = turn.catch(() => undefined);
    return new Promise<T>((resolve, reject) => {
      // A task that is still waiting need not wait any longer to be stopped.
      controller.signal.addEventListener('abort', () => started || reject(controller.signal.reason as Error));
      turn.then(resolve, reject);
    }).finally(() => {
      task.signal?.removeEventListener('abort', stop);
      this.tasks.delete(controller);
    });
  }

  close(): Promise<void> {
    for (const task of this.tasks) task.abort();
    return (this.closing ??= this.queue.then(() => {
      this.native.closeSync();
      this.onClose();
    }));
  }
}
