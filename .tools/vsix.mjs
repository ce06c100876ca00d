import { createVSIX } from '@vscode/vsce';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dist, readJson, root } from './paths.mjs';
import { npm, run } from './run.mjs';

/** VS Code's name for each platform, and DuckDB's. */
export const targets = {
  'linux-x64': 'linux-x64',
  'linux-arm64': 'linux-arm64',
  'alpine-x64': 'linux-x64-musl',
  'alpine-arm64': 'linux-arm64-musl',
  'darwin-x64': 'darwin-x64',
  'darwin-arm64': 'darwin-arm64',
  'win32-x64': 'win32-x64',
  'win32-arm64': 'win32-arm64',
};

const musl = process.platform === 'linux' && !process.report.getReport().header.glibcVersionRuntime;
export const hostTarget = `${musl ? 'alpine' : process.platform}-${process.arch}`;

/** Packs what has been built, with the DuckDB binary for `target`, into `folder`. Returns the file's path. */
export async function packageVsix(target, folder) {
  const { name, version } = readJson('package.json');
  const packagePath = join(folder, `${name}-${target}-${version}.vsix`);
  try {
    fetchBinding(`@duckdb/node-bindings-${targets[target]}`);
    await createVSIX({
      cwd: root,
      target,
      packagePath,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  } finally {
    rmSync(join(dist, 'node_modules'), { recursive: true, force: true });
  }
  return packagePath;
}

/** Unpacks a package where the bundles will find it. npm installs only the one for this machine. */
function fetchBinding(name) {
  const locked = readJson('package-lock.json').packages[`node_modules/${name}`];
  const cwd = join(dist, 'node_modules', name);
  mkdirSync(cwd, { recursive: true });
  const output = npm(['pack', `${name}@${locked.version}`, '--json', '--prefer-offline'], { cwd, stdio: 'pipe' });
  const [{ filename, integrity }] = Object.values(JSON.parse(output));
  if (integrity !== locked.integrity) throw new Error(`The download of ${name} does not match package-lock.json.`);
  run('tar', ['-xzf', filename, '--strip-components=1'], { cwd });
  rmSync(join(cwd, filename));
  renameLibrary(cwd);
}

/**
 * Gives the DuckDB library in a binding's folder a name of its own. A process loads one library of a name, so two
 * extensions would otherwise both get the DuckDB of whichever came first. On macOS that would break the signature.
 */
export function renameLibrary(folder) {
  const library = readdirSync(folder).find((name) => /^(libduckdb\.so|duckdb\.dll)$/.test(name));
  if (!library) return;
  // Of the same length, so that nothing in the files moves.
  const renamed = library.replace('duckdb', 'hpcndb');
  // Linux goes by the name that a library holds, and Windows by that of its file.
  for (const file of library.endsWith('.so') ? ['duckdb.node', library] : ['duckdb.node']) {
    const bytes = readFileSync(join(folder, file));
    const place = bytes.indexOf(`${library}\0`);
    if (place < 0 || place !== bytes.lastIndexOf(`${library}\0`)) throw new Error(`${file} must name ${library} once.`);
    bytes.write(renamed, place);
    writeFileSync(join(folder, file), bytes);
  }
  renameSync(join(folder, library), join(folder, renamed));
}
