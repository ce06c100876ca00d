import { build } from 'esbuild';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from '../../.tools/paths.mjs';
import { launchBrowser, openView } from '../support/browser.mjs';
import { check, median } from './measure.mjs';

const RUNS = 3;
const power = { field: 'watts', type: 'quantitative' };
const time = { field: 'timestamp', type: 'temporal' };
const m4 = `min(timestamp), max(timestamp), arg_min(watts, timestamp), arg_max(watts, timestamp),
  min(watts), max(watts), arg_min(timestamp, watts), arg_max(timestamp, watts)`;
const ONE_NODE = "FROM t WHERE node = getvariable('node')";

/** Each chart, with the query that one would write by hand for its data. */
const CASES = {
  histogram: [
    { mark: 'bar', encoding: { x: { ...power, bin: { maxbins: 50 } }, y: { aggregate: 'count' } } },
    'SELECT floor(watts / (SELECT (max(watts) - min(watts)) / 50 FROM t)), count(*) FROM t GROUP BY 1',
  ],
  daily: [
    { mark: 'line', encoding: { x: { ...time, timeUnit: 'yearmonthdate' }, y: { ...power, aggregate: 'mean' } } },
    "SELECT date_trunc('day', timestamp), avg(watts) FROM t GROUP BY 1",
  ],
  line: [
    { mark: 'line', encoding: { x: time, y: power } },
    `SELECT ${m4} FROM t
    GROUP BY epoch_ms(timestamp) // (SELECT (epoch_ms(max(timestamp)) - epoch_ms(min(timestamp))) // 841 FROM t)`,
  ],
  node: [
    { data: { query: ONE_NODE }, mark: 'line', encoding: { x: time, y: power } },
    `SELECT ${m4} ${ONE_NODE} GROUP BY epoch_ms(timestamp) // 13500000`,
  ],
  box: [
    { mark: 'boxplot', encoding: { x: power } },
    `WITH quartiles AS (SELECT quantile_cont(watts, [0.25, 0.5, 0.75]) AS q FROM t)
    SELECT any_value(q), min(watts), max(watts) FROM t, quartiles
    WHERE watts BETWEEN 2.5 * q[1] - 1.5 * q[3] AND 2.5 * q[3] - 1.5 * q[1]`,
  ],
  cumulative: [
    {
      transform: [{ window: [{ op: 'cume_dist', as: 'part' }], sort: [{ field: 'watts' }] }],
      mark: 'line',
      encoding: { x: power, y: { field: 'part', type: 'quantitative' } },
    },
    'SELECT watts, sum(count(*)) OVER (ORDER BY watts) FROM t GROUP BY 1',
  ],
};

async function loadProduct() {
  const outfile = join(root, '.cache/bench-charts.mjs');
  const contents = "export * from './src/charts/charts'; export * from './src/engine/database'";
  await build({
    stdin: { contents, resolveDir: root },
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
    outfile,
  });
  return import(pathToFileURL(outfile).href);
}

export async function timed(work) {
  const start = performance.now();
  return [await work(), (performance.now() - start) / 1000];
}

/** Shows an output in a page that holds `src/webviews/output.ts`, in place of the last, and waits until it is drawn. */
export async function drawChart(page, output) {
  const isDrawn = await page.evaluate(async (json) => {
    window.removeLast?.();
    window.removeLast = window.view.mountOutput(document.body, JSON.parse(json), window.ask);
    while (document.querySelector('[aria-busy=true]')) await new Promise(requestAnimationFrame);
    return !!document.querySelector('.marks');
  }, JSON.stringify(output));
  if (!isDrawn) throw new Error(await page.getByRole('status').textContent());
}

/** Times each chart's first draw in a browser against its query, on a trace in the SURF Lisa layout. */
export async function charts(folder) {
  const { Charts, Database } = await loadProduct();
  const [database, browser] = await Promise.all([Database.open(), launchBrowser()]);
  try {
    const connection = await database.connect();
    const run = (sql) => connection.use({}, (db) => db.rows(sql));
    const files = resolve(folder, 'prom_table_cleaned.parquet/*.parquet').replaceAll("'", "''");
    await run(
      `CREATE VIEW t AS SELECT node, timestamp::TIMESTAMP AS timestamp, node_power_usage AS watts FROM '${files}'`,
    );
    await run('SET VARIABLE node = (SELECT node FROM t LIMIT 1)');
    // Neither side pays for reading the files from disk.
    await run('SELECT max(hash(node, timestamp, watts)) FROM t');

    const product = new Charts(connection, { resolveSql: (sql) => sql, unitOf: () => undefined, elapsed: () => false });
    const { page } = await openView(browser, 'src/webviews/output.ts');
    const draw = async (spec) => {
      const output = await connection.use({}, (db) => product.prepare(db, { data: { table: 't' }, ...spec }));
      await drawChart(page, output);
      product.release(output.id);
      return Buffer.byteLength(JSON.stringify(output));
    };
    const [, load] = await timed(() =>
      draw({ data: { query: 'SELECT 1 AS watts' }, mark: 'tick', encoding: { x: power } }),
    );

    console.log(`  loading Vega, once: ${load.toFixed(2)} s`);
    for (const [name, [spec, sql]] of Object.entries(CASES)) {
      const runs = [];
      while (runs.length < RUNS) {
        const [, query] = await timed(() => run(sql));
        const [bytes, seconds] = await timed(() => draw(spec));
        runs.push({ query, bytes, seconds });
      }
      const [query, bytes, seconds] = ['query', 'bytes', 'seconds'].map((key) => median(runs.map((one) => one[key])));
      const target = Number((1.2 * query + 0.3).toFixed(2));
      check(`${name}, first draw (its query takes ${query.toFixed(2)} s)`, seconds, '<=', target, ' s');
      check(`${name}, sent to the view`, bytes / 1e6, '<=', 1, ' MB');
    }
  } finally {
    await Promise.all([database.close(), browser.close()]);
  }
}
