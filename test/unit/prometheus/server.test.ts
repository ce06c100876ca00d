import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { queriesFor } from '../../../src/traces/prometheus/queries';
import { Store } from '../../../src/traces/prometheus/store';
import { cli } from '../../support/cli';
import { tempFolder } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';
import { hasPrometheus, jobsCsv, response, series, startPrometheus, startProxy, T0 } from '../../support/prometheus';
import { load } from './load';

if (!hasPrometheus) console.warn('Skipping the tests on a real server: prometheus and promtool are not on PATH.');

const minutes = (count, valueAt) => Array.from({ length: count }, (_, index) => valueAt(index));
const at = (port, labels = {}) => ({ instance: `n1.site.org:${port}`, ...labels });
/** More minutes than one request may ask for. */
const LONG = 12_000;
const SITE = [
  series(
    'ipmi_dcmi_power_consumption_watts',
    at(9290),
    minutes(60, () => 600),
  ),
  series(
    'ipmi_dcmi_power_consumption_watts',
    { instance: '10.0.0.2:9290' },
    minutes(30, () => 300),
  ),
  series(
    'node_uname_info',
    { instance: '10.0.0.2:9100', nodename: 'n2' },
    minutes(30, () => 1),
  ),
  ...[60, 30].map((idle, cpu) =>
    series(
      'node_cpu_seconds_total',
      at(9100, { cpu: `${cpu}`, mode: 'idle' }),
      minutes(61, (i) => i * idle),
    ),
  ),
  series(
    'node_cpu_seconds_total',
    at(9100, { cpu: '1', mode: 'user' }),
    minutes(61, (i) => i * 30),
  ),
  series(
    'node_memory_MemTotal_bytes',
    at(9100),
    minutes(60, () => 100),
  ),
  series(
    'node_memory_MemAvailable_bytes',
    at(9100),
    minutes(60, () => 70),
  ),
  series(
    'node_rapl_package_joules_total',
    at(9100, { index: '0' }),
    minutes(61, (i) => (i * 12_000) % 262_143.32885),
  ),
  ...['platform_coretemp_0', 'platform_coretemp_1', 'nvme_nvme0'].map((chip, index) =>
    series(
      'node_hwmon_temp_celsius',
      at(9100, { chip }),
      minutes(60, () => 50 + index),
    ),
  ),
  ...[80, 20].map((use, gpu) =>
    series(
      'DCGM_FI_DEV_GPU_UTIL',
      at(9400, { gpu: `${gpu}` }),
      minutes(60, () => use),
    ),
  ),
  series(
    'minute',
    at(9100),
    minutes(LONG, (i) => i),
  ),
];
const JOBS = { 'jobs.csv': jobsCsv(['n1', 0, 3600], ['n2', 0, 3600]) };
const POWER = 'ipmi_dcmi_power_consumption_watts';
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((each) => each.isFile())
    .map((each) => join(each.parentPath, each.name));

test('the ready queries name the folders that they always have, or kept data would be orphaned', () => {
  const folders = queriesFor({}, 60).map((query) => new Store('.', 'http://host:9090', query, 60).folder.slice(-12));
  const released = `7dd93b9cb304 fa0e543d5b83 449d15562f81 5723c67e4664 a721cada19d5 a7b72f197805 d2de5c43d116 6f597419886e
    93dd37cb5e7e 8c1f36116f42 7160140d66a6 cd1ad6b31f15 252fdc7a7405 ab9cf7f5f951 56dd5970fe12 77e92d406994
    0adf695b241a daf236f82c71 2bdd2ee3c6d1 bd6228bf43f8 8e6e9c98359d 2ac1461ddf8f 0a5de7761a77 99f02c66790d
    4d98c029a4da 5fd9e418c077`;
  expect(folders).toEqual(expect.arrayContaining(released.split(/\s+/)));
});

