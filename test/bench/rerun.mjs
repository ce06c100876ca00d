import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { check, insist } from './measure.mjs';
import { copyOfStudy, runStudy } from './study.mjs';

/** Runs a copy of the study's notebooks twice, then without their saved outputs, and then verifies them. */
export function rerun(trace) {
  console.log(`A second run of the study, ${trace}`);
  const folder = copyOfStudy();
  try {
    const timed = (label, ...options) => {
      const runs = runStudy(folder, trace, ...options);
      const seconds = runs.reduce((total, run) => total + run.seconds, 0);
      console.log(`  ${label}: ${seconds.toFixed(2)} s (${runs.map((run) => run.seconds.toFixed(2)).join(', ')})`);
      return { seconds, printed: runs.map(({ stdout }) => stdout).join() };
    };
    const [first, second] = [timed('first run'), timed('second run')];
    check('the second run is faster by', first.seconds / second.seconds, '>=', 10, 'x');
    insist('it prints the same tables', second.printed === first.printed);

    rmSync(join(folder, '.hpcnb-cache', 'outputs'), { recursive: true });
    const redrawn = timed('from checkpoints alone, with every output made again');
    console.log(`  that is faster by: ${(first.seconds / redrawn.seconds).toFixed(2)}x`);
    // A notebook that differs fails its run.
    timed('computed afresh and found the same, by --verify', '--verify');
  } finally {
    rmSync(folder, { recursive: true });
  }
}
