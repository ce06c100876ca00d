import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { startWorkbench } from '../../support/workbench.mjs';
import { check, duck, hpcnb, insist, root, timeProcess } from '../measure.mjs';
import { growth } from './growth.mjs';
import { fullTrace, saved, sql, step, study, sumBelow, times } from './notebookFiles.mjs';

/** The example notebooks have 10 to 22 cells of code. */
const CELLS = { small: 5, usual: 20, unit: 'cells' };

/** Notebooks and their steps, from the command line and in a workbench. */
export async function tenfoldNotebooks() {
  const folder = mkdtempSync(join(tmpdir(), 'hpcnb-bench-'));
  const stdout = join(folder, 'out');
  /** Times a command, which must print `expected`. */
  const timed = async (args, expected = '') => {
    const time = await timeProcess(hpcnb(...args), { stdout });
    if (!readFileSync(stdout, 'utf8').includes(expected)) insist(`hpcnb ${args[0]} prints ${expected}`, false);
    return time;
  };
  try {
    await runs(folder, timed);
    await steps(folder, timed);
    await largeResults(folder, timed, stdout);
    await atTheLimits(folder);
    await inWorkbench();
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function runs(folder, timed) {
  const paths = {};
  await growth('hpcnb run --html', CELLS, (cells) => {
    const { text, answer } = study(cells);
    paths[cells] = saved(folder, text);
    return timed(['run', paths[cells], '--html', `${paths[cells]}.html`], `${answer}\n`);
  });
  await growth('hpcnb run --verify', CELLS, (cells) =>
    timed(['run', paths[cells], '--verify', '--record', `${paths[cells]}.html`], `${study(cells).answer}\n`),
  );
}

async function steps(folder, timed) {
  await growth('params', { small: 1, usual: 20, unit: 'parameters' }, (count) => {
    const params = Object.fromEntries(times(count, (n) => [`p${n}`, n]));
    const total = sql(`SELECT list_sum([${times(count, (n) => `$p${n}`)}]) AS total`);
    return timed(['run', saved(folder, step({ params }), total)], `${sumBelow(count)}\n`);
  });

  const kept = {};
  const ROWS = { small: 1000, usual: 500_000, unit: 'rows' };
  await growth('checkpoint, written', ROWS, (rows) => {
    const table = sql(
      `CREATE TABLE t AS SELECT range AS n, 'n' || range % 500 AS node, sin(range) AS x FROM range(${rows})`,
    );
    kept[rows] = saved(
      folder,
      step({ params: { scale: 1 } }),
      table,
      step({ checkpoint: 't' }),
      sql('SELECT $scale * sum(n) FROM t'),
    );
    return timed(['run', kept[rows]], `${sumBelow(rows)}\n`);
  });
  await growth('checkpoint, read', ROWS, (rows) =>
    timed(['run', kept[rows], '--param', 'scale=2'], `${2 * sumBelow(rows)}\n`),
  );

  const shelves = {};
  const TABLES = { small: 1, usual: 10, unit: 'tables' };
  await growth('checkpoints', TABLES, (count) => {
    const pair = (n) => [sql(`CREATE TABLE t${n} AS FROM range(${n + 1})`), step({ checkpoint: `t${n}` })];
    shelves[count] = saved(folder, ...times(count, pair).flat());
    return timed(['run', shelves[count]]);
  });
  await growth('hpcnb clear', TABLES, async (count) => {
    const files = () => readdirSync(join(dirname(shelves[count]), '.hpcnb-cache/checkpoints')).length;
    const before = files();
    const { seconds } = await timed(['clear', shelves[count]]);
    if (before !== count || files() > 0) insist(`${count} checkpoints were there, and are gone`, false);
    return { seconds };
  });

  await growth('load and export', { small: 6000, usual: 600_000, unit: 'samples' }, async (samples) => {
    const count = sql("SELECT count(*) FROM 'joined/*.parquet'");
    return timed(
      ['run', saved(folder, step({ load: await fullTrace(samples), export: 'joined' }), count)],
      `${samples}\n`,
    );
  });
}

async function largeResults(folder, timed, stdout) {
  const query = (
    rows,
  ) => `SELECT range AS n, 'n' || range % 500 AS node, TIMESTAMP '2024-01-01' + to_seconds(range) AS time,
    range / 8 AS power, range % 64 AS cores, range % 2 = 0 AS busy, range % 9 AS gpus FROM range(${rows})`;
  const ROWS = { small: 1000, usual: 300_000, unit: 'rows' };
  await growth('hpcnb query', ROWS, async (rows) => {
    const time = await timeProcess(hpcnb('query', query(rows)), { stdout });
    const [{ total }] = await duck(`SELECT sum(n) AS total FROM read_csv('${stdout}')`);
    if (Number(total) !== sumBelow(rows)) insist(`all ${rows} rows are printed`, false);
    return time;
  });
  await growth('hpcnb run --every-row', ROWS, async (rows) => {
    const path = saved(folder, sql(query(rows)));
    const time = await timed(['run', path, '--every-row', '--record', `${path}.json`]);
    const [digest] = JSON.parse(readFileSync(`${path}.json`, 'utf8')).cells[0].outputs;
    if ((digest.whole ?? digest).count !== rows) insist(`all ${rows} rows are in the record`, false);
    return time;
  });
}

/** Each notebook fails at its first cell, which comes after all of it is analysed. */
async function atTheLimits(folder) {
  const shapes = {
    '100,000 statements': times(1999, (cell) => sql(times(50, (n) => `SELECT ${50 * cell + n} AS n;`).join('\n'))),
    '2 MB of INSERT': [
      sql(`CREATE TABLE t (n INT);${times(60_000, (n) => `INSERT INTO t VALUES (${n});`).join('\n')}`),
    ],
    'a chain of 1,000 views': times(1000, (n) => sql(`CREATE VIEW v${n + 1} AS FROM v${n}`)),
  };
  console.log('Analysing a notebook at the limits');
  for (const [name, cells] of Object.entries(shapes)) {
    const path = saved(folder, step({ assert: false }), ...cells);
    const start = performance.now();
    const failure = await timeProcess(hpcnb('run', path)).catch(({ message }) => message);
    check(name, (performance.now() - start) / 1000, '<=', 3, ' s');
    if (!/The assertion failed/.test(failure)) insist('its first cell ran', false);
  }
}

async function inWorkbench() {
  const sizes = [CELLS.small, CELLS.usual, 10 * CELLS.usual];
  const studies = sizes.map((cells) => ({ cells, ...study(cells) }));
  const files = Object.fromEntries(studies.map(({ cells, text }) => [`${cells}.hpcnb`, text]));
  let exit;
  const ended = new Promise((resolve) => (exit = resolve));
  const suite = { path: join(root, 'test/bench/tenfold/notebook-suite.cjs'), log: () => {}, exit };
  const workbench = await startWorkbench({ files: { ...files, 'studies.json': JSON.stringify(studies) }, suite });
  let results;
  try {
    // No API shows what a view has drawn, so the suite is told from here.
    const watching = (async () => {
      for (const { cells, tables } of studies) {
        const row = workbench.page.locator(`.sidebar .monaco-list-row[aria-setsize="${tables}"]`).first();
        await row.waitFor({ timeout: 300_000 });
        workbench.write(`${cells}.listed`, '');
      }
    })();
    if ((await Promise.race([ended, watching.then(() => ended)])) !== 0)
      throw new Error('The measurement failed in the extension host.');
    results = JSON.parse(readFileSync(join(workbench.folder, 'times.json'), 'utf8'));
  } finally {
    await workbench.close();
  }
  for (const [label, seconds] of Object.entries(results))
    await growth(label, CELLS, (cells) => ({ seconds: seconds[cells] }));
}
