import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { available, dataFolder, lisa, peerCommand } from './inputs.mjs';
import { check, duck, hpcnb, insist, median, timeProcess, warm } from './measure.mjs';

const METRICS = [
  'node_load1',
  'node_power_usage',
  'node_memory_Active_bytes',
  'nvidia_gpu_duty_cycle_mean',
  'nvidia_gpu_power_usage_milliwatts_sum',
];
const COLUMNS = METRICS.flatMap((metric) => [`${metric}_mean`, `${metric}_max`]);

/** The peers' job: five metrics for each job that has samples, from a cold process, written as Parquet. */
export async function summary(days, target) {
  const trace = lisa(days);
  console.log(`Per-job summary, ${days} days`);
  const out = (name) => join(dataFolder, `summary-${name}.parquet`);
  const query = `COPY (SELECT job_id, samples, ${COLUMNS} FROM job_summary WHERE samples > 0) TO '${out('hpcnb')}'`;
  const peers = available('duckdb', 'polars');
  const commands = {
    hpcnb: hpcnb('query', query, trace),
    ...Object.fromEntries(peers.map((peer) => [peer, peerCommand(peer, 'summary', trace, out(peer))])),
  };
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  await warm(trace);
  for (let round = 0; round < 9; round++) {
    for (const [name, command] of Object.entries(commands)) times[name].push((await timeProcess(command)).seconds);
  }
  for (const [name, seconds] of Object.entries(times)) console.log(`  ${name}: ${median(seconds).toFixed(2)} s`);

  for (const peer of peers) {
    // Sums differ in their last digits with the order of adding.
    const same = ['samples', ...COLUMNS]
      .map((name) => `abs(a.${name} - b.${name}) <= 1e-9 * abs(b.${name})`)
      .join(' AND ');
    const differing = await duck(
      `FROM '${out('hpcnb')}' a FULL JOIN '${out(peer)}' b ON job_id = slurm_id::VARCHAR WHERE (${same}) IS NOT TRUE LIMIT 1`,
    );
    insist(`same rows as ${peer}`, differing.length === 0);
  }
  const ratio = Math.min(...peers.map((peer) => median(times[peer]))) / median(times.hpcnb);
  if (target) check('against the fastest peer', ratio, '>=', target, 'x');
  else console.log(`  against the fastest peer: ${ratio.toFixed(2)}x`);
  for (const name of Object.keys(commands)) rmSync(out(name));
}
