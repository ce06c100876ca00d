import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { check, hpcnb, root } from './measure.mjs';

const shipped = join(root, 'notebooks', 'study');
const notebooks = readdirSync(shipped).filter((name) => name.endsWith('.hpcnb'));

/** A folder with the study's notebooks and no checkpoints. */
export function copyOfStudy() {
  const folder = mkdtempSync(join(tmpdir(), 'hpcnb-study-'));
  for (const name of notebooks) copyFileSync(join(shipped, name), join(folder, name));
  return folder;
}

/**
 * Runs each notebook on two threads, over a folder in SURF Lisa's layout with a hardware table. The comparison with
 * the published figures runs too.
 */
export function runStudy(folder, trace, ...options) {
  return notebooks.map((notebook) => {
    const forced = notebook === 'published.hpcnb' ? ['--param', 'any_trace=true'] : [];
    const given = ['--threads', '2', '--param', `trace=${resolve(trace)}`, ...forced, ...options];
    const [command, ...args] = hpcnb('run', join(folder, notebook), ...given);
    const start = performance.now();
    const { status, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8' });
    const seconds = (performance.now() - start) / 1000;
    // A cell that was skipped would flatter the time.
    if (status !== 0 || /^Needs /m.test(stderr)) throw new Error(`${notebook} did not run in full:\n${stderr}`);
    return { notebook, seconds, stdout };
  });
}

/** The target is that for 131 days. */
export function study(trace) {
  console.log(`The study, ${trace}`);
  const folder = copyOfStudy();
  const runs = runStudy(folder, trace);
  rmSync(folder, { recursive: true });
  for (const { notebook, seconds } of runs) console.log(`  ${notebook}: ${seconds.toFixed(1)} s`);
  check(
    'all notebooks',
    runs.reduce((total, { seconds }) => total + seconds, 0),
    '<=',
    180,
    ' s',
  );
}
