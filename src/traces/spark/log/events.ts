import { fileList, identifier, literal, selectList, textList } from '../../../engine/sql';
import { maskedJson, maskedProperty } from '../secrets';
import type { Depth } from './needs';

/** The profiler's name for each metric of a task, and its place in `Task Metrics`. */
export const TASK_METRICS: Record<string, [key: string] | [group: string, key: string]> = {
  diskBytesSpilled: ['Disk Bytes Spilled'],
  executorCPUTimeNS: ['Executor CPU Time'],
  executorDeserializeCPUTimeNS: ['Executor Deserialize CPU Time'],
  executorDeserializeTime: ['Executor Deserialize Time'],
  executorRunTime: ['Executor Run Time'],
  input_bytesRead: ['Input Metrics', 'Bytes Read'],
  input_recordsRead: ['Input Metrics', 'Records Read'],
  jvmGCTime: ['JVM GC Time'],
  memoryBytesSpilled: ['Memory Bytes Spilled'],
  output_bytesWritten: ['Output Metrics', 'Bytes Written'],
  output_recordsWritten: ['Output Metrics', 'Records Written'],
  peakExecutionMemory: ['Peak Execution Memory'],
  resultSerializationTime: ['Result Serialization Time'],
  resultSize: ['Result Size'],
  sr_fetchWaitTime: ['Shuffle Read Metrics', 'Fetch Wait Time'],
  sr_localBlocksFetched: ['Shuffle Read Metrics', 'Local Blocks Fetched'],
  sr_localBytesRead: ['Shuffle Read Metrics', 'Local Bytes Read'],
  sr_remoteBlocksFetched: ['Shuffle Read Metrics', 'Remote Blocks Fetched'],
  sr_remoteBytesRead: ['Shuffle Read Metrics', 'Remote Bytes Read'],
  sr_remoteBytesReadToDisk: ['Shuffle Read Metrics', 'Remote Bytes Read To Disk'],
  sw_bytesWritten: ['Shuffle Write Metrics', 'Shuffle Bytes Written'],
  sw_recordsWritten: ['Shuffle Write Metrics', 'Shuffle Records Written'],
  sw_writeTimeNS: ['Shuffle Write Metrics', 'Shuffle Write Time'],
};

const TASK_INFO = {
  taskId: ['Task ID', 'BIGINT'],
  taskIndex: ['Index', 'INTEGER'],
  attempt: ['Attempt', 'INTEGER'],
  launchTime: ['Launch Time', 'BIGINT'],
  finishTime: ['Finish Time', 'BIGINT'],
  executorId: ['Executor ID', 'VARCHAR'],
  host: ['Host', 'VARCHAR'],
  speculative: ['Speculative', 'BOOLEAN'],
  failed: ['Failed', 'BOOLEAN'],
  killed: ['Killed', 'BOOLEAN'],
} as const;

const ACCUMULABLES = 'Accumulables STRUCT(ID BIGINT, Name VARCHAR, "Update" VARCHAR)[]';

const SUCCESS = `'{"Reason":"Success"}'`;

const SQL_EVENT = 'org.apache.spark.sql.execution.ui.SparkListener';
const DATABRICKS_START = 'DBCEventLoggingListenerMetadata';

const SYSTEM_PROPERTIES = ['file.encoding', 'java.version', 'os.arch', 'os.name', 'os.version', 'user.timezone'];

/** The keys that are kept of the events other than a task's end. Nothing else of a log reaches a table. */
const KEPT: Record<string, string[]> = {
  LogStart: ['Spark Version'],
  ApplicationStart: ['App Name', 'App ID', 'App Attempt ID', 'User', 'Timestamp'],
  ApplicationEnd: ['Timestamp'],
  EnvironmentUpdate: ['Spark Properties', 'System Properties', 'Classpath Entries'],
  ResourceProfileAdded: ['Resource Profile Id', 'Executor Resource Requests', 'Task Resource Requests'],
  ExecutorAdded: ['Timestamp', 'Executor ID', 'Executor Info'],
  ExecutorRemoved: ['Timestamp', 'Executor ID', 'Removed Reason'],
  BlockManagerAdded: ['Block Manager ID', 'Maximum Memory', 'Maximum Onheap Memory', 'Maximum Offheap Memory'],
  BlockManagerRemoved: ['Block Manager ID', 'Timestamp'],
  JobStart: ['Job ID', 'Submission Time', 'Stage IDs', 'Properties'],
  JobEnd: ['Job ID', 'Completion Time', 'Job Result'],
  StageSubmitted: ['Stage Info'],
  StageCompleted: ['Stage Info'],
  SQLExecutionStart: ['executionId', 'rootExecutionId', 'description', 'time'],
  SQLExecutionEnd: ['executionId', 'time'],
  SQLAdaptiveExecutionUpdate: ['executionId'],
  DriverAccumUpdates: ['executionId', 'accumUpdates'],
};

/** All that the aggregates and the status of a log read of those. */
const KEPT_FOR_SUMS = [
  ...['App ID', 'App Attempt ID', 'Timestamp', 'Spark Properties', 'executionId', 'description', 'time'],
  ...['Job ID', 'Submission Time', 'Completion Time', 'Stage IDs', 'Properties', 'Stage Info'],
];

/** Objects of which only a part is wanted. */
const NARROWED: Record<string, Record<string, unknown>> = {
  Properties: { 'spark.sql.execution.id': 'BIGINT' },
  'Executor Info': { Host: 'VARCHAR', 'Total Cores': 'INTEGER', 'Resource Profile Id': 'INTEGER', Resources: 'JSON' },
  'Job Result': { Result: 'VARCHAR', Exception: { Message: 'VARCHAR' } },
};

