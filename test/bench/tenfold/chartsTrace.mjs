import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { dataFolder } from '../inputs.mjs';
import { duck } from '../measure.mjs';

const START = Date.UTC(2024, 2, 4) / 1000;
const WEEK = 10_000;
export const JOB_MINUTES = 50;
const JOBS_AT_ONCE = 4;
export const NODE_CORES = 64;

/**
 * A cluster that is sampled each minute for about a week, and so grows in nodes. Unlike SURF Lisa, its samples are in
 * order of time, hardly any two readings are equal, and its jobs are in CSV. Each 100 minutes, four jobs start on each
 * node, on the minute. Gives the folder, and totals that are worked out without the product.
 */
export async function weekOf(samples) {
  const nodes = Math.max(4, samples / WEEK);
  const minutes = samples / nodes;
  const folder = join(dataFolder, `week-${samples}`);
  const [jobs, power] = ['jobs.csv', 'power.parquet'].map((name) => `'${join(folder, name)}'`);
  const node = "'r' || n % 4 || 'n' || n // 4";
  if (!existsSync(join(folder, 'power.parquet'))) {
    mkdirSync(folder, { recursive: true });
    await duck(`COPY (
      SELECT row_number() OVER () AS job_id, ['COMPLETED', 'FAILED', 'TIMEOUT'][k % 3 + 1] AS state, ${node} AS nodes,
        ${START} + 60 * (slot + (hash(n, slot, k) % 45)::INTEGER) AS start_time, start_time + 60 * ${JOB_MINUTES} AS end_time,
        4 * (k + 1) AS cores, k % 2 AS gpus
      FROM range(0, ${minutes}, 100) slots(slot), range(${nodes}) nodes(n), range(${JOBS_AT_ONCE}) places(k)) TO ${jobs};
    COPY (
      SELECT ${node} AS node, to_timestamp(${START} + 60 * minute) AS "timestamp",
        200 + 40 * (n % 4) + 80 * sin(minute / 229.2 + n % 4) + hash(n, minute) % 1000003 / 25000
          + if(hash(minute, n) % 20011 = 0, 300 + n / 10, 0) AS power,
        power / 10 + hash(minute, n, 1) % 1009 / 100 AS load
      FROM range(${minutes}) minutes(minute), range(${nodes}) nodes(n) ORDER BY minute, n) TO ${power}`);
  }
  const [totals] = await duck(`SELECT max(power) AS peak, sum(power) / 60000 AS kwh FROM ${power}`);
  const time = [START * 1000, (START + 60 * minutes) * 1000];
  return { folder, samples, nodes, time, jobs: (nodes * minutes * JOBS_AT_ONCE) / 100, ...totals };
}

/**
 * Ten nodes at 300 W for 100 hours, which are never idle. Each runs `atOnce` single-core jobs of an hour, whose starts
 * are spread out. The last job has run since the start, and has no end.
 */
export async function crowdedNodes(atOnce) {
  const folder = join(dataFolder, `crowded-${atOnce}`);
  const [nodes, hours] = [10, 100];
  if (!existsSync(join(folder, 'power.parquet'))) {
    mkdirSync(folder, { recursive: true });
    await duck(`COPY (
      SELECT row_number() OVER () AS job_id, 'COMPLETED' AS state, 'n' || n AS nodes,
        ${START} + 3600 * hour - 3600 * core // ${atOnce} AS start_time, start_time + 3600 AS end_time, 1 AS cores
      FROM range(${hours + 1}) hours(hour), range(${nodes}) nodes(n), range(${atOnce}) cores(core)
      UNION ALL VALUES (1000000, 'RUNNING', 'n0', ${START}, NULL, 1)) TO '${join(folder, 'jobs.csv')}';
    COPY (
      SELECT 'n' || n AS node, to_timestamp(${START} + 60 * minute) AS "timestamp", 300 AS power
      FROM range(${60 * hours}) minutes(minute), range(${nodes}) nodes(n)) TO '${join(folder, 'power.parquet')}'`);
  }
  return {
    folder,
    samples: 60 * hours * nodes,
    kwh: 0.3 * hours * nodes,
    running: 1_000_000,
    runningKwh: (0.3 * hours) / (atOnce + 1),
  };
}
