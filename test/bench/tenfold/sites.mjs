import { createWriteStream, existsSync, mkdirSync, readFileSync, renameSync, rmSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { dataFolder } from '../inputs.mjs';
import { hpcnb, insist, root, timeProcess } from '../measure.mjs';
import { growth } from './growth.mjs';
import * as write from './siteFiles.mjs';

const { DAY, MONTH, jobsOf, seriesOf } = write;
const folder = join(dataFolder, 'tenfold-site');
const stdout = join(folder, 'answer.txt');

/** A month of a department's cluster. JSON takes ten times the bytes, so people export a week of it. */
const JOBS = { small: 100, usual: 20_000, unit: 'jobs' };
const WEEK_OF_JOBS = { ...JOBS, usual: 5000 };
/** Each is read every minute for a day. */
const NODES = { small: 2, usual: 100, unit: 'nodes' };

function* inBlocks(texts) {
  let block = '';
  for (const text of texts) {
    if ((block += text).length < 1e6) continue;
    yield block;
    block = '';
  }
  yield block;
}

/** A file with some texts. It is kept for later runs. */
async function file(name, texts) {
  const path = join(folder, name);
  if (existsSync(path)) return path;
  const zip = name.endsWith('.gz') ? [createGzip({ level: 1 })] : [];
  await pipeline(inBlocks(texts), ...zip, createWriteStream(`${path}.part`));
  renameSync(`${path}.part`, path);
  return path;
}

function totalsOf(jobs, wattsOf = write.watts) {
  const totals = { jobs: 0, coreSeconds: 0, kwh: 0 };
  for (const { first, width, cores, elapsed } of jobs) {
    totals.jobs++;
    totals.coreSeconds += cores * elapsed;
    for (let node = first; node < first + width; node++) totals.kwh += (wattsOf(node) * elapsed) / 3.6e6;
  }
  return totals;
}

async function summary(paths, totals, ...options) {
  const sql = `SELECT count(*), sum(jobs.cores * epoch(jobs.end_time - jobs.start_time)), coalesce(sum(energy_kwh), 0)
    FROM job_summary JOIN jobs USING (run_id)`;
  const settings = ['timezone=UTC', ...options].flatMap((option) => ['--set', option]);
  const run = await timeProcess(hpcnb('query', sql, ...paths, ...settings), { stdout, cwd: folder });
  const found = readFileSync(stdout, 'utf8').split('\n')[1].split(',');
  if (!Object.values(totals).every((total, index) => Math.abs(found[index] - total) <= total * 1e-8))
    insist(`${found} are the generator's totals, ${Object.values(totals)}`, false);
  return run;
}

async function myCluster(paths, kwh, ...params) {
  const notebook = join(folder, 'my-cluster.hpcnb');
  copyFileSync(join(root, 'notebooks/my-cluster.hpcnb'), notebook);
  rmSync(join(folder, '.hpcnb-cache'), { recursive: true, force: true });
  const settings = [`trace=${paths}`, 'timezone=UTC', ...params].flatMap((param) => ['--param', param]);
  const run = await timeProcess(hpcnb('run', notebook, ...settings), { stdout });
  const found = /completed jobs\W+([\d,.]+)/.exec(readFileSync(stdout, 'utf8'))?.[1].replaceAll(',', '');
  if (!(Math.abs(found - kwh) < 0.06)) insist(`${found} kWh is the generator's ${kwh}`, false);
  return run;
}

const monthOf = (count) => jobsOf(count, 100, MONTH);
const sacctOf = (count) => file(`sacct-${count}.txt`, write.delimited(monthOf(count)));
const oddName = ({ id }) => (id % 50 ? 'run' : 'sort | tee\nlog');

/** Each gives the files for a number of jobs. */
const LOGS = {
  'sacct -P': async (count) => [await sacctOf(count)],
  'sacct to mend': async (count) => [await file(`broken-${count}.txt`, write.delimited(monthOf(count), oddName))],
  'sacct in fixed width': async (count) => [await file(`fixed-${count}.txt`, write.fixedWidth(monthOf(count)))],
  'sacct, gzipped': async (count) => [await file(`sacct-${count}.txt.gz`, write.delimited(monthOf(count)))],
  'sacct in 12 parts that overlap': (count) => {
    const jobs = [...monthOf(count)];
    const part = (index) => jobs.slice((index * count) / 12, ((index + 1.1) * count) / 12 + 1);
    return Promise.all(
      Array.from({ length: 12 }, (_, index) => file(`part-${count}-${index}.txt`, write.delimited(part(index)))),
    );
  },
  'sacct --json': async (count) => [await file(`sacct-${count}.json`, write.sacctJson(monthOf(count)))],
  'completion log': async (count) => [await file(`jobcomp-${count}.log`, write.completionLog(monthOf(count)))],
  'jobs in CSV': async (count) => [await file(`jobs-${count}.csv`, write.csv(write.jobRecords(monthOf(count))))],
  'jobs in JSON lines': async (count) => [
    await file(`jobs-${count}.jsonl`, write.jsonLines(write.jobRecords(monthOf(count)))),
  ],
};

const readings = (nodes) => write.sampleRecords(nodes, DAY, 60);
const samplesOf = (nodes) => file(`samples-${nodes}.csv`, write.csv(readings(nodes)));

/** Each gives the file for a number of nodes. */
const TELEMETRY = {
  'samples in CSV': samplesOf,
  'samples in JSON lines': (nodes) => file(`samples-${nodes}.jsonl`, write.jsonLines(readings(nodes))),
  'Grafana, wide': (nodes) => file(`wide-${nodes}.csv`, write.grafanaWide(seriesOf(nodes, write.GAUGES))),
  'Grafana, long': (nodes) => file(`long-${nodes}.csv`, write.grafanaLong(seriesOf(nodes, write.GAUGES))),
  'Grafana with counters': (nodes) => file(`counters-${nodes}.csv`, write.grafanaWide(seriesOf(nodes, write.COUNTERS))),
  'Prometheus response': (nodes) => file(`response-${nodes}.json`, write.response(seriesOf(nodes, write.GAUGES))),
};

/** A site's own exports to each job's energy, and to the answers of the notebook about them. */
export async function tenfoldSites() {
  mkdirSync(folder, { recursive: true });
  const power = await file('power.csv', write.csv(write.sampleRecords(100, MONTH, DAY)));
  for (const [label, filesOf] of Object.entries(LOGS))
    await growth(label, label.includes('--json') ? WEEK_OF_JOBS : JOBS, async (count) =>
      summary([...(await filesOf(count)), power], totalsOf(monthOf(count))),
    );
  await growth('SWF', JOBS, async (count) =>
    summary([await file(`log-${count}.swf`, write.swf(monthOf(count)))], { ...totalsOf(monthOf(count)), kwh: 0 }),
  );

  const dayOf = (nodes) => jobsOf(nodes * 20, nodes, DAY);
  const logOf = (nodes) => file(`day-${nodes}.txt`, write.delimited(dayOf(nodes)));
  for (const [label, fileOf] of Object.entries(TELEMETRY)) {
    const options = label.includes('counters') ? ['power=meter_watts'] : [];
    await growth(label, NODES, async (nodes) =>
      summary([await logOf(nodes), await fileOf(nodes)], totalsOf(dayOf(nodes)), ...options),
    );
  }

  await growth('my-cluster on a log', JOBS, async (count) =>
    myCluster([await sacctOf(count)], totalsOf(monthOf(count), () => 300).kwh),
  );
  await growth('my-cluster with telemetry', NODES, async (nodes) =>
    myCluster([await logOf(nodes), await samplesOf(nodes)], totalsOf(dayOf(nodes)).kwh, 'roles=cpu: cpu in cores'),
  );
}
