import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { bundleHosts } from '../../.tools/bundle.mjs';
import { root } from './measure.mjs';

/** Hands `work` the exports of a module of the project, bundled as the product is. */
export async function withModule(source, work) {
  // The bundle lies within the project, where it finds DuckDB.
  const bundle = await mkdtemp(join(root, 'node_modules', '.hpcnb-bench-'));
  try {
    const { files } = await bundleHosts({ module: source });
    for (const { path, text } of files) await writeFile(join(bundle, basename(path)), text);
    return await work(createRequire(import.meta.url)(join(bundle, 'module.js')));
  } finally {
    await rm(bundle, { recursive: true });
  }
}

/** Hands `work` a notebook session, and a way to run cells on it that gives their outputs. */
export function withSession(folder, work) {
  return withModule('test/support/runCell.ts', async ({ Session, runCell }) => {
    const session = await Session.open({ folder });
    const run = (kind, text) => runCell(session, { kind, text });
    return work(session, run).finally(() => session.close());
  });
}
