import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isPerSlot, ROLE_NAMES, ROLES } from '../../../src/traces/roles';
import { Database } from '../../../src/engine/database';
import { Runner } from '../../../src/engine/runner';
import { literal } from '../../../src/engine/sql';
import { writeDemoTrace } from '../../../src/traces/surfLisa/demo/demo';
import { hardwareTable, jobTable, sampleTable } from '../../../src/traces/surfLisa/schema';
import { openRunner } from '../../support/database';
import { realDataTest, shared, tempFolder } from '../../support/files';

const layout = (table) => table.columns.map(({ name, type }) => ({ name, type }));

realDataTest.each([
  ['trace/slurm_table_cleaned.parquet/part-*.parquet', jobTable],
  ['trace/prom_table_cleaned.parquet/part-*.parquet', sampleTable],
  ['node_hardware_info.csv', hardwareTable],
])('the schema has the names, order and types of the real %s', async (path, table) => {
  const db = await openRunner();
  expect(layout(table)).toEqual(await db.columns(`FROM ${literal(shared('surf-lisa', path))}`));
});

test.each(ROLE_NAMES)('the role %s is on one column, or one for each GPU slot, in a unit that it takes', (role) => {
  const columns = sampleTable.columns.filter((column) => column.role === role);
  expect(columns).toHaveLength(isPerSlot(role) ? 4 : 1);
  for (const { unit } of columns) expect(ROLES[role]).toHaveProperty([unit]);
});

function digests(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const digest = (file) =>
    createHash('sha1')
      .update(readFileSync(join(file.parentPath, file.name)))
      .digest('hex');
  return files.map((file) => `${file.name} ${digest(file)}`).sort();
}

/** Compares figures with the study's, each given as `[published, tolerance]`. */
function expectNear(actual, published) {
  for (const [name, [value, tolerance]] of Object.entries(published)) {
    expect.soft(Math.abs(actual[name] - value), `${name} is ${actual[name]}, not ${value}`).toBeLessThan(tolerance);
  }
}

test('the demo trace can be stopped, and is then not marked complete', async () => {
  const { connection } = await openRunner();
  const folder = tempFolder();
  const stop = new AbortController();
  const db = new Runner(connection, {
    signal: stop.signal,
    onProgress: ({ fraction }) => fraction > 0 && stop.abort(),
  });
  await expect(writeDemoTrace(db, folder)).rejects.toMatchObject({ name: 'AbortError' });
  expect(readdirSync(join(folder, 'prom_table_cleaned.parquet')).length).toBeLessThan(3);
  expect(existsSync(join(folder, 'prom_table_cleaned.parquet/_SUCCESS'))).toBe(false);
});