const STAGE_INFO = `STRUCT("Stage ID" INTEGER, "Stage Attempt ID" INTEGER, "Stage Name" VARCHAR, "Number of Tasks" INTEGER,
  "Submission Time" BIGINT, "Completion Time" BIGINT, "Failure Reason" VARCHAR, "Resource Profile Id" INTEGER,
  Accumulables STRUCT(ID BIGINT)[])`;

function keptValue(key: string): string {
  const column = identifier(key);
  const entries = `map_entries(json_transform(${column}, '"MAP(VARCHAR, VARCHAR)"'))`;
  const properties = (list: string): string =>
    `list_transform(${list}, lambda p: {name: p.key, value: ${maskedProperty('p.key', 'p.value')}})`;
  if (key === 'Spark Properties') return properties(entries);
  if (key === 'System Properties')
    return `[{name: p.key, value: p.value} FOR p IN ${entries} IF p.key IN ${textList(SYSTEM_PROPERTIES)}]`;
  if (key === 'Classpath Entries') return `json_keys(${column})`;
  return NARROWED[key] ? `json_transform(${column}, ${literal(JSON.stringify(NARROWED[key]))})` : column;
}

function metricsType(): string {
  const places = Object.values(TASK_METRICS);
  const numbers = (keys: string[]): string[] => keys.map((key) => `${identifier(key)} BIGINT`);
  const groups = [...new Set(places.flatMap(([group, key]) => (key ? [group] : [])))].map((group) => {
    const keys = places.flatMap(([each, key]) => (each === group && key ? [key] : []));
    return `${identifier(group)} STRUCT(${numbers(keys).join(', ')})`;
  });
  return `STRUCT(${[...numbers(places.flatMap(([first, key]) => (key ? [] : [first]))), ...groups].join(', ')})`;
}

/** A file that DuckDB can read as it is. */
export interface Readable {
  file: string;
  compression: 'zstd' | 'uncompressed';
}

export function readOptions({ file, compression }: Readable, longestLine: number): string {
  return `${fileList([file])}, format = 'newline_delimited', compression = '${compression}', ignore_errors = true,
    hive_partitioning = false, maximum_object_size = ${longestLine}`;
}

/**
 * The one pass over a log: a row for each event that some table uses, in the log's order, with secrets masked.
 * Tasks, which are nearly all of a log, get typed columns; other events keep a little JSON in `detail`.
 * A line that is no event gives a row of the kind `Broken`.
 */
export function eventsQuery(options: string, depth: Depth): string {
  const [whole, withAccumulators] = [depth !== 'sums', depth === 'accumulators'];
  const kept = Object.entries(KEPT).map(
    ([kind, keys]) => [kind, keys.filter((key) => whole || KEPT_FOR_SUMS.includes(key))] as const,
  );
  const taskInfo = Object.entries(TASK_INFO).filter(([name]) => whole || name.endsWith('Time'));
  const info = taskInfo.map(([, [key, type]]) => `${identifier(key)} ${type}`);
  const columns = {
    ...Object.fromEntries(kept.flatMap(([, keys]) => keys.map((key) => [key, 'JSON']))),
    Event: 'VARCHAR',
    'Stage ID': 'INTEGER',
    'Stage Attempt ID': 'INTEGER',
    'Task End Reason': 'JSON',
    'Task Info': `STRUCT(${[...info, ...(withAccumulators ? [ACCUMULABLES] : [])].join(', ')})`,
    'Task Metrics': metricsType(),
    'Stage Info': STAGE_INFO,
    sparkPlanInfo: 'JSON',
  };
  const eventOf = (kind: string): string => literal((/^(SQL|Driver)/.test(kind) ? SQL_EVENT : 'SparkListener') + kind);
  const details = kept.map(
    ([kind, keys]) => `WHEN '${kind}' THEN json_object(${keys.map((key) => `'${key}', ${keptValue(key)}`).join(', ')})`,
  );
  const reason = whole ? '"Task End Reason"' : `${SUCCESS}::JSON`;
  const select = [
    'kind',
    '"Stage ID" AS stageId',
    'coalesce("Stage Attempt ID", 0) AS stageAttemptId',
    ...taskInfo.map(([name, [key]]) => `"Task Info".${identifier(key)} AS ${name}`),
    ...Object.entries(TASK_METRICS).map(
      ([name, path]) => `"Task Metrics".${path.map(identifier).join('.')} AS ${name}`,
    ),
    ...(withAccumulators ? ['"Task Info".Accumulables AS accumulables'] : []),
    `CASE WHEN kind = 'TaskEnd' AND ${reason}::VARCHAR = ${SUCCESS} THEN NULL
    ELSE ${maskedJson(`CASE kind WHEN 'TaskEnd' THEN ${reason}\n    ${details.join('\n    ')} END`)} END AS detail`,
    ...(whole ? [`${maskedJson('sparkPlanInfo')} AS plan`] : []),
  ];
  return `SELECT ${selectList(select)}
FROM (
  SELECT *, CASE Event WHEN 'SparkListenerTaskEnd' THEN 'TaskEnd' WHEN 'SparkListenerTaskStart' THEN NULL
    ${Object.keys(KEPT)
      .map((kind) => `WHEN ${eventOf(kind)} THEN '${kind}'`)
      .join('\n    ')}
    WHEN '${DATABRICKS_START}' THEN 'LogStart'
    ELSE CASE WHEN Event IS NULL THEN 'Broken' END END AS kind
  FROM read_json(${options},
    columns = {${Object.entries(columns)
      .map(([key, type]) => `${identifier(key)}: ${literal(type)}`)
      .join(', ')}}))
WHERE kind IS NOT NULL`;
}
