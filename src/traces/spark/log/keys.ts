/* The keys of Spark's events that are read. */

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

export const TASK_INFO = {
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

export const ACCUMULABLES = 'Accumulables STRUCT(ID BIGINT, Name VARCHAR, "Update" VARCHAR)[]';

const SQL_EVENT = 'org.apache.spark.sql.execution.ui.SparkListener';

/** What a log calls a kind of event. */
export const eventName = (kind: string): string => (/^(SQL|Driver)/.test(kind) ? SQL_EVENT : 'SparkListener') + kind;

export const SYSTEM_PROPERTIES = ['file.encoding', 'java.version', 'os.arch', 'os.name', 'os.version', 'user.timezone'];

/** The keys that are kept of the events other than a task's end. Nothing else of a log reaches a table. */
export const KEPT: Record<string, string[]> = {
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
export const KEPT_FOR_SUMS = [
  ...['App ID', 'App Attempt ID', 'Timestamp', 'Spark Properties', 'executionId', 'description', 'time'],
  ...['Job ID', 'Submission Time', 'Completion Time', 'Stage IDs', 'Properties', 'Stage Info'],
];

/** Objects of which only a part is wanted. */
export const NARROWED: Record<string, Record<string, unknown>> = {
  Properties: { 'spark.sql.execution.id': 'BIGINT' },
  'Executor Info': { Host: 'VARCHAR', 'Total Cores': 'INTEGER', 'Resource Profile Id': 'INTEGER', Resources: 'JSON' },
  'Job Result': { Result: 'VARCHAR', Exception: { Message: 'VARCHAR' } },
};

export const STAGE_INFO = `STRUCT("Stage ID" INTEGER, "Stage Attempt ID" INTEGER, "Stage Name" VARCHAR, "Number of Tasks" INTEGER,
  "Submission Time" BIGINT, "Completion Time" BIGINT, "Failure Reason" VARCHAR, "Resource Profile Id" INTEGER,
  Accumulables STRUCT(ID BIGINT)[])`;