describe('the demo trace', { timeout: 60_000 }, () => {
  const fractions = [];
  let database, db, folder;
  const count = async (query) => (await db.row(`SELECT count(*) AS n FROM (${query})`)).n;

  beforeAll(async () => {
    database = await Database.open({ threads: 4 });
    folder = join(database.scratch, "it's a demo");
    const onProgress = ({ fraction }) => fractions.push(fraction);
    const connection = await database.connect();
    await connection.use({ onProgress }, (runner) => writeDemoTrace(runner, folder));
    db = new Runner(connection, { signal: new AbortController().signal });
    const file = (path) => literal(join(folder, path));
    await db.run(String.raw`
      CREATE VIEW log AS FROM ${file('slurm_table_cleaned.parquet/part-*.parquet')};
      CREATE VIEW samples AS FROM ${file('prom_table_cleaned.parquet/part-*.parquet')};
      CREATE VIEW hardware AS FROM ${file('node_hardware_info.parquet')};
      CREATE TABLE jobs AS SELECT *, nodetypes LIKE 'gpu%' AS gpu,
        epoch(end_date - start_date) AS runtime, epoch(start_date - submit_date) AS wait FROM log;
      CREATE TABLE stays AS SELECT * EXCLUDE (node, hosts), numcores // numnodes AS cores,
        split_part(hosts, 'n', 1) || 'n' || unnest(regexp_extract_all(split_part(hosts, 'n', 2), '\d+')) AS node
        FROM (SELECT *, unnest(regexp_extract_all(node, 'r\d+n(\d+|\[[\d,]+\])')) AS hosts FROM jobs);
      CREATE TABLE ticks AS
        SELECT s.node, timestamp, gpu_node, node_power_usage AS watts, node_load1 AS load, coalesce(sum(cores), 0) AS cores
        FROM samples s LEFT JOIN (FROM stays WHERE end_date > (SELECT min(timestamp) FROM samples)) j
          ON s.node = j.node AND start_date <= timestamp AND timestamp < end_date
        GROUP BY ALL`);
  }, 120_000);
  afterAll(() => database.close());

  test('has the layout of the real download, and every file says that it is synthetic', async () => {
    expect(await db.columns('FROM log')).toEqual(layout(jobTable));
    expect(await db.columns('FROM samples')).toEqual(layout(sampleTable));
    expect(await db.columns('FROM hardware')).toEqual(layout(hardwareTable));
    const files = literal(join(folder, '**/*.parquet'));
    expect(await count(`FROM parquet_kv_metadata(${files}) WHERE key = 'synthetic'`)).toBe(
      digests(folder).filter((line) => !line.startsWith('_SUCCESS')).length,
    );
    const unordered = `SELECT (node, timestamp) <= lag((node, timestamp)) OVER () AS wrong FROM samples QUALIFY wrong`;
    expect(await count(unordered)).toBe(0);
    for (const table of ['log', 'samples'])
      expect(await count(`SELECT id FROM ${table} GROUP BY id HAVING count(*) > 1`)).toBe(0);
  });

  test('reports its progress', () => {
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect([fractions[0], fractions.at(-1), fractions.length > 10]).toEqual([0, 1, true]);
  });

  test('has the same bytes when one thread writes it', async () => {
    const again = tempFolder();
    await writeDemoTrace(await openRunner({ threads: 1 }), again);
    expect(digests(again)).toEqual(digests(folder));
  });

  realDataTest('has the real hardware, with disk sizes to within 1%', async () => {
    const real = literal(shared('surf-lisa/node_hardware_info.csv'));
    const disk = 'node_filesystem_size_bytes_total';
    const rows = (table) => db.rows(`SELECT * EXCLUDE (${disk}) FROM ${table} ORDER BY node`);
    expect(await rows('hardware')).toEqual(await rows(real));
    expect(await count(`FROM hardware a JOIN ${real} b USING (node) WHERE abs(a.${disk} / b.${disk} - 1) > 0.01`)).toBe(
      0,
    );
  });

  test("has telemetry for hosts that add up to the study's totals", async () => {
    const totals = await db.row(`
      SELECT count(*) AS hosts, count(DISTINCT split_part(node, 'n', 1)) AS racks, sum(cpu_core_count_total) AS cores,
        sum(gpu_count) AS gpus, sum(cpu_tdp_total) AS cpu_tdp, sum(gpu_tdp_total) AS gpu_tdp
      FROM hardware SEMI JOIN samples USING (node)`);
    expect(totals).toEqual({ hosts: 338, racks: 21, cores: 5872, gpus: 198, cpu_tdp: 51425, gpu_tdp: 53040 });
  });

  test('books no core twice, and gives whole-node partitions all cores', async () => {
    const booked = `
      SELECT node, sum(sum(change)) OVER (PARTITION BY node ORDER BY time) AS cores
      FROM (SELECT node, start_date AS time, cores AS change FROM stays UNION ALL SELECT node, end_date, -cores FROM stays)
      GROUP BY node, time`;
    expect(await count(`FROM (${booked}) JOIN hardware USING (node) WHERE cores > cpu_core_count_total`)).toBe(0);
    const whole = `nodetypes IN ('normal', 'fat', 'gpu', 'gpu_titanrtx')`;
    expect(await count(`FROM stays JOIN hardware USING (node) WHERE ${whole} AND cores <> cpu_core_count_total`)).toBe(
      0,
    );
    expect(await count('SELECT id FROM stays GROUP BY id, numnodes HAVING count(DISTINCT node) <> numnodes')).toBe(0);
    expect(await count('FROM jobs WHERE wait < 0 OR runtime < 0')).toBe(0);
  });

  test.each(
    Object.entries({
      'jobs that never ran': `FROM jobs WHERE node = 'None assigned' AND state = 'CANCELLED'`,
      'jobs on a host without telemetry': `FROM jobs WHERE node = 'software2' AND start_date > (SELECT min(timestamp) FROM ticks)`,
      'host lists over several racks': `FROM jobs WHERE node LIKE '%],r%'`,
      'jobs of several days': 'FROM jobs WHERE runtime > 3 * 86400',
      'jobs that begin before the telemetry and reach into it':
        'FROM jobs WHERE (SELECT min(timestamp) FROM ticks) BETWEEN start_date AND end_date',
      'jobs that hand over on a tick': `FROM stays a JOIN stays b ON a.node = b.node AND a.end_date = b.start_date AND a.id <> b.id
        SEMI JOIN ticks t ON t.node = a.node AND t.timestamp = a.end_date`,
      'samples after the last job': 'FROM ticks WHERE timestamp > (SELECT max(end_date) FROM jobs)',
      gaps: 'FROM samples WHERE timestamp_seconds_delta > 60',
      'unknown power': 'FROM ticks WHERE watts IS NULL',
    }),
  )('holds %s', async (_, query) => {
    expect(await count(query)).toBeGreaterThan(10);
  });

  test("has jobs like the study's", async () => {
    const figures = (gpu) =>
      db.row(`
      SELECT count(*) / (epoch(max(submit_date) - min(submit_date)) / 86400) AS perDay, median(runtime) AS runtime,
        avg(runtime) AS meanRuntime, avg((wait <= 3600)::INT) AS prompt, avg((numnodes = 1)::INT) AS oneNode,
        avg(numcores) AS cores, avg((state = 'COMPLETED')::INT) AS completed, avg((state = 'FAILED')::INT) AS failed,
        count(DISTINCT state) AS states
      FROM jobs WHERE gpu = ${gpu}`);
    // prettier-ignore
    expectNear(await figures(false), {
      perDay: [4522, 200], runtime: [24, 8], meanRuntime: [3002, 500], prompt: [0.647, 0.08], oneNode: [0.985, 0.005],
      cores: [13.07, 1.5], completed: [0.771, 0.03], failed: [0.143, 0.03], states: [6, 1],
    });
    // prettier-ignore
    expectNear(await figures(true), {
      perDay: [618, 50], runtime: [389, 100], meanRuntime: [9742, 1500], prompt: [0.798, 0.15], oneNode: [0.996, 0.003],
      cores: [6.81, 1], completed: [0.591, 0.04], failed: [0.233, 0.04], states: [6, 1],
    });
    const all = await db.row(`
      SELECT avg((runtime < 30)::INT) AS brief, sum(runtime) FILTER (start_date::DATE < end_date::DATE) / sum(runtime) AS overnight,
        count_if(hour(submit_date) BETWEEN 10 AND 15) / count_if(hour(submit_date) < 6) AS dayOverNight
      FROM jobs`);
    expectNear(all, { brief: [0.488, 0.03], overnight: [0.68, 0.05] });
    expect(all.dayOverNight).toBeGreaterThan(2);
  });

  test('has power and load that follow the jobs', async () => {
    const [cpu, gpu] = await db.rows(`
      SELECT avg((cores = 0)::INT) AS unused, median(watts) FILTER (cores = 0) AS idle, median(watts) FILTER (cores > 0) AS busy,
        max(watts % if(gpu_node = 1, 24, 4)) AS offStep, corr(watts, cores / cpu_core_count_total) AS power,
        corr(load, cores) AS load
      FROM ticks JOIN hardware USING (node) GROUP BY gpu_node ORDER BY gpu_node`);
    expectNear(cpu, { unused: [0.21, 0.06], idle: [36, 5], busy: [140, 13], offStep: [0, 1] });
    expectNear(gpu, { unused: [0.26, 0.1], idle: [432, 25], busy: [648, 121], offStep: [0, 1] });
    expect(Math.min(cpu.power, gpu.power, cpu.load, gpu.load)).toBeGreaterThan(0.5);
  });

  test("uses the hardware as heavily as the study's Figure 3 shows", async () => {
    const [cpu, gpu] = await db.rows(`
      SELECT 100 * avg(least(1, node_load1 / cpu_core_count_total)) AS load,
        100 * avg(node_rapl_package_power_sum / cpu_tdp_total) AS package,
        100 * avg(node_memory_Active_bytes / cpu_memory_bytes_total) AS memory,
        100 * avg((node_thermal_zone_temp_max - node_ambient_temp) / (cpu_t_case_max - node_ambient_temp)) AS heat,
        avg(nvidia_gpu_power_usage_milliwatts_sum / 10 / nullif(gpu_tdp_total, 0)) AS gpuPower,
        100 * avg((nvidia_gpu_temperature_celsius_max - node_ambient_temp) / (gpu_temp_max - node_ambient_temp)) AS gpuHeat
      FROM samples JOIN hardware USING (node) GROUP BY gpu_node ORDER BY gpu_node`);
    expectNear(cpu, { load: [47.6, 6], package: [47.8, 6], memory: [10.3, 4], heat: [32.1, 5] });
    expectNear(gpu, { load: [21.1, 10], memory: [8.1, 4], heat: [10.2, 5], gpuPower: [26.8, 6], gpuHeat: [42.2, 6] });
  });

  test('has GPUs that run hotter in some slots', async () => {
    const heat = (slot) => `
      100 * avg((nvidia_gpu_temperature_celsius_${slot} - node_ambient_temp) / (gpu_temp_max - node_ambient_temp))
        FILTER (nvidia_gpu_power_usage_milliwatts_${slot} > 950 * gpu_tdp_per_card) AS slot${slot}`;
    const slots = await db.row(
      `SELECT ${[0, 1, 2, 3].map(heat)} FROM samples JOIN hardware USING (node) WHERE gpu_count = 4`,
    );
    expectNear(slots, { slot0: [85, 4], slot1: [78.7, 4], slot2: [88, 4], slot3: [80, 4] });
    expect(slots.slot2 - slots.slot1).toBeGreaterThan(5);
  });

  test('has deltas that match their counters, across gaps too', async () => {
    const deltas = sampleTable.columns.map(({ name }) => name).filter((name) => name.endsWith('_delta'));
    const errors = deltas.map((delta) => {
      const total = delta.replace(/_delta$/, '');
      const error = `abs(${total} - lag(${total}) OVER w - ${delta})`;
      // The energy counter wraps at a multiple of 2^18 J.
      return delta.includes('joules') ? `round(${error}, 2) % 262144` : error;
    });
    const { worst } = await db.row(`SELECT max(error) AS worst FROM (
      SELECT greatest(${errors}) AS error FROM samples WHERE node LIKE 'r14%' OR node LIKE 'r35%'
      WINDOW w AS (PARTITION BY node ORDER BY timestamp))`);
    expect(worst).toBe(0);
  });
});
