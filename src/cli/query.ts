import { writeCsv } from '../engine/csv';
import { PlacedError } from '../engine/errors';
import { tablesRead } from '../engine/reads';
import { literal } from '../engine/sql';
import { eachStatement } from '../notebook/sql/run';
import { readSteadily } from '../notebook/workspace/steady';
import { UsageError, type Invocation } from './invocation';
import { rereadable, STDIN } from './pipes';
import { loadPaths, placed, print, settingsOf, withSession } from './shell';

export async function main(invocation: Invocation): Promise<void> {
  const [typed, ...paths] = invocation.operands;
  if (typed === undefined) throw new UsageError('hpcnb query needs SQL.');
  const settings = settingsOf(invocation, ['load', 'join']);
  await withSession(invocation, async (session, db) => {
    const pieces = typed.split(literal(STDIN));
    const text = pieces.length > 1 ? pieces.join(literal(await rereadable(db, STDIN))) : typed;
    if (paths.length > 0) await loadPaths(session, db, paths, settings, await tablesRead(db, text));
    db.announce(undefined);
    const run = (): Promise<void> =>
      eachStatement(text, process.cwd(), (sql, isLast) => (isLast ? writeCsv(db, sql, print) : db.run(sql)));
    await readSteadily(session.workspace.trace, run).catch((error: unknown) => {
      throw error instanceof PlacedError ? new Error(placed(error, 'SQL', text, 1)) : error;
    });
  });
}
