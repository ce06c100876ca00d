import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { fileList, literal } from '../../src/engine/sql';
import { writeDemoTrace } from '../../src/traces/surfLisa/demo/demo';
import { startCli } from '../support/cli';
import { realDataTest, shared, tempFolder } from '../support/files';
import { openSession } from '../support/session';
import { processes, startCluster } from './cluster';

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());
afterEach(() => vi.unstubAllEnvs());

/** Around the night on which Amsterdam's clocks skip 02:00 to 03:00. */
const JOBS = `job_id,start_time,end_time,nodes,cores
1,2023-03-26 01:00:00,2023-03-26 03:00:00,n[1-3],6
2,2023-03-26 02:00:00,2023-03-26 02:30:00,n2,6
3,2023-03-26 02:00:00,2023-03-26 09:00:00,n[2-4],3
`;
const TICKS = `(SELECT 'n' || n AS node, TIMESTAMP '2023-03-26' + i * INTERVAL 10 MINUTE AS t, i
  FROM range(1, 6) nodes(n), range(60) ticks(i))`;
/** Six samples an hour: 3 nodes for 2 hours, 1 for half an hour, and 3 for 7 hours. */
const ROWS = 36 + 3 + 126;

const onSpark = (options = {}) => ({
  export: {
    to: 'spark',
    engine: 'spark',
    master: cluster.master,
    ...options,
    properties: { ...cluster.properties, ...options.properties },
  },
});

/** A session that has loaded `JOBS` and the samples that `select` makes of `TICKS`. */
async function fixture(select = 'node, t AS timestamp, i AS power', { copy = '', timezone = null, within = '.' } = {}) {
  const folder = join(tempFolder({ [`${within}/jobs.csv`]: JOBS }), within);
  const notebook = await openSession({}, { folder });
  const samples = literal(join(folder, 'samples.parquet'));
  await notebook.rows(
    `COPY (SELECT ${select} FROM ${TICKS} ORDER BY hash(i, node)) TO ${samples} (FORMAT parquet${copy})`,
  );
  await notebook.step({ load: { paths: ['jobs.csv', 'samples.parquet'], timezone } });
  return notebook;
}

const partsOf = (folder) =>
  readdirSync(folder)
    .filter((name) => name.startsWith('part-'))
    .sort()
    .map((name) => join(folder, name));

/** Exports with DuckDB, and expects the same types and the same rows at the same places in the folder `spark`. */
async function expectSameAsLocal({ folder, step, rows }) {
  await step({ export: 'local' });
  const [local, spark] = ['local', 'spark'].map(
    (name) => `read_parquet(${fileList(partsOf(join(folder, name)))}, hive_partitioning = false)`,
  );
  expect(await rows(`DESCRIBE FROM ${spark}`)).toEqual(await rows(`DESCRIBE FROM ${local}`));
  const [{ count, different }] =
    await rows(`SELECT count(*) AS count, count(*) FILTER (a IS DISTINCT FROM b) AS different
    FROM (SELECT a FROM ${local} a) POSITIONAL JOIN (SELECT b FROM ${spark} b)`);
  expect(different).toBe(0);
  expect(readdirSync(join(folder, 'spark')).filter((name) => !/^part-\d+\.parquet$/.test(name))).toEqual([
    '_SUCCESS',
    '_hpcnb.json',
  ]);
  return count;
}

/** Exports with both engines, and compares. */
async function compare(notebook, options) {
  const progress = [];
  await notebook.step(onSpark(options), { onProgress: (each) => progress.push(each) });
  const copied = progress.some(({ message }) => message === 'Copying the samples for Spark');
  return { rows: await expectSameAsLocal(notebook), copied, progress };
}

const leftovers = ({ folder }) => readdirSync(folder).filter((name) => name.includes('spark'));
const driverOf = (parent) => processes().find((each) => each.parent === parent && each.command.includes('driver.py'));
const groupOf = (driver) => processes().filter(({ group }) => group === driver.pid);
const isJoining = ({ message, fraction }) => message?.startsWith('Joining on Spark') && fraction > 0;
/** Keeps the cluster busy for minutes. */
const SLOW = { 'spark.sql.files.maxPartitionBytes': 1, 'spark.sql.files.openCostInBytes': 1 };

