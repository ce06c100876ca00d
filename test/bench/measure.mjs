import { DuckDBInstance } from '@duckdb/node-api';
import { spawn } from 'node:child_process';
import { createReadStream, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '../..');
export const hpcnb = (...args) => [process.execPath, join(root, 'dist/cli.js'), ...args];

/** Runs a whole process, and gives its seconds and, on Linux, the peak of its resident memory in GB. */
export function timeProcess([command, ...args], { stdout, watch, cwd = root } = {}) {
  const start = performance.now();
  const child = spawn(command, args, {
    cwd,
    stdio: ['ignore', stdout ? openSync(stdout, 'w') : 'ignore', 'pipe'],
  });
  let [errors, peak] = ['', NaN];
  child.stderr.on('data', (text) => (errors += text));
  const timer = setInterval(() => {
    try {
      peak = (/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1] * 1024) / 1e9;
      watch?.();
    } catch {
      // The process has just ended, a watched file has just gone, or this is not Linux.
    }
  }, 100);
  return new Promise((done, fail) => {
    child.on('error', fail);
    child.on('close', (status) =>
      status === 0
        ? done({ seconds: (performance.now() - start) / 1000, peak })
        : fail(new Error(`${args.join(' ')} failed:\n${errors}`)),
    );
  }).finally(() => clearInterval(timer));
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function filesAt(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesAt(join(path, name)));
}

export const bytesAt = (path) => filesAt(path).reduce((total, file) => total + statSync(file).size, 0);

/** Reads files into the system's cache, so that no contestant pays for the disk. */
export async function warm(path) {
  for (const file of filesAt(path)) await createReadStream(file, { highWaterMark: 1 << 22 }).forEach(() => {});
}

/** Runs SQL on a DuckDB of its own, with none of the product's code. */
export async function duck(sql) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(sql)).getRowObjectsJS();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** Prints a figure beside its target. A miss fails the run. */
export function check(label, value, relation, target, unit = '') {
  const met = relation === '>=' ? value >= target : value <= target;
  if (!met) process.exitCode = 1;
  console.log(`  ${label}: ${value.toFixed(2)}${unit} (target ${relation} ${target}${unit}) ${met ? 'met' : 'MISSED'}`);
}

export function insist(label, holds) {
  if (!holds) process.exitCode = 1;
  console.log(`  ${label}: ${holds ? 'yes' : 'NO'}`);
}

export const describe = ({ seconds, peak }) => `${seconds.toFixed(2)} s, ${peak.toFixed(2)} GB`;
