// Usage: node test/bench/charts.mjs TRACE_FOLDER [CASE...], on a trace in the SURF Lisa layout.
import { build } from 'esbuild';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from '../../.tools/paths.mjs';
import { launchBrowser, openView } from '../support/browser.mjs';

const MAX_BYTES = 1e6;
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

async function timed(work) {
  const start = performance.now();
  return [await work(), (performance.now() - start) / 1000];
}

/** For each case: the seconds of its query and of its first draw in a browser, and the bytes sent to the view. */
export async function benchCharts(folder, names = Object.keys(CASES)) {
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

    const charts = new Charts(connection, { resolveSql: (sql) => sql, unitOf: () => undefined });
    const { page } = await openView(browser, 'src/webviews/chart/chart.ts');
    const draw = async (spec) => {
      const output = await connection.use({}, (db) => charts.prepare(db, { data: { table: 't' }, ...spec }));
      const json = JSON.stringify(output);
      const isDrawn = await page.evaluate(async (text) => {
        document.body.replaceChildren();
        window.view.mountChart(document.body, JSON.parse(text));
        while (document.querySelector('[aria-busy=true]')) await new Promise(requestAnimationFrame);
        return !!document.querySelector('.marks');
      }, json);
      if (!isDrawn) throw new Error(await page.getByRole('status').textContent());
      charts.release(output.id);
      return Buffer.byteLength(json);
    };
    const [, load] = await timed(() =>
      draw({ data: { query: 'SELECT 1 AS watts' }, mark: 'tick', encoding: { x: power } }),
    );

    const results = [{ chart: 'one row, loading Vega', draw: load }];
    for (const chart of names) {
      const [spec, sql] = CASES[chart];
      const [, query] = await timed(() => run(sql));
      const [bytes, seconds] = await timed(() => draw(spec));
      const target = 1.2 * query + 0.3;
      results.push({ chart, query, draw: seconds, target, bytes, met: seconds <= target && bytes <= MAX_BYTES });
    }
    return results;
  } finally {
    await Promise.all([database.close(), browser.close()]);
  }
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const [folder, ...names] = process.argv.slice(2);
  if (!folder) throw new Error('Give the folder of a trace in the SURF Lisa layout.');
  const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value);
  console.table(JSON.parse(JSON.stringify(await benchCharts(folder, names.length ? names : undefined), rounded)));
}
