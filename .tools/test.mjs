import { fork } from 'node:child_process';
import { once } from 'node:events';
import { ensurePrometheus } from './prometheus.mjs';
import { node } from './run.mjs';
import { installAndBuild } from './setup.mjs';

// Modules that need packages are loaded late, because the packages may not be installed yet.
async function ensureChromium() {
  await (await import('./chromium.mjs')).ensureChromium();
}

const vitest = (project, args) => node(['node_modules/vitest/vitest.mjs', 'run', `--project=${project}`, ...args]);

/** Each stage throws if it fails, and may return `SKIPPED`. */
const SKIPPED = 'skipped';
const stages = {
  lint() {
    node(['node_modules/eslint/bin/eslint.js']);
    node(['node_modules/prettier/bin/prettier.cjs', '--check', '--log-level=warn', '.']);
  },
  types() {
    node(['node_modules/typescript/bin/tsc']);
  },
  async unit(args) {
    await ensureChromium();
    ensurePrometheus();
    vitest('unit', args);
  },
  async host([pattern]) {
    await (await import('./hostSuite.mjs')).runHostSuite(pattern);
  },
  ui: (args) => inWorkbench('ui', args),
  long: (args) => inWorkbench('long', args),
  install(args) {
    vitest('install', args);
  },
};

async function inWorkbench(project, args) {
  if (process.platform === 'win32') {
    console.log('The UI tests need code-server, which does not run on Windows. Run them under WSL.');
    return SKIPPED;
  }
  await ensureChromium();
  (await import('../test/support/workbench-server.mjs')).installCodeServer();
  ensurePrometheus();
  vitest(project, args);
}

async function runStage(name, args) {
  console.log(`\n=== ${name}`);
  const start = performance.now();
  let outcome;
  try {
    outcome = (await stages[name](args)) ?? 'passed';
  } catch (error) {
    console.error(error.message);
    outcome = 'failed';
  }
  return { name, outcome, seconds: Math.round((performance.now() - start) / 1000) };
}

const [only, ...args] = process.argv.slice(2);
if (only && !Object.hasOwn(stages, only)) {
  console.error(`There is no stage "${only}". Choose from: ${Object.keys(stages).join(', ')}.`);
  process.exit(1);
}

installAndBuild();
const results = [];
// If this fails, the stage that needs the program tries again, and fails in its turn.
const fetched = only ? undefined : once(fork(new URL('fetch.mjs', import.meta.url)), 'exit');
// With `long`, a run on two cores would take over a quarter of an hour.
const usual = Object.keys(stages).filter((name) => name !== 'long');
for (const name of only ? [only] : usual) {
  if (!['lint', 'types'].includes(name)) await fetched;
  results.push(await runStage(name, args));
}

console.log();
for (const { name, outcome, seconds } of results) console.log(`${name.padEnd(8)} ${outcome} (${seconds} s)`);
const count = (outcome) => results.filter((result) => result.outcome === outcome).length;
console.log(`stages: ${count('passed')} passed, ${count('failed')} failed, ${count(SKIPPED)} skipped`);
process.exitCode = count('failed') > 0 ? 1 : 0;
