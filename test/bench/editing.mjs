import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startWorkbench } from '../support/workbench.mjs';
import { check, hpcnb, insist, median, root, timeProcess } from './measure.mjs';

const NOTEBOOK = readFileSync(join(root, 'notebooks/study/jobs.hpcnb'));

/** Completion in a real workbench, at the end of a long notebook, while a cell keeps every thread busy. */
export async function completion() {
  console.log('Completion while a long cell runs');
  const report = join(mkdtempSync(join(tmpdir(), 'hpcnb-bench-')), 'times.json');
  let exit;
  const ended = new Promise((resolve) => (exit = resolve));
  const suite = { path: join(root, 'test/bench/completion-suite.cjs'), log: () => {}, exit };
  const workbench = await startWorkbench({ files: { 'a.hpcnb': NOTEBOOK }, suite, env: { HPCNB_REPORT: report } });
  const status = await ended.finally(() => workbench.close());
  if (status !== 0) throw new Error('The measurement failed in the extension host.');
  const { cases, stillRuns } = JSON.parse(readFileSync(report, 'utf8'));
  rmSync(join(report, '..'), { recursive: true });
  for (const { name, first, times, found } of cases) {
    console.log(`  ${name}: first ${first.toFixed(0)} ms, then a median of ${median(times).toFixed(0)} ms`);
    check(`${name}, slowest of the next ${times.length}`, Math.max(...times), '<=', 100, ' ms');
    insist(`${name}, the expected name is offered`, found);
  }
  insist('the cell ran throughout', stillRuns);
}

const BARE = `const { DuckDBInstance } = require('@duckdb/node-api');
DuckDBInstance.create().then(async (instance) => {
  const connection = await instance.connect();
  console.log((await connection.runAndReadAll('SELECT 1')).getRows().join());
});`;

export async function startup() {
  await commandLine();
  await activation();
}

async function commandLine() {
  console.log("hpcnb query 'SELECT 1', against a bare script that opens DuckDB");
  const folder = mkdtempSync(join(tmpdir(), 'hpcnb-bench-'));
  const stdout = join(folder, 'out');
  const [ours, bare] = [[], []];
  for (let round = 0; round < 15; round++) {
    bare.push((await timeProcess([process.execPath, '-e', BARE])).seconds);
    ours.push((await timeProcess(hpcnb('query', 'SELECT 1'), { stdout })).seconds);
  }
  insist('the answer is 1', /^1\r?\n1\r?\n$/.test(readFileSync(stdout, 'utf8')));
  rmSync(folder, { recursive: true });
  console.log(`  ${median(ours).toFixed(3)} s against ${median(bare).toFixed(3)} s`);
  check('ratio', median(ours) / median(bare), '<=', 1.5, 'x');
}

/** VS Code's own figure, which counts loading the code and calling `activate`. */
async function activation() {
  console.log('Activation, on opening a notebook');
  const workbench = await startWorkbench({ files: { 'a.hpcnb': NOTEBOOK } });
  try {
    // Until the workbench has finished starting, it keeps two cores busy by itself.
    await workbench.page.waitForTimeout(10_000);
    await workbench.open('a.hpcnb');
    await workbench.page.getByText('hpcnb (DuckDB)').first().waitFor();
    await workbench.command('Developer: Show Running Extensions');
    const row = workbench.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'hpcnb' });
    const [, milliseconds] = /Activation: (\d+)ms/.exec(await row.innerText());
    check('activation', Number(milliseconds), '<=', 50, ' ms');
  } finally {
    await workbench.close();
  }
}
