import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { launchBrowser } from '../../support/browser.mjs';
import { openSchemaPage } from '../../support/schemaPage.mjs';
import { dataFolder } from '../inputs.mjs';
import { hpcnb, insist, timeProcess } from '../measure.mjs';
import { withModule } from '../session.mjs';
import { growth } from './growth.mjs';
import { labTrace, madeUpSchema } from './schemaInputs.mjs';

/** The usual sizes: a week of 20 nodes by the minute, a file a day for a month, and some dozens of metrics. */
const TRACES = {
  rows: [{ small: 1000, usual: 200_000, unit: 'samples' }, (samples) => ({ samples })],
  files: [{ small: 2, usual: 30, unit: 'files' }, (files) => ({ samples: files * 200, files })],
  width: [{ small: 4, usual: 50, unit: 'metrics' }, (metrics) => ({ samples: 2000, metrics })],
};

/** The built-in schemas have up to some dozens of tables, and SURF Lisa's samples about a hundred columns. */
const SCHEMAS = [
  [{ small: 2, usual: 10, unit: 'tables' }, (tables) => ({ tables, columns: 15, relationships: tables - 1 })],
  [{ small: 5, usual: 100, unit: 'columns' }, (columns) => ({ tables: 2, columns, relationships: 1 })],
  [{ small: 1, usual: 15, unit: 'relationships' }, (relationships) => ({ tables: 20, columns: 15, relationships })],
];

const wrong = [];
const expect = (label, found, right) =>
  String(found) === String(right) || wrong.push(`${label}: ${found}, not ${right}`);

async function timed(work) {
  const start = performance.now();
  await work();
  return { seconds: (performance.now() - start) / 1000 };
}

/** In a new folder, so that no conversion is left from an earlier run. Gives the last line that it prints, too. */
async function command(...args) {
  const cwd = mkdtempSync(join(dataFolder, 'lab-work-'));
  const stdout = join(cwd, 'stdout');
  const run = await timeProcess(hpcnb(...args), { cwd, stdout });
  const last = readFileSync(stdout, 'utf8').trim().split('\n').at(-1);
  rmSync(cwd, { recursive: true });
  return { ...run, last };
}

async function summarise(trace, ...args) {
  const sql = 'SELECT count(*), sum(samples), round(sum(energy_kwh), 3) FROM job_summary';
  const run = await command('query', sql, ...args);
  expect('job_summary', run.last.split(',').map(Number), [trace.runs, trace.samples, trace.kwh]);
  return run;
}

async function check(trace) {
  const run = await command('check', ...trace.described, '--set', `schema=${trace.schema}`);
  const rows = (trace.samples + trace.runs).toLocaleString('en');
  expect('check', run.last, `No violations in ${rows} rows of 2 tables.`);
  return run;
}

async function traces(inferFile) {
  const infer = (trace) =>
    timed(async () => {
      const { text } = await inferFile(trace.described, {}, {});
      expect('inferred metrics', text.match(/name: m\d+, type: DOUBLE/g).length, trace.metrics);
    });
  const paths = {
    'Load CSV with a schema': [(trace) => summarise(trace, ...trace.described, '--set', `schema=${trace.schema}`)],
    'Load plain CSV': [(trace) => summarise(trace, ...trace.plain)],
    'Load plain Parquet with repeats': [
      (trace) => summarise(trace, ...trace.plain),
      { ending: 'parquet', repeats: 100 },
    ],
    'hpcnb check': [check],
    'Infer a schema': [infer],
  };
  for (const [label, [run, more]] of Object.entries(paths))
    for (const [sizes, shape] of Object.values(TRACES))
      await growth(label, sizes, async (size) => run(await labTrace({ ...shape(size), ...more })));
}

/** From the request for the text to the diagram, and from Enter on a table's new name to its drawing. */
async function editor(SchemaEditor) {
  const browser = await launchBrowser();
  const use = async (shape) => {
    const text = madeUpSchema(shape);
    const { page, file, show, field, tab, close } = await openSchemaPage(browser, SchemaEditor, 'a.trace.yaml', text);
    const open = await timed(() => show().then(() => page.locator('.hp-card').last().waitFor()));
    const columns = await timed(() => tab('Columns').then(() => field('name of the table').fill('renamed')));
    const edit = await timed(async () => {
      await page.keyboard.press('Enter');
      await page.waitForFunction(() => globalThis.document.querySelector('input[value=renamed]'));
    });
    expect('the text is renamed', file.text === text.replace(/\bt0\b/g, 'renamed'), true);
    await close();
    return { 'open the diagram': open, 'show the columns': columns, 'rename a table': edit };
  };
  try {
    for (const [sizes, shape] of SCHEMAS) {
      const runs = {};
      for (const step of ['open the diagram', 'show the columns', 'rename a table'])
        await growth(`Schema editor, ${step}`, sizes, async (size) => (runs[size] ??= await use(shape(size)))[step]);
    }
  } finally {
    await browser.close();
  }
}

export async function tenfoldSchemas() {
  await withModule('src/notebook/schema/inferFile.ts', ({ inferFile }) => traces(inferFile));
  await withModule('src/notebook/schema/editor.ts', ({ SchemaEditor }) => editor(SchemaEditor));
  insist(['right results', ...wrong].join('; '), wrong.length === 0);
}
