import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { bundleHosts } from '../../.tools/bundle.mjs';
import { root } from './measure.mjs';

/** Hands `work` a notebook session, and a way to run cells on it that gives their outputs. */
export async function withSession(folder, work) {
  // The bundle lies within the project, where it finds DuckDB.
  const bundle = await mkdtemp(join(root, 'node_modules', '.hpcnb-bench-'));
  try {
    const { files } = await bundleHosts({ session: 'test/support/runCell.ts' });
    for (const { path, text } of files) await writeFile(join(bundle, basename(path)), text);
    const { Session, runCell } = createRequire(import.meta.url)(join(bundle, 'session.js'));
    const session = await Session.open({ folder });
    const run = (kind, text) => runCell(session, { kind, text });
    return await work(session, run).finally(() => session.close());
  } finally {
    await rm(bundle, { recursive: true });
  }
}
