import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageVsix, targets } from '../../.tools/vsix.mjs';
import { root, tempFolder } from '../support/files';

/** For each system: its library, its C library's name, and where and how its binaries name x64 and arm64. */
const ELF = { library: 'libhpcndb.so', machine: (bytes) => bytes.readUInt16LE(18), x64: 0x3e, arm64: 0xb7 };
const SYSTEMS = {
  linux: { ...ELF, needs: 'libc.so.6' },
  alpine: { ...ELF, needs: 'libc.musl' },
  darwin: {
    library: 'libduckdb.dylib',
    needs: 'libSystem',
    machine: (bytes) => (bytes.readUInt32BE(0) === 0xcafebabe ? bytes.readUInt32BE(8) : bytes.readUInt32LE(4)),
    x64: 0x1000007,
    arm64: 0x100000c,
  },
  win32: {
    library: 'hpcndb.dll',
    needs: 'KERNEL32.dll',
    machine: (bytes) => bytes.readUInt16LE(bytes.readUInt32LE(0x3c) + 4),
    x64: 0x8664,
    arm64: 0xaa64,
  },
};

/** What the build makes, and what vsce adds or renames. Anything else must be a file of the repository. */
const MADE = /^dist\/([^/]+\.js|third-party-licences\.txt)$|^(readme\.md|changelog\.md|LICENSE\.txt)$/;
const SHIPPED = /^(package\.json|(docs|media|notebooks|syntaxes)\/.*|src\/traces\/.*\.trace\.yaml)$/;
const lines = (program, ...args) => execFileSync(program, args, { cwd: root, encoding: 'utf8' }).trim().split('\n');

test.each(Object.keys(targets))('the VSIX for %s holds its own DuckDB, and nothing stray', async (target) => {
  const [system, processor] = target.split('-');
  const { library, needs, machine, [processor]: expected } = SYSTEMS[system];
  const folder = tempFolder();
  const vsix = await packageVsix(target, folder);
  const files = lines('unzip', '-Z1', vsix, 'extension/*').map((path) => path.replace('extension/', ''));
  const binding = `dist/node_modules/@duckdb/node-bindings-${targets[target]}`;
  const shipped = lines('git', 'ls-files').filter((path) => SHIPPED.test(path));
  const native = ['LICENSE', 'README.md', 'duckdb.node', library, 'package.json'].map((name) => `${binding}/${name}`);
  expect(files.filter((path) => !MADE.test(path)).sort()).toEqual([...shipped, ...native].sort());

  execFileSync('unzip', ['-qj', vsix, `extension/${binding}/*`, '-d', folder]);
  for (const name of ['duckdb.node', library]) {
    const bytes = readFileSync(join(folder, name));
    expect([machine(bytes), bytes.includes(needs)], name).toEqual([expected, true]);
  }
  expect(readFileSync(join(folder, 'duckdb.node')).includes(`${library}\0`)).toBe(true);
});
