import { tablesExported } from '../notebook/workspace/formatExports';
import { UsageError, type Invocation } from './invocation';
import { loadPaths, settingsOf, tell, withSession } from './shell';

export async function main(invocation: Invocation): Promise<void> {
  const { operands, out } = invocation;
  const [format, ...paths] = operands;
  if (!format || paths.length === 0 || !out)
    throw new UsageError('hpcnb export needs a format, paths to read, and --out DIR.');
  const settings = settingsOf(invocation, ['load', 'join']);
  await withSession(invocation, async (session, db) => {
    await loadPaths(session, db, paths, settings, await tablesExported(format));
    for (const note of await session.workspace.exportAs(db, format, out)) tell(note);
  });
}
