import { createWriteStream, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { application, logText } from '../support/sparkLog.mjs';
import { dataFolder } from './inputs.mjs';
import { check, describe, duck, hpcnb, insist, median, root, timeProcess, warm } from './measure.mjs';

const LEVELS = ['stage', 'job', 'sql'];
const out = (name) => join(dataFolder, `spark-${name}.csv`);
const aggregates = (log) =>
  hpcnb(
    'query',
    LEVELS.map((level) => `COPY ${level}_level_aggregated_task_metrics TO '${out(level)}'`).join(';'),
    log,
  );

const numbers = (...keys) => keys.map((key) => `"${key}" BIGINT`).join(', ');
const METRICS = `STRUCT(${numbers('Executor Deserialize Time', 'Executor Deserialize CPU Time', 'Executor Run Time', 'Executor CPU Time', 'Peak Execution Memory', 'Result Size', 'JVM GC Time', 'Result Serialization Time', 'Memory Bytes Spilled', 'Disk Bytes Spilled')},
  "Shuffle Read Metrics" STRUCT(${numbers('Remote Blocks Fetched', 'Local Blocks Fetched', 'Fetch Wait Time', 'Remote Bytes Read', 'Remote Bytes Read To Disk', 'Local Bytes Read')}),
  "Shuffle Write Metrics" STRUCT(${numbers('Shuffle Bytes Written', 'Shuffle Write Time', 'Shuffle Records Written')}),
  "Input Metrics" STRUCT(${numbers('Bytes Read', 'Records Read')}), "Output Metrics" STRUCT(${numbers('Bytes Written', 'Records Written')}))`;

/** What the three tables need beyond the tasks: the durations of stages, jobs and queries, and which belongs to which. */
const OTHER_EVENTS = {
  'Stage Attempt ID': 'INTEGER',
  'Stage Info': `STRUCT(${numbers('Stage ID', 'Stage Attempt ID', 'Submission Time', 'Completion Time')})`,
  'Job ID': 'INTEGER',
  'Stage IDs': 'INTEGER[]',
  'Submission Time': 'BIGINT',
  'Completion Time': 'BIGINT',
  Properties: 'STRUCT("spark.sql.execution.id" BIGINT)',
  executionId: 'BIGINT',
  description: 'VARCHAR',
  time: 'BIGINT',
  'App ID': 'VARCHAR',
};

/** A process that types only what the aggregates need, keeps nothing, and adds up enough to check ours by. */
function bareScan(log) {
  const others = Object.entries(OTHER_EVENTS);
  const sql = `COPY (
    SELECT "Stage ID" AS stageId, count(*) AS numTasks, sum("Task Info"."Finish Time" - "Task Info"."Launch Time") AS duration_sum,
      sum("Task Metrics"."Executor CPU Time") // 1000000 AS executorCPUTime_sum, max(hash("Task Metrics")) AS digest,
      ${others.map(([key]) => `count("${key}")`).join(', ')}
    FROM read_json('${log}', format = 'newline_delimited', columns = {Event: 'VARCHAR', "Stage ID": 'INTEGER',
      "Task Info": 'STRUCT(${numbers('Launch Time', 'Finish Time')})', "Task Metrics": '${METRICS}',
      ${others.map(([key, type]) => `"${key}": '${type}'`).join(', ')}})
    WHERE Event <> 'SparkListenerTaskStart' GROUP BY ALL) TO '${out('bare')}'`;
  const program = `require('@duckdb/node-api').DuckDBInstance.create().then((db) => db.connect()).then((db) => db.run(process.argv[1]))`;
  return [process.execPath, '-e', program, sql];
}

/** About 1 GB, with tasks and accumulators of the size that real logs have. It is kept for later runs. */
async function generated() {
  const path = join(dataFolder, 'spark-event-log');
  if (existsSync(path)) return path;
  console.log('Generating a Spark event log');
  const hosts = Array.from({ length: 16 }, (_, index) => `node${index + 1}`);
  const events = application({
    id: 'app-1',
    name: 'bench',
    start: 1.7e12,
    queries: 180,
    tasks: 800,
    hosts,
    troubled: true,
    seed: 1,
  });
  const lines = function* () {
    for (const each of events) yield logText([each]);
  };
  await pipeline(lines, createWriteStream(`${path}.draft`, { highWaterMark: 1 << 22 }));
  renameSync(`${path}.draft`, path);
  return path;
}

async function race(commands) {
  const runs = commands.map(() => []);
  for (let round = 0; round < 9; round++)
    for (const [index, command] of commands.entries()) runs[index].push(await timeProcess(command));
  return runs.map((each) => ({
    seconds: median(each.map(({ seconds }) => seconds)),
    peak: Math.max(...each.map(({ peak }) => peak)),
  }));
}

export async function sparkLog() {
  const log = await generated();
  console.log(`Three aggregate tables of a Spark event log, ${(statSync(log).size / 1e9).toFixed(2)} GB`);
  await warm(log);
  const folder = join(dataFolder, 'spark-profile');
  const [bare, ours, everything] = await race([
    bareScan(log),
    aggregates(log),
    hpcnb('export', 'spark-profile', log, '--out', folder),
  ]);
  console.log(
    `  bare scan: ${describe(bare)}\n  hpcnb: ${describe(ours)}\n  hpcnb, exporting every table: ${describe(everything)}`,
  );
  const sums = (name) =>
    `SELECT sum(numTasks), sum(duration_sum), sum(executorCPUTime_sum) FROM '${out(name)}' WHERE duration_sum IS NOT NULL`;
  const stages = (name) =>
    `SELECT stageId, numTasks, duration_sum, executorCPUTime_sum FROM '${out(name)}' WHERE stageId IS NOT NULL`;
  const pairs = [[stages('bare'), stages('stage')], ...LEVELS.map((level) => [sums('bare'), sums(level)])];
  insist(
    'same figures as the bare scan',
    (await duck(pairs.map(([a, b]) => `SELECT 1 FROM (${a} EXCEPT ${b})`).join(' UNION ALL '))).length === 0,
  );
  check('against the bare scan', ours.seconds / bare.seconds, '<=', 1.5, 'x');
  check('memory', ours.peak, '<=', 1, ' GB');

  const failures = resolve(root, '../shared/data/spark/logs/tasks_executors_fail_compressed_eventlog.zstd');
  if (existsSync(failures)) {
    const [three, all] = await race([
      aggregates(failures),
      hpcnb('export', 'spark-profile', failures, '--out', folder),
    ]);
    console.log('The 36 MB log with failures, for which the profiler takes 2.5 s');
    check('three aggregate tables', three.seconds, '<=', 1.25, ' s');
    check('every table', all.seconds, '<=', 1.25, ' s');
  }
  for (const path of [folder, ...['bare', ...LEVELS].map(out)]) rmSync(path, { recursive: true });
}
