import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { tempFolder } from '../../support/files';

/** By hand, from SMALL. Job 1 has r1n10 at 200 W for half an hour, and r1n2 at 100 W but for a third of ten minutes. */
export const ENERGY = `SELECT job_id, round(energy_kwh * 1000)::INTEGER FROM job_summary ORDER BY job_id`;
export const WATT_HOURS = [
  ['1', '144'],
  ['2', '6'],
  ['3', '150'],
];

/** Every file below a folder, with its bytes. */
export function contents(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'latin1')]));
}

/** A file system of 2 MB. The test is skipped where it may not mount one. */
export function smallDisk({ skip }) {
  const folder = tempFolder();
  const { status } = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', folder]);
  if (status !== 0) skip('Only root on Linux can mount a small disk.');
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  const filler = join(folder, '.filler');
  return {
    folder,
    /** Takes all the space but for `spare` bytes. */
    fill(spare = 0) {
      writeFileSync(`${filler}-spare`, Buffer.alloc(spare));
      try {
        writeFileSync(filler, Buffer.alloc(2 ** 21));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
      rmSync(`${filler}-spare`);
    },
    free: () => rmSync(filler),
  };
}

const NOBODY = 65534;

/** Runs `work` with no right to write in a folder. Root has every right, so it becomes another user meanwhile. */
export async function readOnly(folder, work) {
  const isRoot = process.geteuid() === 0;
  chmodSync(folder, 0o555);
  if (isRoot) process.seteuid(NOBODY);
  try {
    return await work();
  } finally {
    if (isRoot) process.seteuid(0);
    chmodSync(folder, 0o755);
  }
}
