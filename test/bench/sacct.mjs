import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { dataFolder } from './inputs.mjs';
import { check, describe, duck, hpcnb, insist, median, timeProcess, warm } from './measure.mjs';

const ZONE = 'America/Chicago';

/** A year of jobs, a tenth of them array tasks and one in 500 requeued. Most run on one node. */
const jobsOf = (count) => `
  SELECT *, submitted + hash(n, 1) % 7200 AS started, started + elapsed AS ended,
    if(nodes = 1, printf('c%04d', first), printf('c[%04d-%04d]', first, first + nodes - 1)) AS hosts
  FROM (
    SELECT n, 1_000_000 + n - (n % 500 = 499)::INTEGER AS raw,
      if(raw % 100 < 10, (raw - raw % 100) || '_' || raw % 100, raw::VARCHAR) AS id,
      1704100000 + n * 31_000_000 // ${count} + if(n % 500 = 499, 60_000, 0) AS submitted,
      (1 + hash(n, 2) % 50_000 // (1 + hash(n, 3) % 30))::BIGINT AS elapsed,
      if(hash(n, 4) % 10 = 0, 2 + hash(n, 5) % 7, 1)::INTEGER AS nodes, (hash(n, 6) % 2000)::INTEGER AS first,
      nodes * (1 << (hash(n, 7) % 7)::INTEGER) AS cores, if(hash(n, 8) % 8 = 0, nodes * 2, 0) AS gpus,
      (hash(n, 9) % 400)::INTEGER AS owner, elapsed * cores * (hash(n, 10) % 100)::INTEGER // 200 AS step_cpu,
      (hash(n, 11) % 3_000_000)::BIGINT AS kib, 2 + (n % 3 = 0)::INTEGER AS steps
    FROM range(${count}) jobs(n))`;

/** What `sacct -a -D -P --noconvert` prints for the fields that the docs recommend, in local time. */
async function generate(file, jobs) {
  await duck(`SET TimeZone = '${ZONE}';
  CREATE MACRO stamp(t) AS strftime(to_timestamp(t)::TIMESTAMP, '%Y-%m-%dT%H:%M:%S');
  CREATE MACRO cpu(s) AS CASE WHEN s < 3600 THEN printf('%02d:%02d.000', s // 60, s % 60)
    ELSE if(s >= 86400, s // 86400 || '-', '') || printf('%02d:%02d:%02d', s // 3600 % 24, s // 60 % 60, s % 60) END;
  COPY (
    SELECT id || suffix AS JobID, raw || suffix AS JobIDRaw, 'alpha' AS Cluster,
      if(job, if(gpus > 0, 'gpu', 'batch'), NULL) AS "Partition", 'project' || owner // 5 AS Account,
      if(job, 'user' || owner, NULL) AS "User",
      CASE WHEN n % 500 = 498 THEN 'REQUEUED' WHEN n % 17 = 0 THEN 'FAILED' WHEN n % 29 = 0 THEN 'CANCELLED by 5012' ELSE 'COMPLETED' END AS State,
      '0:0' AS ExitCode, if(job, submit_text, start_text) AS Submit, Submit AS Eligible, start_text AS "Start", end_text AS "End",
      elapsed AS ElapsedRaw, '00:00:00' AS Suspended, if(job, 1440, NULL) AS TimelimitRaw, nodes AS NNodes, cores AS NCPUS,
      if(job, 'billing=' || cores || ',', '') || 'cpu=' || cores || if(gpus > 0, ',gres/gpu:a100=' || gpus || ',gres/gpu=' || gpus, '')
        || ',mem=' || cores * 4000 || 'M,node=' || nodes AS AllocTRES,
      cpu(CASE WHEN job THEN step_cpu * (steps - 1) WHEN step = 2 THEN 0 ELSE step_cpu END) AS TotalCPU,
      if(job, NULL, kib * 1024 // step) AS MaxRSS,
      if(job, NULL, 'cpu=' || cpu(step_cpu) || ',energy=0,fs/disk=' || kib * 7 || ',mem=' || MaxRSS || ',pages=0,vmem=' || MaxRSS * 2) AS TRESUsageInTot,
      elapsed * nodes * 300 AS ConsumedEnergyRaw, hosts AS NodeList,
      if(job, 'run_' || hash(n, 12) % 5000 || if(n % 100_000 = 99_999, ' | tee log', ''), suffix[2:]) AS JobName
    FROM (
      SELECT *, step = 0 AS job, ['', '.batch', '.extern', '.0'][step + 1] AS suffix
      FROM (SELECT *, unnest(range(steps + 1)) AS step
        FROM (SELECT *, stamp(submitted) AS submit_text, stamp(started) AS start_text, stamp(ended) AS end_text FROM (${jobsOf(jobs)}))))
  ) TO '${file}.part' (FORMAT csv, DELIMITER '|', QUOTE '', ESCAPE '')`);
  renameSync(`${file}.part`, file);
}

/** Loads a year of sacct output, against DuckDB reading the same file into a table. */
export async function sacct(jobs = 1_500_000) {
  const file = join(dataFolder, `sacct-${jobs}.txt`);
  if (!existsSync(file)) await generate(file, jobs);
  await warm(file);

  const answer = join(dataFolder, 'sacct-answer.csv');
  const totals = `SELECT count(*), sum(epoch(end_time - start_time) * cores)::BIGINT, sum(cpu_seconds)::BIGINT,
    sum(max_rss_bytes), sum(requested_memory_bytes), sum(gpus), (SELECT count(*) FROM allocations) FROM jobs`;
  // A few names hold a "|", and DuckDB alone can only leave those rows out.
  const bare = `const { DuckDBInstance } = require('@duckdb/node-api');
    DuckDBInstance.create().then((db) => db.connect()).then((db) => db.run(process.argv[1]))`;
  const read = `CREATE TABLE sacct AS FROM read_csv('${file}', ignore_errors = true)`;
  const [ours, theirs] = [[], []];
  for (let round = 0; round < 5; round++) {
    theirs.push(await timeProcess([process.execPath, '-e', bare, read]));
    ours.push(await timeProcess(hpcnb('query', totals, file, '--set', `timezone=${ZONE}`), { stdout: answer }));
  }
  const middle = (runs) => runs.find(({ seconds }) => seconds === median(runs.map((run) => run.seconds)));

  const [{ rows, expected }] =
    await duck(`SELECT sum(steps + 1)::BIGINT AS "rows", concat_ws(',', count(*), sum(elapsed * cores),
    sum(step_cpu * (steps - 1)), sum(kib * 1024), sum(cores::BIGINT * 4000 * 1048576), sum(gpus), sum(nodes)) AS expected FROM (${jobsOf(jobs)})`);
  console.log(`sacct: ${rows.toLocaleString('en')} rows, ${jobs.toLocaleString('en')} jobs`);
  console.log(`  read_csv into a table: ${describe(middle(theirs))}`);
  console.log(`  hpcnb: ${describe(middle(ours))}`);
  check('against read_csv', middle(ours).seconds / middle(theirs).seconds, '<=', 2, 'x');
  insist("the totals are the generator's", readFileSync(answer, 'utf8').trim().endsWith(`\n${expected}`));
}
