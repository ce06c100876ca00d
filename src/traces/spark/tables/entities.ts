import { TASK_METRICS } from '../log/keys';
import { detail, lastOf } from '../sql';

/* What the events say of each task, stage, job, query and executor. The profiler's tables are made of these. */

const reason = (key: string): string => detail('VARCHAR', key);
const manager = (key: string): string => detail('VARCHAR', 'Block Manager Address', key);

/** How a task ended, in the words of Spark's own pages. */
const END_TEXT = `CASE reason
    WHEN 'ExceptionFailure' THEN coalesce(${reason('Full Stack Trace')}, concat_ws(': ', ${reason('Class Name')}, ${reason('Description')}))
    WHEN 'TaskKilled' THEN concat('TaskKilled (', ${reason('Kill Reason')}, ')')
    WHEN 'ExecutorLostFailure' THEN concat('ExecutorLostFailure (executor ', ${reason('Executor ID')}, ' exited ',
      if(${reason('Exit Caused By App')} = 'false', 'unrelated to the', 'caused by one of the'), ' running tasks)',
      ' Reason: ' || ${reason('Loss Reason')})
    WHEN 'FetchFailed' THEN concat('FetchFailed(',
      coalesce('BlockManagerId(' || ${manager('Executor ID')} || ', ' || ${manager('Host')} || ', ' || ${manager('Port')} || ', None)', 'null'),
      ', shuffleId=', ${reason('Shuffle ID')}, ', mapIndex=' || ${reason('Map Index')}, ', mapId=', ${reason('Map ID')},
      ', reduceId=', ${reason('Reduce ID')}, ', message=', chr(10), ${reason('Message')}, chr(10), ')')
    ELSE reason END`;

const stage = (type: string, key: string): string => detail(type, 'Stage Info', key);
const amount = (kind: string, name: string): string =>
  `coalesce(${detail('DOUBLE', `${kind} Resource Requests`, name, 'Amount')}, 0)`;
const propertyList = (key: string): string => `unnest(${detail('STRUCT(name VARCHAR, value VARCHAR)[]', key)})`;

export const TASK_VIEWS = {
  spark_task_runs: `SELECT appIndex, stageId, stageAttemptId, taskId, taskIndex, attempt, executorId, host,
  launchTime, finishTime, finishTime - launchTime AS duration, speculative,
  NOT (coalesce(failed, false) OR coalesce(killed, false)) AND finishTime <> 0 AS successful,
  CASE WHEN detail IS NULL THEN 'Success' ELSE ${reason('Reason')} END AS reason, detail,
  ${Object.keys(TASK_METRICS).join(', ')}, sr_localBytesRead + sr_remoteBytesRead AS sr_totalBytesRead
FROM hpcnb.spark_parsed WHERE kind = 'TaskEnd'`,

  spark_task_ends: `SELECT * EXCLUDE (detail), ${END_TEXT} AS endText FROM hpcnb.spark_task_runs`,
};

