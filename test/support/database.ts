import { onTestFinished } from 'vitest';
import { Database } from '../../src/engine/database';
import { Runner } from '../../src/engine/runner';

/** A runner on a new database, which closes when the test ends. */
export async function openRunner(settings = {}) {
  const database = await Database.open(settings);
  onTestFinished(() => database.close());
  return new Runner(await database.connect(), { signal: new AbortController().signal });
}
