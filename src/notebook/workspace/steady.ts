import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Trace } from '../../traces/load';

/**
 * Runs `work`, and fails it if one of the trace's Parquet files was written to meanwhile. They are read in place, so
 * the result could mix old rows and new. A file that was replaced whole stays as it was for whoever has it open.
 */
export async function readSteadily<T>(trace: Trace | undefined, work: () => Promise<T>): Promise<T> {
  const files = (trace?.inputs ?? []).flatMap(({ input }) => (input.parquetOptions === undefined ? [] : input.files));
  const states = (): Promise<(Stats | undefined)[]> =>
    Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  const before = await states();
  return work().finally(async () => {
    const index = (await states()).findIndex(
      (now, at) => now?.ino === before[at]?.ino && now?.mtimeMs !== before[at]?.mtimeMs,
    );
    if (index >= 0)
      throw new Error(`${files[index]} changed while it was read, so the result may be wrong. Run this again.`);
  });
}