/** Those that the common model needs. */
export const ENTITIES = {
  spark_stage_attempts: `SELECT appIndex, ${stage('INTEGER', 'Stage ID')} AS stageId,
  coalesce(${stage('INTEGER', 'Stage Attempt ID')}, 0) AS stageAttemptId,
  ${stage('VARCHAR', 'Stage Name')} AS name, ${stage('INTEGER', 'Number of Tasks')} AS numTasks,
  ${stage('BIGINT', 'Submission Time')} AS submissionTime, ${stage('BIGINT', 'Completion Time')} AS completionTime,
  completionTime - submissionTime AS duration, ${stage('VARCHAR', 'Failure Reason')} AS failureReason,
  ${stage('INTEGER', 'Resource Profile Id')} AS resourceProfileId
FROM hpcnb.spark_events WHERE kind IN ('StageSubmitted', 'StageCompleted')
QUALIFY row_number() OVER (PARTITION BY appIndex, stageId, stageAttemptId ORDER BY position DESC) = 1`,

  spark_jobs: `SELECT appIndex, ${detail('INTEGER', 'Job ID')} AS jobID,
  coalesce(${lastOf('JobStart', 'INTEGER[]', 'Stage IDs')}, []) AS stageIds,
  ${lastOf('JobStart', 'BIGINT', 'Properties', 'spark.sql.execution.id')} AS sqlID,
  ${lastOf('JobStart', 'BIGINT', 'Submission Time')} AS startTime,
  ${lastOf('JobEnd', 'BIGINT', 'Completion Time')} AS endTime,
  ${lastOf('JobEnd', 'VARCHAR', 'Job Result', 'Result')} AS jobResult,
  ${lastOf('JobEnd', 'VARCHAR', 'Job Result', 'Exception', 'Message')} AS message
FROM hpcnb.spark_events WHERE kind IN ('JobStart', 'JobEnd') GROUP BY ALL`,

  spark_job_stages: `SELECT DISTINCT appIndex, jobID, sqlID, startTime, endTime, unnest(stageIds) AS stageId FROM hpcnb.spark_jobs`,

  spark_resource_profiles: `SELECT DISTINCT ON (appIndex, resourceProfileId)
  appIndex, ${detail('INTEGER', 'Resource Profile Id')} AS resourceProfileId,
  ${amount('Executor', 'memory')} AS executorMemory, ${amount('Executor', 'gpu')} AS numGpusPerExecutor,
  ${amount('Executor', 'offHeap')} AS executorOffHeap, ${amount('Task', 'cpus')} AS taskCpu, ${amount('Task', 'gpu')} AS taskGpu
FROM hpcnb.spark_events WHERE kind = 'ResourceProfileAdded' ORDER BY position DESC`,

  spark_settings: `SELECT appIndex, scope, p.name, arg_max(p.value, position) AS value
FROM (
  SELECT appIndex, position, 'spark' AS scope, ${propertyList('Spark Properties')} AS p
  FROM hpcnb.spark_events WHERE kind = 'EnvironmentUpdate'
  UNION ALL
  SELECT appIndex, position, 'system', ${propertyList('System Properties')}
  FROM hpcnb.spark_events WHERE kind = 'EnvironmentUpdate')
GROUP BY ALL`,
};

export const LATER_ENTITIES = {
  spark_queries: `SELECT appIndex, ${detail('BIGINT', 'executionId')} AS sqlID,
  ${lastOf('SQLExecutionStart', 'BIGINT', 'rootExecutionId')} AS rootSqlID,
  ${lastOf('SQLExecutionStart', 'VARCHAR', 'description')} AS description,
  ${lastOf('SQLExecutionEnd', 'BIGINT', 'time')} - ${lastOf('SQLExecutionStart', 'BIGINT', 'time')} AS duration
FROM hpcnb.spark_events WHERE kind IN ('SQLExecutionStart', 'SQLExecutionEnd')
GROUP BY ALL HAVING bool_or(kind = 'SQLExecutionStart')`,

  spark_executor_lives: `SELECT appIndex,
  coalesce(${detail('VARCHAR', 'Executor ID')}, ${detail('VARCHAR', 'Block Manager ID', 'Executor ID')}) AS executorId,
  coalesce(${lastOf('ExecutorAdded', 'VARCHAR', 'Executor Info', 'Host')},
    ${lastOf('BlockManagerAdded', 'VARCHAR', 'Block Manager ID', 'Host')}) AS host,
  ${lastOf('ExecutorAdded', 'INTEGER', 'Executor Info', 'Total Cores')} AS cores,
  ${lastOf('ExecutorAdded', 'VARCHAR[]', 'Executor Info', 'Resources', 'gpu', 'addresses')} AS gpuAddresses,
  coalesce(${lastOf('ExecutorAdded', 'INTEGER', 'Executor Info', 'Resource Profile Id')}, 0) AS resourceProfileId,
  ${lastOf('ExecutorAdded', 'BIGINT', 'Timestamp')} AS addedTime,
  CASE WHEN arg_max(kind, position) = 'ExecutorRemoved' THEN ${lastOf('ExecutorRemoved', 'BIGINT', 'Timestamp')} END AS removedTime,
  CASE WHEN removedTime IS NOT NULL THEN ${lastOf('ExecutorRemoved', 'VARCHAR', 'Removed Reason')} END AS removedReason,
  ${lastOf('BlockManagerAdded', 'BIGINT', 'Maximum Memory')} AS maxMem,
  ${lastOf('BlockManagerAdded', 'BIGINT', 'Maximum Onheap Memory')} AS maxOnHeapMem,
  ${lastOf('BlockManagerAdded', 'BIGINT', 'Maximum Offheap Memory')} AS maxOffHeapMem
FROM hpcnb.spark_events WHERE kind IN ('ExecutorAdded', 'ExecutorRemoved', 'BlockManagerAdded')
GROUP BY appIndex, executorId HAVING executorId <> 'driver' OR bool_or(kind = 'ExecutorAdded')`,
};

/** An aggregate over `hpcnb.spark_settings`: the value of one property. */
export const setting = (name: string): string => `any_value(value) FILTER (name = '${name}')`;
