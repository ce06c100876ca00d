import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renameLibrary } from '../../../.tools/vsix.mjs';
import { root, tempFolder } from '../../support/files';

const BINDING = 'node_modules/@duckdb/node-bindings-linux-x64';

/** The built program as a VSIX holds it, with the library not yet renamed. */
function installed() {
  const folder = tempFolder();
  cpSync(join(root, 'dist'), folder, { recursive: true });
  mkdirSync(join(folder, BINDING), { recursive: true });
  cpSync(join(root, BINDING), join(folder, BINDING), { recursive: true });
  return folder;
}

function patch(path, from, to) {
  const bytes = readFileSync(path);
  for (let place = bytes.indexOf(from); place >= 0; place = bytes.indexOf(from, place + 1)) bytes.write(to, place);
  writeFileSync(path, bytes);
}

const query = (folder, ...nodeOptions) =>
  spawnSync(process.execPath, [...nodeOptions, join(folder, 'cli.js'), 'query', 'SELECT version() AS v'], {
    encoding: 'utf8',
  });

describe.skipIf(process.platform !== 'linux' || process.arch !== 'x64')('the native library', () => {
  test('that needs a newer glibc than there is says so', () => {
    const folder = installed();
    patch(join(folder, BINDING, 'duckdb.node'), 'GLIBC_2.2.5', 'GLIBC_9.9.9');
    expect(query(folder).stderr).toMatch(/too old.*glibc 2\.28 or later.*GLIBC_9\.9\.9/s);
  });

  test('of another platform says which is needed', () => {
    const folder = tempFolder();
    cpSync(join(root, 'dist'), folder, { recursive: true });
    expect(query(folder).stderr).toContain('has none for linux-x64');
  });

  test("is ours though another version was loaded first; under DuckDB's own name it is refused", () => {
    const [ours, theirs] = [installed(), installed()];
    patch(join(theirs, BINDING, 'libduckdb.so'), 'v2.0.0\0', 'v1.9.9\0');
    const first = ['--require', join(theirs, BINDING, 'duckdb.node')];
    expect(query(ours, ...first).stderr).toContain('DuckDB v1.9.9 was loaded in place of v2.0.0. Another extension');
    renameLibrary(join(ours, BINDING));
    expect(query(ours, ...first)).toMatchObject({ stdout: 'v\nv2.0.0\n', status: 0 });
  });
});
