import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { compress } from 'snappyjs';
import { expect, test } from 'vitest';
import { unpackBlocks } from '../../../src/traces/spark/log/blocks';
import { realDataTest, shared } from '../../support/files';
import { openSession, parseCsv } from '../../support/session';
import { event, logText, taskEvents } from '../../support/sparkLog.mjs';

const T = Date.parse('2024-03-01T00:00:00Z');

const opening = (id, properties = {}) => [
  event('LogStart', { 'Spark Version': '3.5.1' }),
  event('EnvironmentUpdate', { 'Spark Properties': properties }),
  event('ApplicationStart', { 'App Name': 'test', 'App ID': id, Timestamp: T, User: 'ann' }),
];
const jobStart = (id, at, stages, Properties = {}) =>
  event('JobStart', { 'Job ID': id, 'Submission Time': T + at, 'Stage IDs': stages, Properties });
const jobEnd = (id, at) =>
  event('JobEnd', { 'Job ID': id, 'Completion Time': T + at, 'Job Result': { Result: 'JobSucceeded' } });
const task = (taskId, stageId, host, from, to, reason = { Reason: 'Success' }, metrics = {}) => [
  ...taskEvents({ taskId, stageId, host, launch: T + from, finish: T + to }, reason, metrics),
];
const END = event('ApplicationEnd', { Timestamp: T + 60_000 });
const small = (id, properties) => [
  ...opening(id, properties),
  jobStart(0, 0, [0]),
  ...task(0, 0, 'n1', 0, 1000),
  jobEnd(0, 1000),
  END,
];

async function load(files, paths = Object.keys(files)) {
  const session = await openSession(files);
  const outputs = await session.step({ load: paths });
  return { ...session, notes: outputs.flatMap(({ kind, text }) => (kind === 'note' ? text : [])).join('\n') };
}

async function unpacked(codec, ...chunks) {
  const parts = [];
  for await (const part of unpackBlocks(codec, chunks)) parts.push(part);
  return Buffer.concat(parts);
}

const sample = (name) => shared('spark/codecs', name);

