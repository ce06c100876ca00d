import { chunk, range, sum } from 'es-toolkit';
import { compressBlock } from 'lz4js';
import { hash } from 'lz4js/xxh32.js';
import lzf from 'lzfjs';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import snappy from 'snappyjs';
import { schedulerFiles } from '../../support/hpcPack.mjs';
import { application, logText } from '../../support/sparkLog.mjs';
import { expected, generate, generator } from '../alibaba.mjs';
import { dataFolder } from '../inputs.mjs';
import { duck } from '../measure.mjs';

/** `write` fills a folder and gives the totals of what it wrote. Both are kept for later runs. */
async function kept(name, write) {
  const path = join(dataFolder, 'formats', name);
  if (!existsSync(path)) {
    const draft = `${path}.draft`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft, { recursive: true });
    const totals = await write(draft);
    writeFileSync(
      `${path}.json`,
      JSON.stringify(totals, (_, value) => (typeof value === 'bigint' ? Number(value) : value)),
    );
    renameSync(draft, path);
  }
  return { path, ...JSON.parse(readFileSync(`${path}.json`, 'utf8')) };
}

export const alibabaTrace = (instances) =>
  kept(`alibaba-${instances}`, async (folder) => {
    const { attempts, tables } = generator(instances);
    await generate(folder, tables);
    return expected(attempts);
  });

const HOSTS = 256;
const WIDTH = 8;

/** Each job takes eight hosts of its own, for less than the time until they get the next. */
export const batsimRuns = (runs, jobs) =>
  kept(`batsim-${runs}-${jobs}`, async (folder) => {
    const lanes = HOSTS / WIDTH;
    const ran = `(SELECT i, 100 + i * 10 AS began, 1 + hash(i) % ${lanes * 10 - 1} AS took, began + took::BIGINT AS ended FROM range(${jobs}) t(i))`;
    const events = `(
      SELECT *, sum(change) OVER earlier AS busy, row_number() OVER earlier AS place
      FROM (SELECT unnest([began, ended]) AS time, unnest([${WIDTH}, -${WIDTH}]) AS change FROM ${ran})
      WINDOW earlier AS (ORDER BY time, change ROWS UNBOUNDED PRECEDING))`;
    const files = {
      jobs: `SELECT i AS job_id, 'w0' AS workload_name, 'p' AS profile, began - i % 90 AS submission_time,
        ${WIDTH} AS requested_number_of_resources, 600 AS requested_time, 1 AS success, 'COMPLETED_SUCCESSFULLY' AS final_state,
        began AS starting_time, took AS execution_time, ended AS finish_time, i % 90 AS waiting_time, took + i % 90 AS turnaround_time,
        1 + i % 90 / took AS stretch, i % ${lanes} * ${WIDTH} || '-' || i % ${lanes} * ${WIDTH} + ${WIDTH - 1} AS allocated_resources,
        took * ${WIDTH} * 190 AS consumed_energy, '' AS metadata FROM ${ran}`,
      machine_states: `SELECT time, 0 AS nb_sleeping, 0 AS nb_switching_on, 0 AS nb_switching_off, ${HOSTS} - busy AS nb_idle,
        busy AS nb_computing FROM ${events} ORDER BY place`,
      consumed_energy: `SELECT time, 95 * (${HOSTS} * time + time * busy - sum(change * time) OVER (ORDER BY place)) AS energy,
        if(change > 0, 's', 'e') AS event_type, ${95 * HOSTS} AS wattmin, 'NA' AS epower FROM ${events} ORDER BY place`,
    };
    const copies = range(runs).flatMap((run) =>
      Object.entries(files).map(([name, query]) => `COPY (${query}) TO '${folder}/run${run}_${name}.csv'`),
    );
    const [totals] = await duck(`${copies.join(';')}; SELECT ${runs * WIDTH} * sum(took) AS busy FROM ${ran}`);
    return totals;
  });

export const hpcPackScheduler = (jobs) =>
  kept(`hpc-pack-${jobs}`, (folder) => {
    const files = schedulerFiles(1, jobs);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const held = files['AllocationHistory.csv']
      .split('\n')
      .map((line) => line.split(','))
      .filter((cells) => cells[4] === '0');
    return { held: sum(held.map((cells) => Date.parse(`${cells[7]}Z`) - Date.parse(`${cells[6]}Z`))) / 1000 };
  });

function header(magic, size, write) {
  const bytes = Buffer.alloc(size);
  bytes.write(magic, 'latin1');
  write(bytes);
  return bytes;
}

/** A block of 32 KiB, as Spark's Java libraries frame it. */
const BLOCKS = {
  lz4(block) {
    const room = Buffer.alloc(2 ** 16);
    const size = compressBlock(block, room, 0, block.length, new Uint32Array(2 ** 16));
    const start = header(`LZ4Block${size ? '\x25' : '\x15'}`, 21, (bytes) => {
      bytes.writeUInt32LE(size || block.length, 9);
      bytes.writeUInt32LE(block.length, 13);
      bytes.writeUInt32LE(hash(0x9747b28c, block, 0, block.length) & 0xfffffff, 17);
    });
    return [start, size ? room.subarray(0, size) : block];
  },
  snappy(block, index) {
    const packed = snappy.compress(block);
    const magic = index === 0 ? '\x82SNAPPY\0\0\0\0\x01\0\0\0\x01' : '';
    return [header(magic, magic.length + 4, (bytes) => bytes.writeUInt32BE(packed.length, magic.length)), packed];
  },
  lzf(block) {
    const packed = lzf.compress(block);
    return [header('ZV\x01', 7, (bytes) => bytes.writeUInt32BE(packed.length * 2 ** 16 + block.length, 3)), packed];
  },
};

export const CODECS = ['zstd', 'gzip', ...Object.keys(BLOCKS)];

async function writeLog(path, text, codec) {
  if (codec === 'gzip') return writeFileSync(path, gzipSync(text, { level: 1 }));
  if (codec === 'zstd') {
    writeFileSync(`${path}.json`, text);
    await duck(`COPY (FROM read_ndjson_objects('${path}.json')) TO '${path}'
      (FORMAT csv, HEADER false, QUOTE '', DELIMITER '\t', COMPRESSION zstd)`);
    return rmSync(`${path}.json`);
  }
  const blocks = range(0, text.length, 2 ** 15).map((start) => text.subarray(start, start + 2 ** 15));
  writeFileSync(path, Buffer.concat(blocks.flatMap(BLOCKS[codec])));
}

/** A query of 80 tasks takes about 0.55 MB of a log. */
export const sparkLogs = (applications, queries, codec = 'zstd') =>
  kept(`spark-${applications}-${queries}-${codec}`, async (folder) => {
    const totals = { tasks: 0, milliseconds: 0 };
    const onTask = ({ launch, finish }) => {
      totals.tasks++;
      totals.milliseconds += finish - launch;
    };
    const hosts = range(8).map((index) => `node${index}`);
    for (const seed of range(applications)) {
      const [id, start] = [`app-${seed}`, 1.7e12 + seed * 3.6e6];
      const events = application({ id, name: 'bench', start, queries, tasks: 80, hosts, troubled: true, seed, onTask });
      const text = Buffer.concat(chunk([...events], 1000).map((some) => Buffer.from(logText(some))));
      await writeLog(join(folder, id), text, codec);
    }
    return totals;
  });
