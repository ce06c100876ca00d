import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { application, logText } from './sparkLog.mjs';

const START = Date.parse('2025-03-04T02:00:00Z');
const HOSTS = ['gpu01', 'gpu02', 'gpu03'];
const STEP = 5000;

/** The data of notebooks/spark, unpacked and by file name. Running this file writes it. */
export function sparkExample() {
  const tasks = [];
  const common = {
    queries: 2,
    tasks: 48,
    hosts: HOSTS.map((host) => `${host}.example.org`),
    seed: 7,
    onTask: (task) => tasks.push(task),
  };
  const runs = [
    { id: 'app-20250304020000-0001', name: 'orders', start: START, troubled: true },
    { id: 'app-20250304020400-0002', name: 'orders, keys salted', start: START + 240_000, troubled: false },
  ];
  const logs = runs.map((run) => [`${run.id}.gz`, logText(application({ ...common, ...run }))]);
  const times = Array.from({ length: 72 }, (_, index) => START + index * STEP);
  const result = HOSTS.map((host) => {
    const busy = (time) =>
      tasks.filter((task) => task.host.startsWith(host) && task.launch <= time && time < task.finish);
    return {
      metric: { __name__: 'node_power_watts', instance: `${host}:9100` },
      values: times.map((time) => [time / 1000, `${210 + 85 * busy(time).length}`]),
    };
  });
  return Object.fromEntries([
    ...logs,
    ['power.json', logText([{ status: 'success', data: { resultType: 'matrix', result } }])],
  ]);
}

if (process.argv[1] === import.meta.filename) {
  const folder = join(import.meta.dirname, '../../notebooks/spark/spark-logs');
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(sparkExample()))
    writeFileSync(join(folder, name), name.endsWith('.gz') ? gzipSync(text) : text);
}
