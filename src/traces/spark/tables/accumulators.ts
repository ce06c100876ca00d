import { detail } from '../sql';

/** An update is a whole number, or a GPU timer's H:MM:SS.fff. Anything else counts as 0. */
const UPDATE = String.raw`CASE WHEN NOT regexp_matches(a."Update", '[^\d-]') THEN coalesce(try_cast(a."Update" AS BIGINT), 0)
    WHEN regexp_full_match(a."Update", '\d{1,9}:\d\d:\d\d\.\d+') THEN epoch_ms(try_cast(a."Update" AS INTERVAL))
    WHEN a."Update" IS NOT NULL THEN 0 END`;

const SPARK_2_NAMES = {
  'number of files': 'number of files read',
  'bytes of written output': 'written output',
  'aggregate time': 'time in aggregation build',
  'metadata time (ms)': 'metadata time',
  'time to build (ms)': 'time to build',
  'time to broadcast (ms)': 'time to broadcast',
  'avg hash probe (min, med, max)': 'avg hash probe bucket list iters',
};

/** A metric's name as Spark 3 has it. */
function modern(name: string): string {
  const short = `split_part(${name}, ' total (min, med, max', 1)`;
  const renames = Object.entries(SPARK_2_NAMES).map(([old, now]) => `'${old}': '${now}'`);
  return `coalesce(MAP {${renames.join(', ')}}[${short}], ${short})`;
}

/** Of a list `updates`. `median` would give a double; of an even count, this is the whole half of the middle values' sum. */
const statistics = (keys: string, lists: string): string => `SELECT ${keys}, sorted[1] AS "min",
  (sorted[(len(sorted) + 1) // 2]::HUGEINT + sorted[len(sorted) // 2 + 1]) // 2 AS median, sorted[-1] AS "max", list_sum(sorted) AS total
FROM (SELECT ${keys}, list_sort(updates) AS sorted FROM (${lists}) WHERE len(updates) > 0)`;

const updates = (
  join: string,
): string => `SELECT appIndex, stageId, taskId, a.ID AS accumulatorId, a.Name AS name, ${UPDATE} AS value
  FROM (
    SELECT appIndex, stageId, taskId, unnest(accumulables) AS a
    FROM hpcnb.spark_parsed ${join} JOIN repeated USING (appIndex, taskId) WHERE kind = 'TaskEnd')`;

/** What each task of a stage added to each accumulator. Only the few tasks that ended twice need adding up. */
export const STAGE_UPDATES = `WITH repeated AS (
  SELECT appIndex, taskId FROM hpcnb.spark_parsed WHERE kind = 'TaskEnd' GROUP BY ALL HAVING count(*) > 1)
SELECT appIndex, stageId, accumulatorId, any_value(name) AS name, list(value) FILTER (value IS NOT NULL) AS updates
FROM (
  ${updates('ANTI')}
  UNION ALL
  SELECT appIndex, stageId, taskId, accumulatorId, any_value(name), try_cast(sum(value) AS BIGINT) FROM (${updates('SEMI')}) GROUP BY ALL)
GROUP BY ALL`;

export const ACCUMULATOR_WORK = {
  spark_accumulator_stages: `SELECT appIndex, accumulatorId, stageId FROM hpcnb.spark_stage_updates
UNION
SELECT appIndex, unnest(${detail('STRUCT(ID BIGINT)[]', 'Stage Info', 'Accumulables')}).ID, ${detail('INTEGER', 'Stage Info', 'Stage ID')}
FROM hpcnb.spark_events WHERE kind = 'StageCompleted'`,

  spark_node_metrics: `SELECT * EXCLUDE (metrics), unnest(metrics, recursive := true) FROM hpcnb.spark_nodes`,

  spark_node_stages: `SELECT DISTINCT appIndex, sqlID, nodeID, nodeName, listed, stageId
FROM hpcnb.spark_node_metrics JOIN hpcnb.spark_accumulator_stages USING (appIndex, accumulatorId)`,

  spark_driver_statistics: `SELECT appIndex, sqlID, pair[1] AS accumulatorId, if(count(*) > 1, min(pair[2]), 0) AS "min",
  if(count(*) > 1, -quantile_disc(-pair[2]::HUGEINT, 0.5), 0) AS median, if(count(*) > 1, max(pair[2]), 0) AS "max", sum(pair[2]) AS total
FROM (
  SELECT appIndex, ${detail('BIGINT', 'executionId')} AS sqlID, unnest(${detail('BIGINT[][]', 'accumUpdates')}) AS pair
  FROM hpcnb.spark_events WHERE kind = 'DriverAccumUpdates')
GROUP BY appIndex, sqlID, accumulatorId`,
};

const APPLICATION_UPDATES = `SELECT appIndex, accumulatorId, flatten(list(updates)) AS updates
  FROM hpcnb.spark_stage_updates SEMI JOIN hpcnb.spark_node_metrics USING (appIndex, accumulatorId) GROUP BY ALL`;

const larger = (column: string): string =>
  `coalesce(greatest(tasks."${column}", driver."${column}"), 0) AS "${column}"`;

export const ACCUMULATOR_TABLES = {
  stage_level_all_metrics: `SELECT * REPLACE (coalesce(${modern('name')}, 'N/A') AS name)
FROM (${statistics('appIndex, stageId, accumulatorId, name', 'FROM hpcnb.spark_stage_updates')})`,

  sql_plan_metrics_for_application: `SELECT appIndex, sqlID, nodeID, nodeName, accumulatorId, ${modern('name')} AS name,
  ${['min', 'median', 'max', 'total'].map(larger).join(',\n  ')}, metricType, coalesce(stageIds, '') AS stageIds
FROM hpcnb.spark_node_metrics
LEFT JOIN (${statistics('appIndex, accumulatorId', APPLICATION_UPDATES)}) tasks USING (appIndex, accumulatorId)
LEFT JOIN hpcnb.spark_driver_statistics driver USING (appIndex, sqlID, accumulatorId)
LEFT JOIN (
  SELECT appIndex, sqlID, nodeID, string_agg(stageId, ',' ORDER BY stageId) AS stageIds
  FROM hpcnb.spark_node_stages GROUP BY ALL) USING (appIndex, sqlID, nodeID)
WHERE driver.total IS NOT NULL
  OR (appIndex, accumulatorId) IN (SELECT (appIndex, accumulatorId) FROM hpcnb.spark_accumulator_stages)`,

  sql_to_stage_information: `SELECT appIndex, sqlID, jobID, stageId, stageAttemptId, duration AS "Stage Duration",
  coalesce(nodes, '') AS "SQL Nodes(IDs)"
FROM hpcnb.spark_job_stages JOIN hpcnb.spark_stage_attempts USING (appIndex, stageId)
LEFT JOIN (
  SELECT appIndex, sqlID, stageId, string_agg(nodeName || '(' || nodeID || ')', ',' ORDER BY listed) AS nodes
  FROM hpcnb.spark_node_stages GROUP BY ALL) USING (appIndex, sqlID, stageId)
WHERE sqlID IS NOT NULL`,
};
