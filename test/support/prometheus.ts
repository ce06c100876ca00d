import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findPrometheus } from '../../.tools/prometheus.mjs';

export const hasPrometheus = !!findPrometheus('prometheus') && !!findPrometheus('promtool');

/** 2024-03-13 00:00 UTC. */
export const T0 = 1_710_288_000;

/** A series with a value every `step` seconds. A value that is undefined is a gap. */
export function series(__name__, labels, values, { step = 60, start = T0 } = {}) {
  const points = values.flatMap((value, index) => (value === undefined ? [] : [[start + index * step, String(value)]]));
  return { metric: { __name__, ...labels }, values: points };
}

export const response = (result, more = {}) =>
  JSON.stringify({ status: 'success', data: { resultType: 'matrix', result }, ...more });

/** A table of jobs, each `[nodes, start, end]` in seconds after T0. */
export const jobsCsv = (...jobs) =>
  [
    'job_id,start,end,nodes',
    ...jobs.map(([nodes, start, end], index) => `${index + 1},${T0 + start},${T0 + end},${nodes}`),
  ].join('\n');

/** Starts a real Prometheus on loopback that holds `all`, a list of series. */
export async function startPrometheus(all, flags = []) {
  const folder = mkdtempSync(join(tmpdir(), 'hpcnb-prometheus-'));
  const lines = all.flatMap(({ metric: { __name__, ...labels }, values }) => {
    const name = `${__name__}{${Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`)}}`;
    return values.map(([time, value]) => `${name} ${value} ${time}\n`);
  });
  writeFileSync(join(folder, 'samples.txt'), `${lines.join('')}# EOF\n`);
  writeFileSync(join(folder, 'config.yml'), '');
  const backfill = 'tsdb create-blocks-from openmetrics --max-block-duration=2000h samples.txt data';
  execFileSync(findPrometheus('promtool'), backfill.split(' '), { cwd: folder, stdio: 'pipe' });

  const args = [
    '--config.file=config.yml',
    '--storage.tsdb.path=data',
    '--storage.tsdb.retention.time=100y',
    '--web.listen-address=127.0.0.1:0',
    ...flags,
  ];
  // The shell ends the server when its input closes, which also happens if this process is killed.
  const script = '"$@" & read -r _; kill -KILL $!; wait';
  const server = spawn('sh', ['-c', script, 'sh', findPrometheus('prometheus'), ...args], { cwd: folder });
  const ended = once(server, 'exit');
  const stop = async () => {
    server.stdin.destroy();
    await ended;
    rmSync(folder, { recursive: true, force: true });
  };
  let log = '';
  const url = await new Promise((resolve, reject) =>
    server.stderr.on('data', (text) => {
      log += text;
      const [, address] = /"Listening on" .*?address=(127\.0\.0\.1:\d+)/.exec(log) ?? [];
      if (address && log.includes('Server is ready')) resolve(`http://${address}`);
      if (/level=error/i.test(log)) void stop().then(() => reject(new Error(`Prometheus did not start:\n${log}`)));
    }),
  );
  return { url, stop };
}

/**
 * A server on loopback in front of `target`, which lasts for one test. `intercept` can answer a request itself, and
 * then returns something. `requests` lists what came in.
 */
export async function startProxy(target, intercept = () => undefined) {
  const requests = [];
  const server = createServer(async (request, reply) => {
    const { searchParams } = new URL(request.url, target);
    const body = request.method === 'POST' ? new URLSearchParams((await request.toArray()).join('')) : undefined;
    const seen = {
      ...Object.fromEntries(body ?? searchParams),
      path: request.url,
      authorization: request.headers.authorization,
    };
    requests.push(seen);
    const forward = () => fetch(target + request.url, { method: request.method, body });
    if (await intercept(seen, reply, forward)) return;
    const answer = await forward();
    reply.writeHead(answer.status, { 'content-type': 'application/json' }).end(await answer.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}
