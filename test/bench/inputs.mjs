import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { hpcnb, root } from './measure.mjs';

const programs = resolve(root, '../shared/bench');
const python = process.env.HPCNB_BENCH_PYTHON ?? 'python3';

export const dataFolder = resolve(process.env.HPCNB_BENCH_DATA ?? join(root, '.cache/bench'));
mkdirSync(dataFolder, { recursive: true });

/** A generated trace with the shape of SURF Lisa. It is kept for later runs. */
export function lisa(days, layout = 'by-node') {
  const folder = join(dataFolder, `${layout}-${days}`);
  if (existsSync(join(folder, 'prom_table_cleaned.parquet/_SUCCESS'))) return folder;
  if (!existsSync(programs)) throw new Error(`The generator and the peers are not at ${programs}.`);
  console.log(`Generating ${days} days, ${layout}`);
  execFileSync(
    process.execPath,
    [join(programs, 'make-lisa.mjs'), folder, '--days', String(days), '--layout', layout],
    { cwd: root },
  );
  return folder;
}

/** The same trace with a hardware table, which the generator does not write. */
export async function lisaWithHardware(days) {
  const folder = join(dataFolder, `with-hardware-${days}`);
  const hardware = join(folder, 'node_hardware_info.parquet');
  if (existsSync(hardware)) return folder;
  mkdirSync(folder);
  for (const table of ['slurm_table_cleaned.parquet', 'prom_table_cleaned.parquet']) {
    symlinkSync(join(lisa(days), table), join(folder, table));
  }
  const like = (node) => `(FROM node_hardware_info WHERE node = '${node}')`;
  const [command, ...args] = hpcnb(
    'query',
    `COPY (
    SELECT sampled.node, kind.* EXCLUDE (node)
    FROM (SELECT DISTINCT node, gpu_node FROM '${folder}/prom_table_cleaned.parquet/*.parquet') sampled
    JOIN (${like('r10n1')} UNION ALL ${like('r28n1')}) kind ON gpu_node = sign(gpu_count)) TO '${hardware}'`,
    'demo:surf-lisa',
  );
  execFileSync(command, args);
  return folder;
}

export function peerCommand(peer, job, trace, out) {
  if (peer === 'duckdb') return [process.execPath, join(programs, 'peer-duckdb.mjs'), job, trace, out];
  return [python, join(programs, 'peers.py'), peer, job, trace, out];
}

/** Those of the peers that can run here. */
export function available(...peers) {
  return peers.filter((peer) => {
    const found =
      peer === 'duckdb' || spawnSync(python, ['-c', `import ${peer === 'spark' ? 'pyspark' : peer}`]).status === 0;
    if (!found) console.log(`  ${peer}: left out, as ${python} lacks it; set HPCNB_BENCH_PYTHON`);
    return found;
  });
}
