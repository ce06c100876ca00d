import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { check, hpcnb, root } from './measure.mjs';

/**
 * Times each notebook of the study on two threads, over a folder in SURF Lisa's layout with a hardware table. The
 * comparison with the published figures runs too. The target is that for 131 days.
 */
export function study(trace) {
  console.log(`The study, ${trace}`);
  const folder = join(root, 'notebooks', 'study');
  let total = 0;
  for (const notebook of readdirSync(folder)) {
    const forced = notebook === 'published.hpcnb' ? ['--param', 'any_trace=true'] : [];
    const [command, ...args] = hpcnb(
      'run',
      join(folder, notebook),
      '--threads',
      '2',
      '--param',
      `trace=${resolve(trace)}`,
      ...forced,
    );
    const start = performance.now();
    const { status, stderr } = spawnSync(command, args, { encoding: 'utf8' });
    const seconds = (performance.now() - start) / 1000;
    // A cell that was skipped would flatter the time.
    if (status !== 0 || /^Needs /m.test(stderr)) throw new Error(`${notebook} did not run in full:\n${stderr}`);
    console.log(`  ${notebook}: ${seconds.toFixed(1)} s`);
    total += seconds;
  }
  check('all notebooks', total, '<=', 180, ' s');
}