describe.skipIf(!hasPrometheus)('a real Prometheus', () => {
  let server;
  beforeAll(async () => (server = await startPrometheus(SITE)) && undefined);
  afterAll(() => server?.stop());
  afterEach(() => vi.unstubAllEnvs());
  const fetchFrom = ({ url }, options, sessionOptions) =>
    load(JOBS, { paths: ['jobs.csv', url], queries: POWER, ...options }, sessionOptions);
  const span = (from, until) => ({ queries: 'minute', from: T0 + from * 60, until: T0 + until * 60 });
  const TALLY = 'SELECT [count(*), min(minute), max(minute), count(DISTINCT minute)] FROM samples';

  test('needs only jobs and its address, and is not needed again', async () => {
    const proxy = await startProxy(server.url);
    const { rows, column, folder } = await fetchFrom(proxy, { queries: null });
    expect(await rows("FROM readings WHERE node = 'n1' AND minute(timestamp) = 21")).toMatchObject([
      { power: 600, cpu: 25, memory: 30, gpu: 50, cpu_power: expect.closeTo(200, 6), cpu_temperature: 51 },
    ]);
    // The second node stops after half an hour, and Prometheus would show its last sample for five minutes more.
    expect(await column('SELECT [round(energy_kwh, 9), coverage] FROM job_summary ORDER BY job_id')).toEqual([
      [0.6, 1],
      [0.15, 0.5],
    ]);

    proxy.stop();
    const again = await cli(
      ['query', 'SELECT round(sum(energy_kwh), 9) AS kwh FROM job_summary', 'jobs.csv', proxy.url],
      { cwd: folder },
    );
    expect(again).toMatchObject({ status: 0, stdout: 'kwh\n0.75\n' });
    expect(filesIn(join(folder, 'prometheus-data')).filter((path) => !path.endsWith('.parquet'))).toEqual([]);
  });

  test('gives a long range with no gap or repeat, and later only what is new', async () => {
    const proxy = await startProxy(server.url);
    const { value, step } = await fetchFrom(proxy, span(100, 11_500));
    expect(await value(TALLY)).toEqual([11_400, 100, 11_499, 11_400]);
    await step({ load: { paths: proxy.url, ...span(0, LONG) } });
    expect(await value(TALLY)).toEqual([LONG, 0, LONG - 1, LONG]);
    expect(await value('SELECT "rows" FROM sources')).toBe(LONG);
    expect(proxy.requests.slice(2).map(({ start, end }) => [(start - T0) / 60, (end - T0) / 60])).toEqual([
      [0, 99],
      [11_500, LONG - 1],
    ]);

    proxy.stop();
    await step({ load: { paths: proxy.url, ...span(50, 60) } });
    expect(await value(TALLY)).toEqual([10, 50, 59, 10]);
    await expect(step({ load: { paths: proxy.url, ...span(0, LONG + 1) } })).rejects.toThrow(
      /cannot be reached.*does not hold all/s,
    );
  });

  test('is asked for less when a query loads too many samples', async () => {
    const small = await startPrometheus([SITE.at(-1)], ['--query.max-samples=2000']);
    const { value } = await fetchFrom(small, span(0, 3000)).finally(small.stop);
    expect(await value(TALLY)).toEqual([3000, 0, 2999, 3000]);
  });

  test('is asked again after failures that pass', async () => {
    const failures = [
      (reply) => reply.writeHead(502).end('<html>Bad gateway</html>'),
      async (reply, forward) => {
        reply.write((await (await forward()).text()).slice(0, 500), () => reply.destroy());
        return true;
      },
    ];
    const proxy = await startProxy(server.url, (_, reply, forward) => failures.shift()?.(reply, forward));
    expect(await (await fetchFrom(proxy, span(0, 100))).value(TALLY)).toEqual([100, 0, 99, 100]);
  });

  test('runs long queries, names their columns, and says what is wrong with one', async () => {
    const long = `sum by (instance) (${POWER}{instance=~"n1.*${'|other'.repeat(1000)}"}) / 2`;
    expect(await (await fetchFrom(server, { queries: { power: long } })).value('SELECT max(power) FROM readings')).toBe(
      300,
    );
    const proxy = await startProxy(server.url);
    await expect(fetchFrom(proxy, { queries: 'a: sum(' })).rejects.toThrow('unclosed left parenthesis');
    expect(proxy.requests).toHaveLength(1);
    await expect(fetchFrom(server, { queries: 'absent' })).rejects.toThrow(
      'no data for the queries from 2024-03-13 00:00:00 to 2024-03-13 01:00:00 UTC',
    );
  });

  test('is not asked before the period is certain', async () => {
    const { url, requests } = await startProxy(server.url);
    const local = { 'jobs.csv': 'job_id,start,end,nodes\n1,2024-03-13 01:00:00,2024-03-13 01:10:00,n1' };
    await expect(load(local, { paths: ['jobs.csv', url] })).rejects.toThrow('option timezone');
    await expect(load({}, { paths: url })).rejects.toThrow('from and until');
    await expect(load({}, { paths: url, from: '1980-01-01', until: '2024-01-01' })).rejects.toThrow('10,000,000 steps');
    expect(requests).toEqual([]);
    const { value } = await load(local, { paths: ['jobs.csv', url], timezone: 'Europe/Berlin', queries: 'minute' });
    expect(await value(TALLY)).toEqual([11, 0, 10, 11]);
  });

  test('has its warnings shown, and a partial answer replaced only by a fuller one', async () => {
    const answers = [response([series('minute', at(1), [0, 1])], { warnings: ['a store is down'] }), response([])];
    const proxy = await startProxy(server.url, (_, reply) => answers.length > 0 && reply.end(answers.shift()));
    const folder = tempFolder(JOBS);
    for (const count of [2, 2, 10, 10]) {
      const { value, notes } = await fetchFrom(proxy, span(0, 10), { folder });
      expect(await value('SELECT count(*) FROM samples')).toBe(count);
      expect(notes.includes('a store is down')).toBe(count === 2);
    }
    expect(proxy.requests).toHaveLength(3);
  });

  test('is fresh once a past period is kept whole, and until then may be stale', async () => {
    const answers = [response([series('minute', at(1), [0, 1])], { warnings: ['a store is down'] })];
    const proxy = await startProxy(server.url, (_, reply) => answers.length > 0 && reply.end(answers.shift()));
    const loading = (options) => step({ load: { paths: proxy.url, keep: 'kept', ...options } });
    const editor = openNotebook({ load: loading(span(0, 10)), count: sql('SELECT count(*) FROM samples') });
    await editor.runAll();
    expect(await editor.standings()).toEqual({ load: 'unsure', count: 'unsure' });
    await editor.runStale();
    expect([editor.rows('count'), await editor.standings()]).toEqual([[['10']], { load: 'fresh', count: 'fresh' }]);

    rmSync(join(editor.folder, 'kept'), { recursive: true });
    expect(await editor.stale()).toEqual(['load', 'count']);
    expect(await editor.run('count')).toEqual(['load', 'count']);
    expect(await editor.stale()).toEqual([]);

    editor.edit('load', loading({ ...span(0, 10), step: '24h', until: Math.round(Date.now() / 1000) + 2 * 86_400 }));
    await editor.run('load');
    expect((await editor.standings()).load).toBe('unsure');
  });

  test('is stale once the note that a query had no data is deleted', async () => {
    const queries = ['ipmi_dcmi_power_consumption_watts', 'no_such_metric'];
    const editor = openNotebook({ load: step({ load: { paths: server.url, ...span(0, 10), queries } }) });
    await editor.runAll();
    expect(await editor.standings()).toEqual({ load: 'fresh' });
    const [{ file }] = await editor.peek(
      `SELECT file_name AS file FROM parquet_file_metadata('${editor.folder}/prometheus-data/*/*/*') WHERE num_rows = 0`,
    );
    rmSync(file);
    expect(await editor.runStale()).toEqual(['load']);
    expect(await editor.standings()).toEqual({ load: 'fresh' });
  });

  test('is left alone if what was kept is of a later format', async () => {
    const { folder, run, step } = await fetchFrom(server, span(0, 10));
    const [file] = filesIn(join(folder, 'prometheus-data'));
    await run('sql cell', `COPY (SELECT 1) TO '${file}' (KV_METADATA {hpcnb: '{"version": 2}'})`);
    await expect(step({ load: { paths: server.url, ...span(0, 10) } })).rejects.toThrow('a later hpcnb');
  });

  describe('behind a login', () => {
    const SECRET = 'hunter2-hunter2';
    const guarded = (header) =>
      startProxy(
        server.url,
        ({ authorization }, reply) => authorization !== header && reply.writeHead(401).end(authorization),
      );

    test("gets the environment's token, which is kept and shown nowhere", async () => {
      const proxy = await guarded(`Bearer ${SECRET}`);
      const cwd = tempFolder({ ...JOBS, 'a.hpcnb': `\`\`\`yaml step\nload: [jobs.csv, ${proxy.url}]\n\`\`\`\n` });
      const env = { ...process.env, HPCNB_PROMETHEUS_URL: proxy.url, HPCNB_PROMETHEUS_TOKEN: SECRET };
      const ran = await cli(['run', 'a.hpcnb', '--html', 'a.html'], { cwd, env });
      expect(ran.status).toBe(0);
      expect(
        [ran.stdout, ran.stderr, ...filesIn(cwd).map((path) => path + readFileSync(path, 'latin1'))].join(),
      ).not.toContain(SECRET);
    });

    test('gets none that were given for another server, or for none', async () => {
      const proxy = await guarded(`Bearer ${SECRET}`);
      vi.stubEnv('HPCNB_PROMETHEUS_TOKEN', SECRET);
      for (const url of ['', server.url, proxy.url.replace('http', 'https')]) {
        vi.stubEnv('HPCNB_PROMETHEUS_URL', url);
        await expect(fetchFrom(proxy)).rejects.toThrow('none were given for it');
      }
      expect(proxy.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined, undefined]);
    });

    test('keeps a password across a redirect within its origin, and not beyond', async () => {
      const header = `Basic ${btoa(`ann:${SECRET}`)}`;
      const other = await startProxy(server.url);
      const first = await startProxy(server.url, ({ path }, reply) =>
        reply
          .writeHead(302, { location: path.startsWith('/moved') ? other.url + path.slice(6) : `/moved${path}` })
          .end(),
      );
      await fetchFrom(
        first,
        {},
        { credentials: async (origin) => (origin === first.url ? { user: 'ann', password: SECRET } : undefined) },
      );
      expect([first, other].map(({ requests }) => requests.map(({ authorization }) => authorization))).toEqual([
        [header, header],
        [undefined],
      ]);
    });

    test('has no secret repeated in an error', async () => {
      const echo = await startProxy(server.url, ({ authorization }, reply) =>
        reply.writeHead(400).end(JSON.stringify({ error: `bad ${authorization}` })),
      );
      const failure = (url, token) =>
        fetchFrom({ url }, {}, { credentials: async () => ({ token }) }).catch((error) => error.message);
      expect(await failure(echo.url, SECRET)).toMatch(/bad Bearer \*\*\*$/);
      for (const [url, token] of [
        [echo.url, `${SECRET}\nx`],
        [echo.url.replace('//', `//ann:${SECRET}@`), 'x'],
        [`${echo.url}?key=${SECRET}`, 'x'],
      ])
        expect(await failure(url, token)).toMatch(new RegExp(`^(?!.*${SECRET}).*(token|password)`, 's'));
      expect(echo.requests).toHaveLength(1);
    });
  });
});
