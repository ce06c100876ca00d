import { randomLcg, randomLogNormal } from 'd3-random';

/* Writes the events of a made-up Spark application, in the form and at the size that Spark 3.5 gives them. */

const SQL = 'org.apache.spark.sql.execution.ui.SparkListener';
const MIB = 2 ** 20;
const CORES = 4;

export const event = (kind, fields) => ({
  Event: (/^(SQL|Driver)/.test(kind) ? SQL : 'SparkListener') + kind,
  ...fields,
});

export const logText = (events) => [...events].map((each) => `${JSON.stringify(each)}\n`).join('');

const OUT_OF_MEMORY = {
  Reason: 'ExceptionFailure',
  'Class Name': 'java.lang.OutOfMemoryError',
  'Full Stack Trace':
    'java.lang.OutOfMemoryError: GC overhead limit exceeded\n\tat example.Orders.join(Orders.scala:42)\n',
};
const LOST = 'Container killed for exceeding its memory limit.';

/** Each query scans, joins and writes. Sizes are in MiB for a task, and `metrics` are those of the stage's operator. */
const STAGES = [
  { name: 'scan', operator: 'GpuScan parquet orders', share: 1, input: 64, written: 48 },
  { name: 'join', operator: 'GpuShuffledHashJoin', share: 0.5, read: 96, written: 20 },
  { name: 'write', operator: 'Execute GpuInsertIntoHadoopFsRelationCommand', share: 0.25, read: 40, output: 30 },
];
const OPERATOR_METRICS = [
  'number of output rows',
  'output columnar batches',
  'op time',
  'peak memory',
  'data size',
  'stream time',
  'build time',
  'spill size',
];

/**
 * With `troubled`, one partition of each join is far larger than the rest, spills and fails once, and an executor
 * is lost in the last query. `onTask` hears of each task attempt.
 */
export function* application({ id, name, start, queries, tasks, hosts, troubled, seed, onTask }) {
  const noise = randomLogNormal.source(randomLcg(seed))(0, 0.2);
  yield* opening({ id, name, start, hosts });
  let slots = hosts.flatMap((host, index) =>
    Array.from({ length: CORES }, () => ({ host, executor: `${index + 1}`, free: 0 })),
  );
  let now = start + 5000;
  let taskId = 0;

  for (let query = 0; query < queries; query++) {
    const stageIds = STAGES.map((_, index) => query * STAGES.length + index);
    yield event('SQLExecutionStart', {
      executionId: query,
      description: `orders of day ${query + 1}`,
      sparkPlanInfo: plan(stageIds),
      time: now,
    });
    yield event('JobStart', {
      'Job ID': query,
      'Submission Time': (now += 300),
      'Stage IDs': stageIds,
      Properties: { 'spark.sql.execution.id': `${query}` },
    });
    for (const [step, stage] of STAGES.entries()) {
      const stageId = stageIds[step];
      const count = tasks * stage.share;
      const info = {
        'Stage ID': stageId,
        'Stage Attempt ID': 0,
        'Stage Name': stage.name,
        'Number of Tasks': count,
        'Submission Time': now,
      };
      yield event('StageSubmitted', { 'Stage Info': info });
      const waiting = Array.from({ length: count }, (_, index) => ({ index, attempt: 0, ready: now }));
      for (const { index, attempt, ready } of waiting) {
        const slot = slots.reduce((a, b) => (b.free < a.free ? b : a));
        const skewed = troubled && stage.name === 'join' && index === 3;
        const size = noise() * (skewed ? 9 : 1);
        const launch = Math.max(slot.free, ready) + 5;
        const runsOut = skewed && attempt === 0;
        const isLost =
          troubled && query === queries - 1 && stage.name === 'write' && index === count - 1 && attempt === 0;
        const duration = Math.round(size * ((stage.input ?? stage.read) * 45) * (runsOut || isLost ? 0.4 : 1));
        const task = { stageId, taskId: taskId++, index, attempt, launch, finish: launch + duration, ...slot };
        const reason = runsOut
          ? OUT_OF_MEMORY
          : isLost
            ? {
                Reason: 'ExecutorLostFailure',
                'Executor ID': slot.executor,
                'Exit Caused By App': true,
                'Loss Reason': LOST,
              }
            : { Reason: 'Success' };
        const metrics = isLost ? undefined : taskMetrics(stage, runsOut ? size * 0.4 : size, duration, skewed);
        yield* taskEvents(task, reason, metrics);
        onTask?.({ ...task, query, metrics });
        slot.free = task.finish;
        if (runsOut || isLost) waiting.push({ index, attempt: attempt + 1, ready: task.finish });
        if (isLost) {
          const time = Math.max(...slots.filter(({ host }) => host === slot.host).map(({ free }) => free));
          yield event('ExecutorRemoved', { Timestamp: time, 'Executor ID': slot.executor, 'Removed Reason': LOST });
          slots = slots.filter(({ host }) => host !== slot.host);
          now = Math.max(now, time);
        }
        now = Math.max(now, task.finish);
      }
      yield event('StageCompleted', { 'Stage Info': { ...info, 'Completion Time': (now += 20) } });
    }
    yield event('JobEnd', { 'Job ID': query, 'Completion Time': now, 'Job Result': { Result: 'JobSucceeded' } });
    yield event('SQLExecutionEnd', { executionId: query, time: (now += 400) });
  }
  yield event('ApplicationEnd', { Timestamp: now + 1000 });
}

