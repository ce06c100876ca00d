import { mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { available, dataFolder, lisa, peerCommand } from './inputs.mjs';
import { bytesAt, check, describe, duck, hpcnb, insist, timeProcess, warm } from './measure.mjs';

const parquet = (path) => `'${statSync(path).isDirectory() ? `${path}/part-*.parquet` : path}'`;

/** Equal for two tables with the same rows, in any order. Lists and times are hashed as DuckDB reads them. */
async function digest(path) {
  const [{ rows, sum }] = await duck(`SELECT count(*) AS rows, sum(hash(*COLUMNS(*))) AS sum FROM ${parquet(path)}`);
  return `${rows} ${sum}`;
}

export async function isSorted(path, keys = 'node, timestamp, start_date, slurm_id') {
  return (
    (
      await duck(
        `SELECT 1 FROM ${parquet(path)} QUALIFY (${keys}) < lag((${keys})) OVER () AND row_number() OVER () > 1 LIMIT 1`,
      )
    ).length === 0
  );
}

/** Times `hpcnb integrate`, and hands its output to `inspect` before removing it. */
export async function integrate(trace, inspect) {
  const [out, scratch] = ['ours', 'scratch'].map((name) => join(dataFolder, name));
  mkdirSync(scratch, { recursive: true });
  await warm(trace);
  let scratchBytes = 0;
  let polls = 0;
  const watch = () => polls++ % 10 === 0 && (scratchBytes = Math.max(scratchBytes, bytesAt(scratch)));
  const run = await timeProcess(hpcnb('integrate', trace, '--out', out, '--scratch', scratch), { watch });
  const [{ rows }] = await duck(`SELECT count(*)::DOUBLE AS rows FROM ${parquet(out)}`);
  const result = { ...run, rows, scratchBytes, bytes: bytesAt(out), ...(await inspect(out)) };
  rmSync(out, { recursive: true });
  return result;
}

export async function againstPeers(days, layout, peers, target) {
  const trace = lisa(days, layout);
  console.log(`Export, ${days} days, ${layout}`);
  const ours = await integrate(trace, async (out) => ({ digest: await digest(out), sorted: await isSorted(out) }));
  console.log(`  hpcnb: ${describe(ours)}, ${ours.rows} rows, ${(ours.scratchBytes / 1e9).toFixed(2)} GB of scratch`);
  const runs = [];
  for (const peer of available(...peers)) {
    const out = join(dataFolder, 'peer.parquet');
    await warm(trace);
    const run = await timeProcess(peerCommand(peer, 'export', trace, out));
    runs.push({ ...run, bytes: bytesAt(out) });
    console.log(`  ${peer}: ${describe(run)}`);
    insist(`same rows as ${peer}`, (await digest(out)) === ours.digest);
    rmSync(out, { recursive: true });
  }
  const [fastest] = runs.sort((a, b) => a.seconds - b.seconds);
  insist('sorted', ours.sorted);
  if (target) check('against the fastest peer', fastest.seconds / ours.seconds, '>=', target, 'x');
  else console.log(`  against the fastest peer: ${(fastest.seconds / ours.seconds).toFixed(2)}x`);
  check('peak memory', ours.peak, '<=', 2, ' GB');
  check("size against the peer's", ours.bytes / fastest.bytes, '<=', 1.15, 'x');
}

export async function atRealSize() {
  const inspect = async (out) => ({ sorted: await isSorted(out) });
  const [small, large] = [lisa(20), lisa(131)];
  console.log('Export, 131 days, by-node');
  const [base, run] = [await integrate(small, inspect), await integrate(large, inspect)];
  console.log(`  hpcnb: ${describe(run)}, ${run.rows} rows; at 20 days ${describe(base)}`);
  insist('sorted', run.sorted);
  check('time per row against 20 days', run.seconds / run.rows / (base.seconds / base.rows), '<=', 1.3, 'x');
  check('peak memory', run.peak, '<=', 2, ' GB');
  check('scratch against the input', run.scratchBytes / bytesAt(large), '<=', 1, 'x');
}
