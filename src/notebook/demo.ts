import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../engine/runner';

export const DEMO = 'demo:surf-lisa';

/** The folder of the synthetic trace, if `path` asks for it. It is generated once a session, in scratch space. */
export async function demoFolder(db: Runner, path: string): Promise<string | undefined> {
  if (!path.startsWith('demo:')) return undefined;
  if (path !== DEMO) throw new Error(`There is no ${path}. The demo trace is ${DEMO}.`);
  const folder = join(db.database.scratch, 'synthetic-surf-lisa');
  if (existsSync(folder)) return folder;
  const { writeDemoTrace } = await import('../traces/surfLisa/demo/demo');
  const draft = `${folder}.draft`;
  await rm(draft, { recursive: true, force: true });
  await db.connection.deferred.bypass(() => writeDemoTrace(db, draft));
  await rename(draft, folder);
  return folder;
}