realDataTest.each(['lz4', 'snappy', 'lzf'])(
  "Spark's %s gives the log, a start of it, or a clear error",
  async (codec) => {
    const bytes = readFileSync(sample(`eventlog_minimal_events.${codec}`));
    const whole = await unpacked(codec, bytes.subarray(0, 777), bytes.subarray(777));
    expect(createHash('sha256').update(whole).digest('hex')).toBe(
      '24f41978041a9d9a3a17c4b04f8ae7646a684cb0435b183966c52411456d259e',
    );
    expect((await unpacked(codec, bytes, bytes)).length).toBe(2 * whole.length);
    const isStart = (text) => text.equals(whole.subarray(0, text.length));
    const property = fc.asyncProperty(fc.nat(20_000), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
      expect(isStart(await unpacked(codec, bytes.subarray(0, at)))).toBe(true);
      const damaged = Buffer.from(bytes.subarray(0, 30_000));
      damaged[at] ^= flip;
      const result = await unpacked(codec, damaged).catch((error) => error);
      // Only lz4 has a checksum.
      if (result instanceof Error) expect(result.message).toMatch(/block at byte \d+ is damaged/);
      else if (codec === 'lz4') expect(isStart(result)).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  },
);

realDataTest('a cut-off log keeps its whole lines, and says that it is incomplete', async () => {
  const lines = readFileSync(shared('spark/logs/eventlog_minimal_events'), 'utf8').split('\n');
  for (const [name, whole] of [
    ['cut_plain.inprogress', 61],
    ['cut.zstd.inprogress', 55],
  ]) {
    const { rows, notes } = await load({}, [sample(name)]);
    const tasks = lines.slice(0, whole).filter((line) => line.includes('"SparkListenerTaskEnd"')).length;
    expect(await rows('SELECT count(*) AS tasks FROM spark_tasks')).toEqual([{ tasks }]);
    expect(notes).toMatch(/Incomplete: the application is still running/);
  }
});

test('in a folder, each bad log is listed and the others load', async () => {
  const text = (id, properties) => logText(small(id, properties));
  const rolled = [
    ...opening('rolled'),
    ...Array.from({ length: 8 }, (_, n) => event('EnvironmentUpdate', { 'Spark Properties': { part: `${n + 4}` } })),
    END,
  ];
  const snappy = compress(Buffer.from(text('snappy')));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(snappy.length);
  const { rows, notes } = await load(
    {
      'logs/marked': `\uFEFF${text('marked').replaceAll('\n', '\r\n')}`,
      'logs/snappy': Buffer.concat([Buffer.from('\x82SNAPPY\0\0\0\0\x01\0\0\0\x01', 'latin1'), length, snappy]),
      'logs/cut.gz': gzipSync(text('cut'), { level: 0 }).subarray(0, -30),
      'logs/damaged': text('damaged').replace('"Job ID":0', '"Job ID'),
      'logs/two': text('first') + text('second'),
      'logs/garbage': 'nothing of Spark',
      'logs/headless': logText(small('headless').slice(3)),
      'logs/local-1': '',
      'logs/local-2.zstd': Buffer.from('\x28\xb5\x2f\xfdnot zstd at all', 'latin1'),
      'logs/try1': text('retried'),
      'logs/try2': text('retried', { 'spark.app.attempt.id': '2' }),
      'logs/stderr': text('stderr'),
      'logs/databricks/eventlog-2024-03-01--00-10.gz': gzipSync(logText(small('databricks').slice(0, 4))),
      'logs/databricks/eventlog': logText(small('databricks').slice(4)),
      'logs/eventlog_v2_app-9/events_1_app-9': text('superseded'),
      'logs/eventlog_v2_app-9/events_2_app-9.compact': logText(opening('compacted')),
      'logs/eventlog_v2_app-9/events_4_app-9': logText([END]),
      ...Object.fromEntries(rolled.map((each, n) => [`logs/eventlog_v2_app-8/events_${n + 1}_app-8`, logText([each])])),
    },
    ['logs'],
  );
  const status = await rows(
    `SELECT parse_filename("Event Log") AS name, concat_ws(' ', Status, AppID, Description) AS text FROM profiling_status`,
  );
  const like = (pattern) => expect.stringMatching(pattern);
  expect(Object.fromEntries(status.map(({ name, text }) => [name, text]))).toEqual({
    marked: 'SUCCESS marked Complete.',
    snappy: 'SUCCESS snappy Complete.',
    databricks: 'SUCCESS databricks Complete.',
    'eventlog_v2_app-8': 'SUCCESS rolled Complete.',
    'eventlog_v2_app-9': like(/^SUCCESS compacted Incomplete: compaction.*between 2 and 4/),
    'cut.gz': like(/^SUCCESS cut Incomplete: the last line is cut off/),
    damaged: like(/^FAILURE damaged Line 4 of damaged/),
    two: like(/^FAILURE .* 2 applications/),
    garbage: like(/^FAILURE/),
    headless: like(/^FAILURE N\/A .*ApplicationStart/),
    'local-1': like(/^FAILURE/),
    'local-2.zstd': like(/^FAILURE N\/A local-2.zstd cannot be read/),
    try1: like(/^SKIPPED retried .*later attempt/),
    try2: 'SUCCESS retried Complete.',
  });
  expect(notes).toMatch(/damaged was not loaded/);
  expect(
    (await rows('SELECT appId FROM allocations JOIN jobs USING (run_id) ORDER BY ALL')).map(({ appId }) => appId),
  ).toEqual(['cut', 'databricks', 'marked', 'retried', 'snappy']);
  expect(Object.values((await rows("FROM spark_properties WHERE propertyName = 'part'"))[0])).toContain('11');
});

test('a log with an impossible number is listed with its line, and no other oddity stops a table', async () => {
  const withMetrics = (id, metrics) =>
    logText([...opening(id), jobStart(0, 0, [0]), ...task(0, 0, 'n1', 0, 1000, undefined, metrics), END]);
  const LARGEST = '9223372036854775807';
  let deep = { nodeName: 'Range' };
  for (let depth = 0; depth < 1100; depth++) deep = { nodeName: 'Project', children: [deep] };
  const odd = [
    ...opening('odd', {
      'spark.plugins': 'com.nvidia.spark.SQLPlugin',
      'spark.sql.files.maxPartitionBytes': `-${LARGEST}p`,
    }),
    event('ResourceProfileAdded', {
      'Resource Profile Id': 0,
      'Executor Resource Requests': { memory: { Amount: 1e300 } },
    }),
    event('ExecutorAdded', { Timestamp: -T, 'Executor ID': '1', 'Executor Info': { 'Total Cores': 2e9 } }),
    ...[deep, 5, { nodeName: 1, children: 'x', metadata: { ReadSchema: 2 }, metrics: [{ accumulatorId: 'y' }] }].map(
      (sparkPlanInfo, executionId) => event('SQLExecutionStart', { executionId, time: T, sparkPlanInfo }),
    ),
    event('DriverAccumUpdates', {
      executionId: 0,
      accumUpdates: [
        [1, '-9223372036854775808'],
        [1, LARGEST],
      ],
    }),
    jobStart(0, 0, [0]),
    ...[0, 0, 1, 2].flatMap((id) => task(id, 0, 'n1', 0, 1000)),
    END,
  ];
  const { rows, step } = await load(
    {
      'logs/good': withMetrics('good', { 'JVM GC Time': 7 }),
      'logs/odd': logText(odd).replaceAll('"Update":"1000"', `"Update":"${LARGEST}"`),
      'logs/huge': withMetrics('huge', { 'JVM GC Time': 1 }).replace('GC Time":1', `GC Time":${LARGEST}`),
      'logs/word': withMetrics('word', { 'Input Metrics': { 'Bytes Read': 'many' } }),
      'logs/list': withMetrics('list', { 'Input Metrics': [1] }),
      'logs/late': logText([...opening('late'), jobStart(0, 9e15, [0])]),
    },
    ['logs'],
  );
  const failures = await rows("SELECT Description FROM profiling_status WHERE Status = 'FAILURE'");
  expect(failures.map(({ Description }) => Description.split('.')[0])).toEqual([
    'Line 6 of huge has an impossible value in "JVM GC Time"',
    'Line 4 of late has an impossible value in "Submission Time"',
    'Line 6 of list has an impossible value in "Input Metrics"',
    'Line 6 of word has an impossible value in "Bytes Read"',
  ]);
  await step({ export: { format: 'spark-profile', to: 'out' } });
  expect(await rows('SELECT count(*) AS n FROM job_summary, spark_executors')).toEqual([{ n: 2 }]);
  expect(await rows('SELECT jvmGCTime_sum AS gc FROM stage_level_aggregated_task_metrics')).toEqual([
    { gc: 7 },
    { gc: 0 },
  ]);
  expect(await rows('SELECT total FROM stage_level_all_metrics WHERE accumulatorId = 0')).toEqual([
    { total: 1000 },
    { total: null },
  ]);
  expect(await rows('SELECT sqlID, reason FROM unsupported_sql_plan')).toEqual([
    { sqlID: 0, reason: 'The rest of the plan was not read' },
  ]);
});

test("scans of JDBC, Hive and Delta tables are data sources, and Delta's bookkeeping is not aligned", async () => {
  const scan = (nodeName, rest, metadata = {}) => ({ nodeName, simpleString: `${nodeName} ${rest}`, metadata });
  const hive = (table, serde) =>
    scan(
      `Scan hive farm.${table}`,
      `[Orchard#1], HiveTableRelation [\`farm\`.\`${table}\`, org.apache.hadoop.hive.${serde}, Data Cols: [Orchard#1], Partition Cols: []]`,
    );
  const subquery = '(SELECT id\nFROM trees) SPARK_GEN_SUBQ_0';
  const ReadSchema = 'struct<id:int>';
  const Location = 'PreparedDeltaFileIndex(1 paths)[s3://farm/crates]';
  const children = [
    scan(
      `Scan JDBCRelation(${subquery}) [numPartitions=1]`,
      `[id#0] PushedFilters: [*IsNotNull(id)], ReadSchema: ${ReadSchema}`,
    ),
    hive('plain', 'serde2.lazy.LazySimpleSerDe'),
    hive('striped', 'ql.io.orc.OrcSerde'),
    hive('columns', 'ql.io.parquet.serde.ParquetHiveSerDe'),
    scan('Scan parquet', `[id#2] ReadSchema: ${ReadSchema}`, {
      Format: 'Parquet',
      Location,
      PushedFilters: '[]',
      ReadSchema,
    }),
  ];
  const plans = [
    { nodeName: 'Union', children },
    scan('Scan ExistingRDD Delta Table State #3 - s3://farm/crates/_delta_log', '[add#7]'),
    scan('Scan json', '[add#8]', { Location: 'DeltaLogFileIndex(2 paths)[s3://farm/crat...' }),
  ];
  const { rows } = await load({
    log: logText([
      ...opening('scans'),
      ...plans.map((sparkPlanInfo, executionId) => event('SQLExecutionStart', { executionId, time: T, sparkPlanInfo })),
    ]),
  });
  const reads = await rows(
    'SELECT nodeId, format, location, pushedFilters FROM data_source_information ORDER BY nodeId',
  );
  expect(reads.map(Object.values)).toEqual([
    [1, 'JDBC', subquery, '*IsNotNull(id)'],
    [2, 'HiveText', 'farm.plain', 'unknown'],
    [3, 'HiveOrc', 'farm.striped', 'unknown'],
    [4, 'HiveParquet', 'farm.columns', 'unknown'],
    [5, 'Parquet', Location, '[]'],
  ]);
  expect(await rows('SELECT sqlID FROM sql_ids_cleaned_for_alignment')).toEqual([{ sqlID: 0 }]);
});

test('a failed task that ran again is billed as wasted', async () => {
  const attempt = (taskId, index, attempt, seconds, Reason) => [
    ...taskEvents(
      { taskId, index, attempt, stageId: 0, host: 'n1', launch: T, finish: T + 1000 * seconds },
      { Reason },
    ),
  ];
  const { rows } = await load({
    log: logText([
      ...opening('billed'),
      jobStart(0, 0, [0]),
      ...attempt(0, 0, 0, 1, 'ExceptionFailure'),
      ...attempt(1, 0, 1, 2, 'Success'),
      ...attempt(2, 1, 0, 4, 'Success'),
      ...attempt(3, 1, 1, 8, 'TaskKilled'),
    ]),
  });
  expect(await rows('SELECT Effected, Wasted FROM TaskBill')).toEqual([{ Effected: 14, Wasted: 1 }]);
});

test('a log that fails to load leaves the earlier one, whose file is not read again', async () => {
  const { rows, step, folder } = await load(
    { good: logText(small('good')), bad: logText(small('bad')).replace('"User"', '') },
    ['good'],
  );
  rmSync(join(folder, 'good'));
  await expect(step('load: bad')).rejects.toThrow(/Line 3 of bad is not a JSON event/);
  await expect(step('load: bad')).rejects.toThrow();
  expect(await rows('SELECT DISTINCT name, total FROM stage_level_all_metrics WHERE accumulatorId = 0')).toEqual([
    { name: 'number of output rows', total: 1000 },
  ]);
});

test('a line longer than DuckDB expects is read', async () => {
  const long = event('SQLExecutionStart', { executionId: 0, time: T, physicalPlanDescription: 'x'.repeat(40e6) });
  const { rows } = await load({ log: logText([...opening('long'), long, END]) });
  expect(await rows('SELECT sqlID FROM sql_ids_cleaned_for_alignment')).toEqual([{ sqlID: 0 }]);
});

test('tasks are allocations of one job each, and join with Prometheus data of their hosts', async () => {
  const values = Array.from({ length: 61 }, (_, second) => [T / 1000 + second, '3600']);
  const result = ['n1', 'n2'].map((host) => ({
    metric: { __name__: 'node_power_watts', instance: `${host}:9100` },
    values,
  }));
  const cpu = { 'Executor CPU Time': 600_000 };
  const { rows } = await load({
    log: logText([
      ...opening('joined', { 'spark.task.cpus': '2' }),
      jobStart(0, 0, [0]),
      jobStart(1, 0, [0, 1]),
      ...task(0, 0, 'n1.example.org', 0, 10_000, undefined, cpu),
      ...task(1, 0, 'n1', 5000, 10_000, undefined, cpu),
      ...task(1, 0, 'n1', 5000, 10_000, { Reason: 'Resubmitted' }),
      jobEnd(0, 10_000),
      ...task(2, 1, 'n2', 10_000, 30_000),
      jobEnd(1, 30_000),
      ...task(3, 2, 'n2', 40_000, 45_000),
      jobEnd(2, 45_000),
      jobStart(3, 50_000, [3]),
    ]),
    'power.json': JSON.stringify({ status: 'success', data: { resultType: 'matrix', result } }),
  });
  const summary = await rows(
    `SELECT job_id, state, host_list, samples, round(1000 * energy_kwh, 6) AS wh FROM jobs JOIN job_summary USING (run_id, job_id) ORDER BY job_id`,
  );
  expect(summary.map(Object.values)).toEqual([
    ['0', 'COMPLETED', 'n1.example.org', 10, 10],
    ['1', 'COMPLETED', 'n2', 20, 20],
    ['2', 'COMPLETED', 'n2', 5, 5],
    ['3', 'RUNNING', null, 0, null],
  ]);
  expect(await rows('SELECT count(*) AS n, min(cores) AS cores FROM allocations')).toEqual([{ n: 4, cores: 2 }]);
  expect(
    (await rows('SELECT jobId, numTasks, executorCPUTime_sum FROM job_level_aggregated_task_metrics')).map(
      Object.values,
    ),
  ).toEqual([
    [1, 4, 1],
    [0, 3, 1],
  ]);
});

test('queries match across runs when one is on a GPU and their ids differ', async () => {
  const node = (nodeName, ...children) => ({ nodeName, simpleString: nodeName, children });
  const query = (executionId, sparkPlanInfo) => event('SQLExecutionStart', { executionId, time: T, sparkPlanInfo });
  const cpuSide = node('Sort', node('Exchange', node('WholeStageCodegen (1)', node('Scan parquet a'))));
  const gpuSide = node('GpuShuffleCoalesce', node('GpuColumnarExchange', node('GpuScan parquet a')));
  const { rows, step } = await load({
    cpu: logText([
      ...opening('cpu'),
      query(0, node('LocalTableScan')),
      query(1, node('SortMergeJoin', cpuSide, cpuSide)),
    ]),
    gpu: logText([
      ...opening('gpu'),
      query(0, node('GpuColumnarToRow', node('GpuShuffledHashJoin', gpuSide, gpuSide))),
    ]),
  });
  expect(await rows('FROM matching_sql_ids_across_applications')).toEqual([
    { cpu: 0, gpu: null },
    { cpu: 1, gpu: 0 },
  ]);
  expect(await rows('FROM sql_ids_cleaned_for_alignment')).toEqual([
    { appIndex: 1, sqlID: 1 },
    { appIndex: 2, sqlID: 0 },
  ]);
  await step({ export: { format: 'spark-profile', to: 'out' } });
  await step('load: out');
  expect(await rows('FROM matching_sql_ids_across_applications')).toContainEqual({ cpu: 1, gpu: 0 });
});

test('the rules that no sample log meets give their advice', async () => {
  const scan = (accumulatorId) => ({
    nodeName: 'GpuScan parquet a',
    simpleString: 'GpuScan Format: Parquet, Location: InMemoryFileIndex[/a], ReadSchema: struct<id:int>',
    metrics: [{ name: 'size of files read', accumulatorId, metricType: 'size' }],
  });
  const { rows } = await load({
    log: logText([
      ...opening('advised', {
        'spark.plugins': 'com.nvidia.spark.SQLPlugin',
        'spark.serializer': 'org.apache.spark.serializer.KryoSerializer',
        'spark.kryo.registrator': 'mine',
        'spark.sql.files.maxPartitionBytes': '536870912',
        'spark.sql.shuffle.partitions': 'auto',
      }),
      event('EnvironmentUpdate', { 'System Properties': { 'file.encoding': 'ISO-8859-1' } }),
      ...[0, 1, 2].flatMap((executionId) => [
        event('SQLExecutionStart', { executionId, time: T, sparkPlanInfo: scan(executionId) }),
        event('DriverAccumUpdates', { executionId, accumUpdates: [[executionId, 40 * 2 ** 30]] }),
      ]),
    ]),
  });
  const advice = await rows('SELECT propertyName, recommendedValue FROM recommended_properties');
  expect(Object.fromEntries(advice.map(Object.values))).toEqual({
    'spark.kryo.registrator': 'mine,com.nvidia.spark.rapids.GpuKryoRegistrator',
    'spark.rapids.filecache.enabled': 'true',
    'spark.rapids.sql.batchSizeBytes': '2147483647',
    'spark.shuffle.manager': 'com.nvidia.spark.rapids.spark351.RapidsShuffleManager',
  });
  expect(JSON.stringify(await rows('FROM recommendation_comments'))).toMatch(/file.encoding.*No RAPIDS plugin jar/);
});

const filesBelow = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

test('no secret reaches a table, a scratch file or an export, and an export loads again', async () => {
  const secrets = {
    'spark.hadoop.fs.s3a.secret.key': 'hunter2a',
    'spark.hadoop.fs.azure.account.key.store.dfs.core.windows.net': 'hunter2b',
    'spark.executorEnv.DB_PASS': 'hunter2c',
    'spark.rapids.api.token': 'hunter2d',
    'spark.driver.extraJavaOptions': '-Xmx1g -Djavax.net.ssl.keyStorePassword=a;hunter2e',
    'spark.store.url': 'postgresql://ann:hunter2f@db/orders',
    'spark.app.dbPass': 'hunter2m',
    'spark.app.dbpwd': 'hunter2n',
    'spark.registry.basic.auth.user.info': 'ann:hunter2o',
    'spark.executor.extraJavaOptions': '-Ddb.pass=hunter2p',
    'spark.files': 's3a://AKIA1:ab/hunter2q@bucket/file',
    'spark.repository': 'https://hunter2r@git.example/x',
  };
  const plain = {
    'spark.shuffle.sort.bypassMergeThreshold': '200',
    'spark.warehouse': 'abfss://container@store.example/x',
    'spark.plugins': 'com.nvidia.spark.SQLPlugin',
    'spark.mounts': '/etc/passwd:/etc/passwd',
    'spark.tokens.enabled': 'true',
    'spark.note': 'a "b",\nc',
  };
  const { rows, step, folder, session } = await load({
    log: logText([
      ...opening('../../escape', { ...secrets, ...plain }),
      event('EnvironmentUpdate', {
        'System Properties': { 'sun.java.command': 'hunter2g' },
        'Hadoop Properties': secrets,
      }),
      event('SQLExecutionStart', {
        executionId: 0,
        description: `CREATE TABLE t OPTIONS (password 'hunter2h', "token" = "hunter2i")`,
        sparkPlanInfo: {
          nodeName: 'MapElements',
          simpleString: 'Map(password -> hunter2j, url -> jdbc:x?pwd=hunter2k)',
          children: [],
        },
      }),
      jobStart(0, 0, [0], { ...secrets, 'spark.sql.execution.id': '0' }),
      ...task(0, 0, 'n1', 0, 10, {
        Reason: 'ExceptionFailure',
        'Full Stack Trace': 'No route to https://s/?sig=hunter2l\n\tat Main',
      }),
      ...[
        'password: hunter2s',
        'DB_PWD=hunter2t, secret = hunter2u',
        'Map(Authorization -> Bearer hunter2v), Authorization: Basic hunter2w',
        "CREATE USER ann IDENTIFIED BY 'hunter2x'",
      ].flatMap((text, index) => task(index + 1, 0, 'n1', 0, 10, { Reason: 'TaskKilled', 'Kill Reason': text })),
    ]),
    driver: '! <token=hunter2y> cannot run on GPU because password=hunter2z\n',
  });
  await step({ export: { format: 'spark-profile', to: 'out' } });
  const tables = await rows(
    "SELECT schema_name || '.' || table_name AS name FROM duckdb_tables() UNION ALL SELECT 'hpcnb.spark_parsed'",
  );
  for (const { name } of tables)
    expect(await rows(`FROM ${name} t WHERE t::VARCHAR LIKE '%hunter2%'`), name).toEqual([]);
  expect(filesBelow(session.connection.database.scratch).filter((file) => !file.endsWith('.parquet'))).toEqual([]);
  for (const file of filesBelow(join(folder, 'out'))) expect(readFileSync(file, 'utf8')).not.toContain('hunter2');
  expect(existsSync(join(folder, 'escape'))).toBe(false);

  const names = [
    'spark_properties',
    'failed_tasks',
    'sql_level_aggregated_task_metrics',
    'recommended_properties',
    'recommendation_comments',
    'profiling_status',
  ];
  const contents = () => Promise.all(names.map((name) => rows(`FROM ${name}`)));
  const before = await contents();
  expect(Object.fromEntries(before[0].map(Object.values))).toMatchObject({
    ...plain,
    'spark.store.url': '*********(redacted)',
  });
  expect(before[1][0].failureReason).toBe('No route to https://s/?sig=*********(redacted)\\n\\tat Main');
  await step('load: out');
  expect(await contents()).toEqual(before);
});

test.each([';', '\t'])("a profiler's files load after a spreadsheet has saved them with %j", async (delimiter) => {
  const { step, folder } = await load({ log: logText(small('app-1', { 'spark.list': 'a,b' })) });
  await step({ export: { format: 'spark-profile', to: 'out' } });
  const saved = (file) => {
    const rows = parseCsv(readFileSync(file, 'utf8'));
    const lines = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row))];
    return lines
      .map(
        (cells) => `${cells.map((cell) => String(cell ?? '').replace(/^(\d+)\.(\d)$/, '$1,$2')).join(delimiter)}\r\n`,
      )
      .join('');
  };
  const files = filesBelow(join(folder, 'out')).filter((file) => file.endsWith('.csv'));
  const { rows } = await load(Object.fromEntries(files.map((file) => [relative(folder, file), saved(file)])), ['out']);
  expect(await rows('SELECT duration_avg FROM stage_level_aggregated_task_metrics')).toEqual([{ duration_avg: 1000 }]);
  expect(await rows('SELECT appIndex_1 FROM spark_properties')).toEqual([{ appIndex_1: 'a,b' }]);
  expect(await rows('SELECT AppID FROM profiling_status')).toEqual([{ AppID: 'app-1' }]);
});

