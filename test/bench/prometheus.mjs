import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataFolder } from './inputs.mjs';
import { bytesAt, check, describe, hpcnb, insist, timeProcess, warm } from './measure.mjs';

const [NODES, MINUTES, START] = [1000, 10_000, 1_710_288_000];
const RAPL_RANGE = 262_143.32885;

const power = (node, minute) => 300 + ((node * 7 + minute * 13) % 400);
const socketPower = (node, socket) => 80 + ((node + socket) % 100);

/** Each node has its power, two RAPL counters that wrap, and two GPUs. */
function seriesOf(node) {
  const series = (__name__, port, labels, valueAt) => ({
    metric: { __name__, instance: `n${node}.cluster.example:${port}`, ...labels },
    values: Array.from({ length: MINUTES }, (_, minute) => [START + minute * 60, String(valueAt(minute))]),
  });
  return [
    series('ipmi_dcmi_power_consumption_watts', 9290, {}, (minute) => power(node, minute)),
    ...[0, 1].flatMap((device) => [
      series('node_rapl_package_joules_total', 9100, { index: `${device}` }, (minute) =>
        ((minute * 60 * socketPower(node, device)) % RAPL_RANGE).toFixed(3),
      ),
      series('DCGM_FI_DEV_GPU_UTIL', 9400, { gpu: `${device}` }, (minute) => (minute + device) % 100),
    ]),
  ];
}

/** All in one response, which is the hardest way to have 1 GB. It is kept for later runs. */
function generate() {
  const folder = join(dataFolder, 'prometheus');
  const [saved, draft] = [join(folder, 'response.json'), join(folder, '.draft')];
  if (existsSync(saved)) return folder;
  console.log('Generating a response');
  mkdirSync(folder, { recursive: true });
  const jobs = Array.from({ length: NODES }, (_, node) => `${node + 1},${START},${START + MINUTES * 60},n${node}\n`);
  writeFileSync(join(folder, 'jobs.csv'), `job_id,start,end,nodes\n${jobs.join('')}`);
  writeFileSync(draft, '{"status":"success","data":{"resultType":"matrix","result":[');
  for (let node = 0; node < NODES; node++)
    appendFileSync(draft, (node ? ',' : '') + JSON.stringify(seriesOf(node)).slice(1, -1));
  appendFileSync(draft, ']}}');
  renameSync(draft, saved);
  return folder;
}

export async function prometheus() {
  const folder = generate();
  console.log(`Saved Prometheus responses, ${(bytesAt(folder) / 1e9).toFixed(2)} GB, to each job's energy`);
  await warm(folder);
  const stdout = join(dataFolder, 'prometheus.csv');
  const query = 'SELECT sum(samples), sum(energy_kwh), sum(node_rapl_package_watts_mean) FROM job_summary';
  const run = await timeProcess(hpcnb('query', query, folder), { stdout });
  console.log(`  hpcnb query: ${describe(run)}`);
  check('peak memory', run.peak, '<=', 2, ' GB');

  let [wattMinutes, cpuWatts] = [0, 0];
  for (let node = 0; node < NODES; node++) {
    cpuWatts += socketPower(node, 0) + socketPower(node, 1);
    for (let minute = 0; minute < MINUTES; minute++) wattMinutes += power(node, minute);
  }
  const found = readFileSync(stdout, 'utf8').split('\n')[1].split(',');
  const expected = [NODES * MINUTES, wattMinutes / 60_000, cpuWatts];
  insist(
    'samples, energy and CPU power are as generated',
    expected.every((value, index) => Math.abs(found[index] / value - 1) < 1e-8),
  );
}
