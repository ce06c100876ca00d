import { writeCsv } from '../engine/csv';
import { PlacedError } from '../engine/errors';
import { tablesRead } from '../engine/reads';
import { eachStatement } from '../notebook/sql/run';
import { readSteadily } from '../notebook/workspace/steady';
import { UsageError, type Invocation } from './invocation';
import { loadPaths, placed, print, settingsOf, withSession } from './shell';

export async function main(invocation: Invocation): Promise<void> {
  const [text, ...paths] = invocation.operands;
  if (text === undefined) throw new UsageError('hpcnb query needs SQL.');
  const settings = settingsOf(invocation, ['load', 'join']);
  await withSession(invocation, async (session, db) => {
    if (paths.length > 0) await loadPaths(session, db, paths, settings, await tablesRead(db, text));
    db.announce(undefined);
    const run = (): Promise<void> =>
      eachStatement(db, text, process.cwd(), (sql, isLast) => (isLast ? writeCsv(db, sql, print) : db.run(sql)));
    await readSteadily(session.workspace.trace, run).catch((error: unknown) => {
      throw error instanceof PlacedError ? new Error(placed(error, 'SQL', text, 1)) : error;
    });
  });
}
