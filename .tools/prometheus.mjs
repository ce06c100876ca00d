import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { downloads } from './paths.mjs';
import { debian, findProgram } from './programs.mjs';
import { run } from './run.mjs';

const unpacked = join(downloads, 'prometheus');

/** The path of `prometheus` or `promtool`, if it is there. */
export const findPrometheus = (program) => findProgram([join(unpacked, 'usr/bin', program), program]);

/** On Debian, unpacks its package for the tests. Installing it would start a server that listens on every address. */
export function ensurePrometheus() {
  if (!debian || (findPrometheus('prometheus') && findPrometheus('promtool'))) return;
  console.log(`Unpacking Debian's Prometheus into ${unpacked}.`);
  mkdirSync(downloads, { recursive: true });
  const partial = mkdtempSync(`${unpacked}-partial-`);
  try {
    if (process.getuid() === 0) run('apt-get', ['update', '-qq']);
    run('apt-get', ['download', '-qq', 'prometheus'], { cwd: partial });
    for (const name of readdirSync(partial)) run('dpkg-deb', ['--extract', name, 'files'], { cwd: partial });
    // Another checkout may have finished first.
    if (!existsSync(unpacked)) renameSync(join(partial, 'files'), unpacked);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
