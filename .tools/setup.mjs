import { statSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.mjs';
import { node, npm } from './run.mjs';

const changed = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Brings node_modules and dist up to date. This runs on a fresh clone, so it may import no package. */
export function installAndBuild() {
  if (changed('node_modules/.package-lock.json') < changed('package-lock.json')) {
    console.log('Installing packages.');
    npm(['ci', '--include=dev', '--ignore-scripts']);
  }
  node(['.tools/build.mjs']);
}