test("a profiler's folder of several applications is split by appIndex, masked and checked", async () => {
  const files = {
    'p/application_information.csv': `appIndex,appName,appId,sparkUser,startTime,endTime,duration,durationStr,sparkVersion,pluginEnabled
1,"a","app-1","ann",1,"","","","3.5.1",false\n2,"b","app-2","ann",2,3,1,"1 ms","3.5.1",true\n`,
    'p/spark_properties.csv': 'propertyName,appIndex_1,appIndex_2\n"spark.db.password","hunter2","null"\n',
  };
  const { rows } = await load(files, ['p']);
  expect(await rows('FROM spark_properties')).toEqual([
    { propertyName: 'spark.db.password', appIndex_1: '*********(redacted)', appIndex_2: null },
  ]);
  const failing = (text) => expect(load({ ...files, 'p/removed_blockmanagers.csv': text }, ['p'])).rejects;
  await failing('appIndex,executorId,time\n1,"1",1.7E+12\n').toThrow(/has in time "1.7E\+12"/);
  await failing('appIndex|executorId|time\n').toThrow(/lacks the column executorId/);
  for (const text of [
    'appIndex,executorId,time\n1,"1",token=hunter2\n',
    'appIndex,executorId,time,more\n1,token=hunter2\n',
  ])
    await failing(text).toThrow(/^(?!.*hunter2).*removed_blockmanagers/s);
  await failing('appIndex,executorId,time\n3,"1",5\n').toThrow(/lists no application 3/);
});

test("a profiler's folder is the same with headers in capitals and rows of bare separators", async () => {
  const { step, folder } = await load({ log: logText(small('app-1', { 'spark.a': 'b' })) });
  await step({ export: { format: 'spark-profile', to: 'out' } });
  const files = filesBelow(join(folder, 'out')).filter((file) => file.endsWith('.csv'));
  const tables = async (save) => {
    const saved = files.map((file) => [
      relative(folder, file),
      save(readFileSync(file, 'utf8').trim().split('\n')).join('\n'),
    ]);
    const { rows } = await load(Object.fromEntries(saved), ['out']);
    const found = [];
    for (const file of files) found.push(await rows(`FROM ${basename(file, '.csv')}`));
    return found;
  };
  const clean = await tables((lines) => lines);
  expect(clean.flat().length).toBeGreaterThan(5);
  expect(
    await tables(([header, ...lines]) => {
      const bare = header.replace(/[^,]/g, '');
      return [bare, header.toUpperCase(), bare, ...lines, bare];
    }),
  ).toEqual(clean);
});