describe('without workers', () => {
  test('options that do not fit are refused', async () => {
    const { step } = await fixture();
    await expect(step({ export: { to: 'x', engine: 'spark' } })).rejects.toThrow('needs a master');
    await expect(step({ export: { to: 'x', master: cluster.master } })).rejects.toThrow('Add "engine: spark"');
    await expect(step(onSpark({ properties: { memory: '8g' } }))).rejects.toThrow('must be Spark properties');
    await expect(step(onSpark({ master: 'spark://127.0.0.1' }))).rejects.toThrow('spark://HOST:PORT');
  });

  test('a missing Spark or Java is named', async () => {
    const notebook = await fixture();
    await expect(notebook.step(onSpark({ spark_submit: 'absent; touch spark-ran' }))).rejects.toThrow(
      /absent; touch spark-ran was not found.*SPARK_HOME/,
    );
    vi.stubEnv('JAVA_HOME', join(notebook.folder, 'absent'));
    await expect(notebook.step(onSpark())).rejects.toThrow(/absent\/bin\/java.*Spark needs Java/s);
    expect(leftovers(notebook)).toEqual([]);
  });

  test('a master that is not there, or that Spark does not understand, is named', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const master = `spark://127.0.0.1:${server.address().port}`;
    await once(server.close(), 'close');
    const { step } = await fixture();
    await expect(step(onSpark({ master }))).rejects.toThrow(`${master} cannot be reached: connect ECONNREFUSED`);
    await expect(step(onSpark({ master: '--version' }))).rejects.toThrow('Master must either be');
  });

  test('the wait for workers is shown, and ends', async () => {
    const notebook = await fixture();
    const messages = [];
    const exported = notebook.step(onSpark({ wait: 2 }), { onProgress: ({ message }) => messages.push(message) });
    await expect(exported).rejects.toThrow('No Spark worker took a task for 2 s');
    expect(messages).toContain('Waiting for Spark workers');
    expect(await cluster.applications()).toEqual([]);
    expect(leftovers(notebook)).toEqual([]);
  });
});