function* opening({ id, name, start, hosts }) {
  yield event('LogStart', { 'Spark Version': '3.5.1' });
  yield event('ResourceProfileAdded', {
    'Resource Profile Id': 0,
    'Executor Resource Requests': { cores: { Amount: CORES }, memory: { Amount: 8192 }, gpu: { Amount: 1 } },
    'Task Resource Requests': { cpus: { Amount: 1 }, gpu: { Amount: 1 / CORES } },
  });
  yield event('EnvironmentUpdate', {
    'Spark Properties': {
      'spark.app.id': id,
      'spark.app.name': name,
      'spark.plugins': 'com.nvidia.spark.SQLPlugin',
      'spark.sql.files.maxPartitionBytes': '128m',
    },
    'System Properties': { 'file.encoding': 'UTF-8' },
    'Classpath Entries': { '/opt/spark/jars/rapids-4-spark_2.12-24.08.1.jar': 'System Classpath' },
  });
  yield event('ApplicationStart', { 'App Name': name, 'App ID': id, Timestamp: start, User: 'etl' });
  for (const [index, Host] of hosts.entries()) {
    const [executor, Timestamp] = [`${index + 1}`, start + 3000 + 100 * index];
    const Resources = { gpu: { name: 'gpu', addresses: ['0'] } };
    yield event('ExecutorAdded', {
      Timestamp,
      'Executor ID': executor,
      'Executor Info': { Host, 'Total Cores': CORES, Resources, 'Resource Profile Id': 0 },
    });
    yield event('BlockManagerAdded', {
      'Block Manager ID': { 'Executor ID': executor, Host, Port: 7079 },
      'Maximum Memory': 4096 * MIB,
      Timestamp,
    });
  }
}

const accumulatorId = (stageId, index) => 100 * stageId + index;

function plan(stageIds) {
  return STAGES.reduce((below, { operator }, step) => {
    const exchange = {
      nodeName: 'GpuColumnarExchange',
      simpleString: `GpuColumnarExchange ${step}`,
      children: [below],
      metrics: [],
    };
    return {
      nodeName: operator,
      simpleString: below
        ? operator
        : `${operator} Format: Parquet, Location: InMemoryFileIndex[/data/orders], PushedFilters: [], ReadSchema: struct<id:bigint>`,
      children: below ? [exchange] : [],
      metrics: OPERATOR_METRICS.map((name, index) => ({
        name,
        accumulatorId: accumulatorId(stageIds[step], index),
        metricType: 'sum',
      })),
    };
  }, undefined);
}

