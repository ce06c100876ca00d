import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { assertAllSucceeded, closeAll, errorOf, hasRealData, openNotebook, replaceText, run } from './support';
import { shared, sql, step, tablesOf } from './support';

const nocona = (name) => shared('ttu-nocona-2021-08-11', name);
const lines = (path) => readFileSync(path, 'utf8').trim().split(/\r?\n/);
const COUNT = sql('SELECT count(*) FROM job_samples');

if (!hasRealData) console.log(`Skipping the tests on real data: ${shared()} is absent.`);

(hasRealData ? suite : suite.skip)('Real input through the kernel', () => {
  teardown(closeAll);

  test('the SURF Lisa trace gives exactly the expected join', async () => {
    const notebook = await openNotebook(
      step({ load: shared('surf-lisa/trace') }),
      sql(`COPY (SELECT node, timestamp, id AS prom_id, job_id AS slurm_id FROM job_samples
        ORDER BY node, timestamp, start_time, run_id) TO 'join.csv'`),
    );
    await run(notebook);
    assertAllSucceeded(notebook);
    const written = join(dirname(notebook.uri.fsPath), 'join.csv');
    assert.deepEqual(lines(written), lines(shared('surf-lisa/expected-join.csv')));
  });

  test("sacct with a Grafana export gives 59,670 rows, all but 3 in the site's own record", async () => {
    const notebook = await openNotebook(
      step({ load: [nocona('jobs.sacct.txt'), nocona('power.csv')] }),
      COUNT,
      sql(`SELECT count(*) FROM job_samples ANTI JOIN (
          SELECT time AS timestamp, name AS node, unnest(regexp_extract_all(jobs, '\\d+')) AS job_id
          FROM read_csv('${nocona('node-jobs.csv').replaceAll("'", "''")}')) USING (timestamp, node, job_id)`),
    );
    await run(notebook);
    assert.deepEqual(tablesOf(notebook.cellAt(1)), [[['59670']]]);
    assert.deepEqual(tablesOf(notebook.cellAt(2)), [[['3']]]);
  });

  test('jobs with epoch times ask for the zone, then give the same', async () => {
    const paths = [nocona('jobs.csv'), nocona('power.csv')];
    const notebook = await openNotebook(step({ load: paths }), COUNT);
    await run(notebook);
    assert.match(errorOf(notebook.cellAt(0)), /timezone/);

    await replaceText(notebook.cellAt(0), JSON.stringify({ load: { paths, timezone: 'America/Chicago' } }));
    await run(notebook);
    assertAllSucceeded(notebook);
    assert.deepEqual(tablesOf(notebook.cellAt(1)), [[['59670']]]);
  });
});