describe('with two workers', () => {
  beforeAll(() => Promise.all([cluster.addWorker(), cluster.addWorker()]));

  test('SURF Lisa’s layout, on some nodes of the demo trace, with progress', async () => {
    const notebook = await openSession();
    const [demo, part] = ['demo', 'part'].map((name) => join(notebook.folder, name));
    await notebook.session.connection.use({}, (db) => writeDemoTrace(db, demo));
    mkdirSync(part);
    renameSync(join(demo, 'slurm_table_cleaned.parquet'), join(part, 'slurm_table_cleaned.parquet'));
    await notebook.step({ load: 'demo/prom_table_cleaned.parquet' });
    await notebook.rows(`COPY (FROM prom_table_cleaned WHERE hash(node) % 8 = 0 AND hour(timestamp) < 4)
      TO ${literal(join(part, 'prom_table_cleaned.parquet'))}`);
    await notebook.step({ load: 'part' });
    const { rows, copied, progress } = await compare(notebook);
    expect(rows).toBeGreaterThan(1000);
    expect(copied).toBe(false);
    expect(await notebook.rows(`DESCRIBE FROM ${literal(partsOf(join(notebook.folder, 'spark'))[0])}`)).toHaveLength(
      100,
    );
    expect(new Set(progress.filter(isJoining).map(({ message }) => message)).size).toBeGreaterThan(2);
    expect((await cluster.state()).workers).toHaveLength(2);
  });

  realDataTest('INT96 times, by the published rule', async () => {
    const notebook = await openSession();
    await notebook.step({ load: shared('surf-lisa/trace') });
    await notebook.step({ join: 'published' });
    const { rows, copied } = await compare(notebook);
    expect(rows).toBeGreaterThan(0);
    expect(copied).toBe(false);
  });

  realDataTest('Nocona, from text, with shares and no broadcast', async () => {
    const notebook = await openSession();
    await notebook.step({
      load: ['jobs.csv', 'telemetry.csv.gz'].map((name) => shared('ttu-nocona-2023-05-01', name)),
    });
    const { rows, copied } = await compare(notebook, { properties: { 'spark.sql.autoBroadcastJoinThreshold': -1 } });
    expect(rows).toBeGreaterThan(500_000);
    expect(copied).toBe(true);
  });

  test('odd names and paths, nanoseconds, and many types', async () => {
    const select = `node AS "Host", make_timestamp_ns(epoch_ns(t) - i % 2 * 499 + i % 5 // 4 * 999) AS "time",
      i::FLOAT AS "a b.c", 'NaN'::DOUBLE AS "tick\`s ""q"" 'x'", i::TINYINT AS "[\${env:HOME}] \\", NULL::INTEGER AS "é",
      i::UINTEGER AS "count(*)", i::UBIGINT AS cores, (i / 8)::DECIMAL(9, 3) AS exact, [i, NULL] AS list, t AS plain,
      t::TIMESTAMPTZ AS zoned, t::DATE AS day, i > 3 AS flag`;
    const notebook = await fixture(select, { within: `a b 'c' "d" \`e\` [f] {g,h} $(i) 100%25 #é*?:` });
    const properties = { 'spark.app.name': `$(touch x); "y" 'z'`, 'spark.sql.files.maxRecordsPerFile': 4 };
    expect(await compare(notebook, { properties })).toMatchObject({ rows: ROWS, copied: false });
    expect(partsOf(join(notebook.folder, 'spark')).length).toBeGreaterThan(40);
    expect((await cluster.state()).completedapps.map(({ name }) => name)).toContain(properties['spark.app.name']);
  });

  test('epoch times in partition folders', async () => {
    const select = 'node, epoch(t) - i % 2 * 4e-7 AS timestamp, i % 2 AS half, i AS power';
    const notebook = await fixture(select, { copy: ', PARTITION_BY (node, half)', timezone: 'UTC' });
    expect(await compare(notebook)).toMatchObject({ rows: ROWS, copied: false });
  });

  test('nanoseconds with a zone, as pandas writes them', async () => {
    const select = `node, (t || '.000000' || (499 + i % 2) || '+00')::TIMESTAMPTZ_NS AS timestamp, i AS power`;
    expect(await compare(await fixture(select, { timezone: 'UTC' }))).toMatchObject({ rows: ROWS, copied: false });
  });

  test('a named zone and types that Spark lacks, over the parts of an interrupted local export', async () => {
    const select = `node, t AS timestamp, i * INTERVAL 1 SECOND AS span, {'a': 'x, ''y', 'b': i} AS nested, t::TIME AS clock`;
    const notebook = await fixture(select, { timezone: 'America/Chicago' });
    const controller = new AbortController();
    const staging = join(notebook.folder, '.spark.partial');
    const onProgress = () => existsSync(staging) && partsOf(staging).length > 0 && controller.abort();
    await expect(notebook.step({ export: 'spark' }, { signal: controller.signal, onProgress })).rejects.toThrow();
    renameSync(partsOf(staging)[0], join(staging, 'part-00099.parquet'));
    expect(await compare(notebook)).toMatchObject({ rows: ROWS, copied: true });
  });

  test('a join with no rows, from the command line', async () => {
    const notebook = await fixture(`'other' AS node, t::TIMESTAMPTZ AS timestamp`, { timezone: 'UTC' });
    expect(await integrate(notebook).ended).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('Wrote 0 rows'),
    });
    expect(await expectSameAsLocal(notebook)).toBe(0);
  });

  test('Stop ends the application and keeps the earlier export', async () => {
    const notebook = await fixture();
    await notebook.step({ export: 'spark' });
    const controller = new AbortController();
    let driver;
    const onProgress = (progress) => {
      if (!isJoining(progress)) return;
      driver = driverOf(process.pid);
      expect(cluster.executors()).not.toEqual([]);
      controller.abort();
    };
    const exported = notebook.step(onSpark({ properties: SLOW }), { signal: controller.signal, onProgress });
    await expect(exported).rejects.toMatchObject({ name: 'AbortError' });
    expect(await cluster.applications()).toEqual([]);
    expect(groupOf(driver)).toEqual([]);
    await expect.poll(cluster.executors, { timeout: 15_000 }).toEqual([]);

    expect(leftovers(notebook)).toEqual(['spark']);
    expect(await expectSameAsLocal(notebook)).toBe(ROWS);
  });

  test('the application ends when hpcnb is killed', async () => {
    const { child } = integrate(await fixture(), SLOW);
    await expect.poll(cluster.applications).toHaveLength(1);
    const driver = driverOf(child.pid);
    child.kill('SIGKILL');
    await expect.poll(() => groupOf(driver), { timeout: 15_000 }).toEqual([]);
    expect(await cluster.applications()).toEqual([]);
  });

  test('a file that the workers cannot see is named', async () => {
    const notebook = await fixture();
    // Once there are tasks, the driver has seen the file.
    const onProgress = (progress) =>
      isJoining(progress) && rmSync(join(notebook.folder, 'samples.parquet'), { force: true });
    await expect(notebook.step(onSpark({ properties: SLOW }), { onProgress })).rejects.toThrow(
      /Spark failed.*samples\.parquet.*Every worker must see/s,
    );
    expect(leftovers(notebook)).toEqual([]);
  });

  test('rows that never reach the shared folder are missed', async () => {
    const notebook = await fixture();
    const staging = join(notebook.folder, '.spark.partial');
    // Spark is still shutting down when it marks its output complete.
    const timer = setInterval(() => {
      const work = existsSync(staging) && readdirSync(staging).find((name) => name.startsWith('spark-'));
      if (!work || !existsSync(join(staging, work, 'joined', '_SUCCESS'))) return;
      clearInterval(timer);
      rmSync(partsOf(join(staging, work, 'joined'))[0]);
    }, 10);
    await expect(notebook.step(onSpark()).finally(() => clearInterval(timer))).rejects.toThrow(
      new RegExp(`wrote ${ROWS} rows, but \\d+ arrived`),
    );
    expect(leftovers(notebook)).toEqual([]);
  });
});

function integrate({ folder }, more = {}) {
  const properties = Object.entries({ ...cluster.properties, ...more }).map((pair) => pair.join('='));
  const settings = ['timezone=UTC', 'engine=spark', `master=${cluster.master}`, `properties=${properties.join(' ')}`];
  const args = ['integrate', 'jobs.csv', 'samples.parquet', '--out=spark', `--scratch=${tempFolder()}`];
  return startCli([...args, ...settings.map((each) => `--set=${each}`)], { cwd: folder });
}