function taskMetrics({ input = 0, read = 0, written = 0, output = 0 }, size, duration, spills) {
  const bytes = (mebibytes) => Math.round(mebibytes * size * MIB);
  const records = (mebibytes) => Math.round(bytes(mebibytes) / 100);
  const part = (share) => Math.round(duration * share);
  return {
    'Executor Deserialize Time': 12,
    'Executor Deserialize CPU Time': Math.round(size * 7_654_321),
    'Executor Run Time': duration - 15,
    'Executor CPU Time': Math.round(duration * (spills ? 412_345 : 712_345)),
    'Peak Execution Memory': bytes(read),
    'Result Size': 2400,
    'JVM GC Time': part(spills ? 0.38 : 0.03),
    'Result Serialization Time': 1,
    'Memory Bytes Spilled': spills ? bytes(read * 2) : 0,
    'Disk Bytes Spilled': spills ? bytes(read * 0.6) : 0,
    'Shuffle Read Metrics': {
      'Remote Blocks Fetched': read && 36,
      'Local Blocks Fetched': read && 12,
      'Fetch Wait Time': read && part(0.08),
      'Remote Bytes Read': bytes(read * 0.75),
      'Remote Bytes Read To Disk': 0,
      'Local Bytes Read': bytes(read * 0.25),
      'Total Records Read': records(read),
    },
    'Shuffle Write Metrics': {
      'Shuffle Bytes Written': bytes(written),
      'Shuffle Write Time': written && duration * 51_234,
      'Shuffle Records Written': records(written),
    },
    'Input Metrics': { 'Bytes Read': bytes(input), 'Records Read': records(input) },
    'Output Metrics': { 'Bytes Written': bytes(output), 'Records Written': records(output) },
    'Updated Blocks': [],
  };
}

const EXECUTOR_METRICS = Object.fromEntries(
  [
    'Heap',
    'OffHeap',
    'OnHeapExecution',
    'OffHeapExecution',
    'OnHeapStorage',
    'OffHeapStorage',
    'OnHeapUnified',
    'OffHeapUnified',
    'DirectPool',
    'MappedPool',
    'ProcessTreeJVMV',
    'ProcessTreeJVMRSS',
    'ProcessTreePythonV',
    'ProcessTreePythonRSS',
    'ProcessTreeOtherV',
    'ProcessTreeOtherRSS',
  ].map((name) => [`${name}Memory`, 0]),
);

export function* taskEvents(
  { stageId, stageAttempt = 0, taskId, index = 0, attempt = 0, launch, finish, executor = '1', host },
  reason,
  metrics,
) {
  const stage = { 'Stage ID': stageId, 'Stage Attempt ID': stageAttempt };
  const info = {
    'Task ID': taskId,
    Index: index,
    Attempt: attempt,
    'Launch Time': launch,
    'Executor ID': executor,
    Host: host,
    Locality: 'PROCESS_LOCAL',
    Speculative: false,
    'Getting Result Time': 0,
    'Finish Time': 0,
    Failed: false,
    Killed: false,
    Accumulables: [],
  };
  yield event('TaskStart', { ...stage, 'Task Info': info });

  const numbers = Object.entries(metrics ?? {}).filter(([, value]) => typeof value === 'number');
  const updates = [
    ...(metrics ? OPERATOR_METRICS.map((name, index) => [name, `${(finish - launch) * (index + 1)}`]) : []),
    ...numbers.map(([name, value]) => [`internal.metrics.${name.replaceAll(' ', '')}`, value]),
  ];
  const Accumulables = updates.map(([Name, Update], index) => ({
    ID: accumulatorId(stageId, index),
    Name,
    Update,
    Value: Update,
    Internal: true,
    'Count Failed Values': true,
    ...(typeof Update === 'string' && { Metadata: 'sql' }),
  }));
  yield event('TaskEnd', {
    ...stage,
    'Task Type': 'ShuffleMapTask',
    'Task End Reason': reason,
    'Task Info': { ...info, 'Finish Time': finish, Failed: !/Success|Resubmitted/.test(reason.Reason), Accumulables },
    'Task Executor Metrics': EXECUTOR_METRICS,
    'Task Metrics': metrics,
  });
}
