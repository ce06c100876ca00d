import { lisa } from './inputs.mjs';
import { check, median, warm } from './measure.mjs';
import { withSession } from './session.mjs';

const NAMED = 'timestamp, job_id, share, node_power_usage, node_load1';

/** How long a notebook cell takes to show its table, in a session that has answered one such cell before. */
export async function lookup(days) {
  const trace = lisa(days);
  console.log(`Cells in a warm session, ${days} days`);
  await warm(trace);
  await withSession(trace, async (session, run) => {
    const seconds = async (kind, text) => {
      const start = performance.now();
      const outputs = await run(kind, text);
      const elapsed = (performance.now() - start) / 1000;
      for (const output of outputs) session.release(output);
      return elapsed;
    };
    console.log(`  load: ${(await seconds('yaml step', 'load: .')).toFixed(2)} s`);
    console.log(
      `  first use of share: ${(await seconds('sql cell', "FROM job_samples WHERE job_id = '1'")).toFixed(2)} s`,
    );
    for (const table of ['samples', 'job_samples'])
      console.log(`  FROM ${table}: ${(await seconds('sql cell', `FROM ${table}`)).toFixed(2)} s`);

    const picks = await session.connection.use({}, (db) =>
      db.rows(
        'SELECT job_id, node FROM allocations WHERE end_time > start_time + INTERVAL 1 MINUTE ORDER BY hash(run_id) LIMIT 9',
      ),
    );
    const cells = {
      "a job's rows, five columns": ({ job_id }) => `SELECT ${NAMED} FROM job_samples WHERE job_id = '${job_id}'`,
      "a job's rows, every column": ({ job_id }) => `FROM job_samples WHERE job_id = '${job_id}'`,
      "a node's rows, five columns, sorted": ({ node }) =>
        `SELECT ${NAMED} FROM job_samples WHERE node = '${node}' ORDER BY timestamp`,
      "a node's rows, every column": ({ node }) => `FROM job_samples WHERE node = '${node}'`,
    };
    for (const [label, cell] of Object.entries(cells)) {
      const times = [];
      for (const pick of picks) times.push(await seconds('sql cell', cell(pick)));
      check(`${label} (worst ${Math.max(...times).toFixed(2)} s), median`, median(times), '<=', 0.3, ' s');
    }
  });
}
