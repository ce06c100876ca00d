import { selectList } from '../../../engine/sql';
import { TASK_METRICS } from '../log/keys';
import { oneLine, quotient, scaledQuotient } from '../sql';

const LARGEST = ['peakExecutionMemory', 'resultSize'];
const MEBIBYTE = String(2 ** 20);

/** Each aggregate: its name, its SQL over the tasks of a stage attempt, and the function that merges those. */
const MEASURES: [name: string, ofTasks: string, merge: string][] = [
  ['numTasks', 'count(*)', 'sum'],
  ...['sum', 'max', 'min'].map((fn): [string, string, string] => [`duration_${fn}`, `${fn}(duration)`, fn]),
  ...Object.keys(TASK_METRICS).map((metric): [string, string, string] => {
    if (LARGEST.includes(metric)) return [`${metric}_max`, `max(${metric})`, 'max'];
    const inNanoseconds = metric.endsWith('NS');
    return [`${metric.replace(/NS$/, '')}_sum`, `sum(${metric})${inNanoseconds ? ' // 1_000_000' : ''}`, 'sum'];
  }),
];

/** As the profiler has it, a metric that no task reported adds up to 0. */
const MERGED = selectList([
  ...MEASURES.map(([name, , merge]) => `coalesce(${merge}(m.${name}), 0) AS ${name}`),
  'coalesce(sum(m.sr_localBytesRead_sum), 0) + coalesce(sum(m.sr_remoteBytesRead_sum), 0) AS sr_totalBytesRead_sum',
  `${quotient('sum(m.duration_sum)', 'sum(m.numTasks)', 1)} AS duration_avg`,
]);

export const ATTEMPT_METRICS = `SELECT appIndex, stageId, stageAttemptId,
  ${selectList(MEASURES.map(([name, ofTasks]) => `(${ofTasks})::BIGINT AS ${name}`))}
FROM (SELECT *, finishTime - launchTime AS duration FROM hpcnb.spark_parsed WHERE kind = 'TaskEnd')
GROUP BY appIndex, stageId, stageAttemptId`;

export const AGGREGATE_TABLES = {
  // A stage whose own events were dropped keeps its tasks.
  stage_level_aggregated_task_metrics: `SELECT appIndex, stageId, sum(s.duration) AS Duration, ${MERGED}
FROM hpcnb.spark_stage_attempts s FULL JOIN hpcnb.spark_attempt_metrics m USING (appIndex, stageId, stageAttemptId)
GROUP BY appIndex, stageId`,

  job_level_aggregated_task_metrics: `SELECT appIndex, jobID AS jobId, any_value(endTime - startTime) AS Duration, ${MERGED}
FROM hpcnb.spark_job_stages JOIN hpcnb.stage_level_aggregated_task_metrics m USING (appIndex, stageId)
GROUP BY appIndex, jobID HAVING sum(m.numTasks) > 0`,

  sql_level_aggregated_task_metrics: `SELECT *, executorCPUTime_sum AS executorCPUTime, executorRunTime_sum AS executorRunTime,
  least(100, ${quotient('100 * executorCPUTime_sum', 'executorRunTime_sum', 2)}) AS executorCPURatio
FROM (
  SELECT appIndex, sqlID, ${MERGED}
  FROM (SELECT DISTINCT appIndex, sqlID, stageId FROM hpcnb.spark_job_stages)
  JOIN hpcnb.stage_level_aggregated_task_metrics m USING (appIndex, stageId)
  GROUP BY appIndex, sqlID)
JOIN (SELECT * REPLACE (${oneLine('description')} AS description) FROM hpcnb.spark_queries) USING (appIndex, sqlID)
JOIN (SELECT appIndex, appId FROM hpcnb.spark_apps) USING (appIndex)`,

  io_metrics: 'FROM hpcnb.sql_level_aggregated_task_metrics',

  shuffle_skew_check: `SELECT appIndex, stageId, stageAttemptId, taskId, attempt,
  ${quotient('duration', '1000', 2)} AS taskDurationSec, ${quotient('meanDuration', '100_000', 1)} AS avgDurationSec,
  ${quotient('sr_totalBytesRead', MEBIBYTE, 2)} AS taskShuffleReadMB,
  ${quotient('meanRead', `100 * ${MEBIBYTE}`, 2)} AS avgShuffleReadMB,
  ${quotient('peakExecutionMemory', MEBIBYTE, 2)} AS taskPeakMemoryMB, successful, ${oneLine('left(endText, 100)')} AS reason
FROM hpcnb.spark_task_ends
JOIN (
  -- In hundredths.
  SELECT appIndex, stageId, stageAttemptId, ${scaledQuotient('duration_sum', 'numTasks', 2)} AS meanDuration,
    ${scaledQuotient('sr_localBytesRead_sum + sr_remoteBytesRead_sum', 'numTasks', 2)} AS meanRead
  FROM hpcnb.spark_attempt_metrics) USING (appIndex, stageId, stageAttemptId)
WHERE sr_totalBytesRead > 100 * ${MEBIBYTE} AND 100 * sr_totalBytesRead::HUGEINT > 3 * meanRead`,
};
