import { detail, lastOf, oneLine, quotient } from '../sql';
import { setting } from './entities';

const DURATION_TEXT = `CASE WHEN duration < 100 THEN duration || ' ms'
    WHEN duration < 1000 THEN ${quotient('duration', '1000', 1)} || ' s'
    WHEN duration < 60000 THEN ${quotient('duration', '1000', 0)}::BIGINT || ' s'
    WHEN duration < 600000 THEN ${quotient('duration', '60000', 1)} || ' min'
    WHEN duration < 3600000 THEN ${quotient('duration', '60000', 0)}::BIGINT || ' min'
    WHEN duration IS NOT NULL THEN ${quotient('duration', '3600000', 1)} || ' h' END`;

const IS_PLUGIN_JAR = "regexp_matches(jar, '(rapids-4-spark|cudf).*jar$')";

/** The tables of applications, executors and failures. */
export const APPLICATION_TABLES = {
  application_information: `SELECT appIndex, appName, appId, sparkUser, startTime, endTime, endTime - startTime AS duration,
  ${DURATION_TEXT} AS durationStr,
  coalesce(databricksVersion, sparkVersion) AS sparkVersion, coalesce(pluginEnabled, false) AS pluginEnabled
FROM hpcnb.spark_apps
LEFT JOIN (
  SELECT appIndex, ${setting('spark.databricks.clusterUsageTags.sparkVersion')} AS databricksVersion,
    contains(${setting('spark.plugins')}, 'com.nvidia.spark.SQLPlugin')
      AND lower(trim(coalesce(${setting('spark.rapids.sql.enabled')}, 'true'))) = 'true' AS pluginEnabled
  FROM hpcnb.spark_settings GROUP BY appIndex) USING (appIndex)`,

  application_log_path_mapping: 'FROM hpcnb.spark_apps JOIN hpcnb.spark_paths USING (appIndex)',

  job_information: `SELECT appIndex, jobID, replace(stageIds::VARCHAR, ' ', '') AS stageIds, sqlID,
  coalesce(startTime, endTime) AS startTime, endTime
FROM hpcnb.spark_jobs`,

  executor_information: `FROM (
  SELECT appIndex, resourceProfileId, count(*) AS numExecutors, max(cores) AS executorCores,
    max(maxMem) AS maxMem, max(maxOnHeapMem) AS maxOnHeapMem, max(maxOffHeapMem) AS maxOffHeapMem
  FROM hpcnb.spark_executor_lives GROUP BY ALL)
LEFT JOIN hpcnb.spark_resource_profiles USING (appIndex, resourceProfileId)`,

  rapids_accelerator_jar_and_cudf_jar: `SELECT DISTINCT appIndex, jar AS "Rapids4Spark jars"
FROM (
  SELECT appIndex, 1 AS choice, unnest(${detail('VARCHAR[]', 'Classpath Entries')}) AS jar
  FROM hpcnb.spark_events WHERE kind = 'EnvironmentUpdate'
  UNION ALL
  SELECT appIndex, 2, unnest(string_split(value, ',')) FROM hpcnb.spark_settings
  WHERE name IN ('spark.driver.extraClassPath', 'spark.executor.extraClassPath', 'spark.yarn.dist.jars', 'spark.repl.local.jars'))
WHERE ${IS_PLUGIN_JAR} AND appIndex IN (SELECT appIndex FROM hpcnb.application_information WHERE pluginEnabled)
QUALIFY choice = min(choice) OVER (PARTITION BY appIndex)`,

  failed_tasks: `SELECT *, ${oneLine('endText')} AS failureReason FROM hpcnb.spark_task_ends WHERE NOT successful`,

  failed_stages: `SELECT appIndex, stageId, stageAttemptId AS attemptId, name, numTasks, ${oneLine('failureReason')} AS failureReason
FROM hpcnb.spark_stage_attempts s WHERE s.failureReason IS NOT NULL`,

  failed_jobs: `SELECT *, ${oneLine("'java.lang.Exception: ' || message")} AS failureReason
FROM hpcnb.spark_jobs WHERE jobResult <> 'JobSucceeded'`,

  removed_executors: `SELECT appIndex, executorId, removedTime AS "time", ${oneLine('removedReason')} AS reason
FROM hpcnb.spark_executor_lives WHERE removedTime IS NOT NULL`,

  removed_blockmanagers: `SELECT appIndex, ${detail('VARCHAR', 'Block Manager ID', 'Executor ID')} AS executorId,
  ${detail('BIGINT', 'Timestamp')} AS "time"
FROM hpcnb.spark_events WHERE kind = 'BlockManagerRemoved'`,
};

export const APPS = `SELECT appIndex, ${lastOf('ApplicationStart', 'VARCHAR', 'App Name')} AS appName,
  ${lastOf('ApplicationStart', 'VARCHAR', 'App ID')} AS appId, ${lastOf('ApplicationStart', 'VARCHAR', 'User')} AS sparkUser,
  ${lastOf('ApplicationStart', 'BIGINT', 'Timestamp')} AS startTime,
  coalesce(${lastOf('ApplicationEnd', 'BIGINT', 'Timestamp')},
    max(coalesce(${detail('BIGINT', 'Completion Time')}, ${detail('BIGINT', 'time')}))) AS endTime,
  bool_or(kind = 'ApplicationEnd') AS ended, ${lastOf('LogStart', 'VARCHAR', 'Spark Version')} AS sparkVersion
FROM hpcnb.spark_events WHERE kind IN ('LogStart', 'ApplicationStart', 'ApplicationEnd', 'JobEnd', 'SQLExecutionEnd')
GROUP BY appIndex`;

/** Each table of properties, with a row for each application and name. */
export const PROPERTY_TABLES = {
  spark_properties: "scope = 'spark' AND NOT contains(name, 'spark.rapids')",
  spark_rapids_parameters_set_explicitly: String.raw`scope = 'spark'
    AND regexp_matches(name, '^spark\.(rapids|executorEnv\.UCX|shuffle\.manager|shuffle\.service\.enabled$)')`,
  system_properties: "scope = 'system'",
};
