import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleHosts, bundleView } from './bundle.mjs';
import { licenceNotices } from './licences.mjs';
import { dist } from './paths.mjs';

/** Programs for Node, by their name in dist. */
const hosts = {
  extension: 'src/extension/extension.ts',
  cli: 'src/cli/main.ts',
};

/** Scripts for a browser, by their name in dist. */
const views = {
  renderer: { source: 'src/webviews/renderer.ts', format: 'esm' },
  parquet: { source: 'src/webviews/parquet/main.ts', format: 'iife' },
  schema: { source: 'src/webviews/schema/main.ts', format: 'iife' },
  report: { source: 'src/webviews/report.ts', format: 'iife' },
};

const bundles = await Promise.all([
  bundleHosts(hosts),
  ...Object.entries(views).map(([name, view]) => bundleView(name, view)),
]);

await rm(dist, { recursive: true, force: true });
await mkdir(dist);
for (const { path, text } of bundles.flatMap((bundle) => bundle.files)) {
  await writeFile(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
await writeFile(join(dist, 'third-party-licences.txt'), await licenceNotices(bundles.flatMap(({ inputs }) => inputs)));
