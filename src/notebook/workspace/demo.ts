import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';

interface Demo {
  /** The real trace that it is modelled on. */
  shape: string;
  write(db: Runner, folder: string): Promise<unknown>;
}

/** The synthetic traces, by the path that asks for each. */
export const DEMOS = new Map<string, Demo>([
  [
    'demo:surf-lisa',
    {
      shape: 'SURF Lisa',
      write: async (db, folder) => (await import('../../traces/surfLisa/demo/demo')).writeDemoTrace(db, folder),
    },
  ],
  [
    'demo:alibaba',
    {
      shape: "Alibaba's 2018 trace",
      write: async (_db, folder) => (await import('../../traces/alibaba/demo')).writeDemoTrace(folder),
    },
  ],
]);

/** The folder of a synthetic trace, if `path` asks for one. It is generated once a session, in scratch space. */
export async function demoFolder(db: Runner, path: string): Promise<string | undefined> {
  if (!path.startsWith('demo:')) return undefined;
  const demo = DEMOS.get(path);
  if (!demo) throw new Error(`There is no ${path}. The demo traces are ${[...DEMOS.keys()].join(', ')}.`);
  const folder = join(db.database.scratch, path.replace('demo:', 'synthetic-'));
  if (existsSync(folder)) return folder;
  const draft = `${folder}.draft`;
  await rm(draft, { recursive: true, force: true });
  await db.connection.deferred.bypass(() => demo.write(db, draft));
  await rename(draft, folder);
  return folder;
}
