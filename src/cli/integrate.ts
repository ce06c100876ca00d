import { exportNote } from '../notebook/steps/messages';
import { exportOptions } from '../notebook/steps/options';
import { UsageError, type Invocation } from './invocation';
import { loadPaths, settingsOf, tell, withSession } from './shell';

export async function main(invocation: Invocation): Promise<void> {
  const { operands, out } = invocation;
  if (operands.length === 0 || !out) throw new UsageError('hpcnb integrate needs paths to read, and --out DIR.');
  const settings = settingsOf(invocation, ['load', 'join', 'export']);
  const options = exportOptions(out, settings.export);
  await withSession(invocation, async (session, db) => {
    await loadPaths(session, db, operands, settings);
    tell(exportNote(await session.workspace.export(db, options)).text);
  });
}
