import { literal } from '../../../engine/sql';
import { setting } from './entities';

const ADAPTIVE = 'spark.sql.adaptive';
const KRYO_REGISTRATOR = 'com.nvidia.spark.rapids.GpuKryoRegistrator';

/** Spark's sizes are binary, and in bytes unless they say otherwise. */
const mebibytes = (text: string): string => String.raw`(try_cast(regexp_extract(${text}, '^\s*(-?\d+)', 1) AS DOUBLE)
    * 1024 ** (coalesce(list_position(['k', 'm', 'g', 't', 'p'], regexp_extract(lower(${text}), '[kmgtp]')), 0) - 2))`;

/** A row for each GPU run, with all that the rules ask about. */
const FACTS = String.raw`FROM (SELECT appIndex, sparkVersion FROM hpcnb.application_information WHERE pluginEnabled)
JOIN (
  SELECT appIndex, map_from_entries(list((name, value)) FILTER (scope = 'spark')) AS conf, ${setting('file.encoding')} AS encoding,
    ${mebibytes(`coalesce(${setting('spark.sql.files.maxPartitionBytes')}, '512m')`)} AS partitionMiB,
    try_cast(coalesce(${setting('spark.sql.shuffle.partitions')}, '200') AS INTEGER)::BIGINT AS partitions
  FROM hpcnb.spark_settings GROUP BY appIndex) USING (appIndex)
LEFT JOIN (
  SELECT appIndex, max(input_bytesRead) / 2 ** 20 AS taskMiB
  FROM hpcnb.spark_task_runs SEMI JOIN (FROM hpcnb.spark_job_stages WHERE sqlID IS NOT NULL) USING (appIndex, stageId)
  GROUP BY appIndex) USING (appIndex)
LEFT JOIN (
  SELECT appIndex, true AS spilled, bool_or((appIndex, stageId) IN (SELECT (appIndex, stageId) FROM hpcnb.shuffle_skew_check)) AS skewed
  FROM hpcnb.stage_level_aggregated_task_metrics
  WHERE sr_totalBytesRead_sum + sw_bytesWritten_sum > 0 AND diskBytesSpilled_sum + memoryBytesSpilled_sum > 0
  GROUP BY appIndex) USING (appIndex)
LEFT JOIN (
  SELECT appIndex, avg(jvmGCTime_sum / nullif(executorCPUTime, 0)) AS collecting,
    avg(input_bytesRead_sum) AS meanInput, avg(sr_totalBytesRead_sum) AS meanShuffle
  FROM hpcnb.sql_level_aggregated_task_metrics GROUP BY appIndex) USING (appIndex)
LEFT JOIN (
  SELECT appIndex, count(*) < sum(reads) / 2 AND sum(parquetBytes) FILTER (reads > 1) > 100 * 2 ** 30 AS rereads
  FROM (
    SELECT appIndex, location, count(*) AS reads, sum(data_size) FILTER (format ILIKE '%parquet%') AS parquetBytes
    FROM hpcnb.data_source_information GROUP BY ALL)
  GROUP BY appIndex) USING (appIndex)
LEFT JOIN (
  SELECT appIndex, count(DISTINCT regexp_extract("Rapids4Spark jars", '[^/]*$')) AS jars
  FROM hpcnb.rapids_accelerator_jar_and_cudf_jar WHERE contains("Rapids4Spark jars", 'rapids-4-spark_') GROUP BY appIndex) USING (appIndex)`;

const conf = (name: string): string => `conf['${name}']`;
const VERSION = String.raw`try_cast(regexp_extract_all(regexp_extract(sparkVersion, '^\d+\.\d+\.\d+'), '\d+') AS INTEGER[])`;

/** SQL for the value to recommend, or NULL. */
const PROPERTIES = {
  // Aims at 128 to 256 MiB of input for a task.
  'spark.sql.files.maxPartitionBytes': `try_cast(nullif(floor(CASE WHEN partitionMiB IS NULL THEN NULL
    WHEN coalesce(taskMiB, 0) = 0 THEN least(4096, partitionMiB)
    WHEN taskMiB < 128 THEN least(4096, partitionMiB * 128 / taskMiB)
    WHEN taskMiB > 256 THEN least(4096, partitionMiB * 256 / taskMiB) END),
    ${mebibytes(conf('spark.sql.files.maxPartitionBytes'))}) AS BIGINT) || 'm'`,
  'spark.sql.shuffle.partitions': 'partitions * if(spilled AND NOT skewed, 2, 1)',
  'spark.rapids.filecache.enabled': "CASE WHEN rereads THEN 'true' END",
  'spark.rapids.sql.batchSizeBytes': '2147483647',
  'spark.shuffle.manager': `'com.nvidia.spark.rapids.spark' || nullif(array_to_string(${VERSION}, ''), '') || '.RapidsShuffleManager'`,
  'spark.kryo.registrator': `CASE WHEN contains(${conf('spark.serializer')}, 'KryoSerializer')
    AND contains(${conf('spark.kryo.registrator')}, '${KRYO_REGISTRATOR}') IS NOT TRUE
    THEN concat_ws(',', nullif(${conf('spark.kryo.registrator')}, ''), '${KRYO_REGISTRATOR}') END`,
};

const unset = (name: string): string => `${conf(name)} IS NULL`;
const PARALLELISM_FIRST = `${ADAPTIVE}.coalescePartitions.parallelismFirst`;
const BROADCAST = `${ADAPTIVE}.autoBroadcastJoinThreshold`;

const COMMENTS: [when: string, comment: string][] = [
  ['spilled AND NOT skewed', "Shuffle stages spilled, so 'spark.sql.shuffle.partitions' should be higher."],
  ['skewed', 'A shuffle stage that spilled is skewed. More partitions would not help: spread its keys.'],
  [
    'collecting > 0.3',
    'Garbage collection (GC) took over 30% as long as the CPU worked, in the mean query. Try another collector.',
  ],
  ['rereads', 'Over 100 GiB of Parquet is read repeatedly, which the file cache would serve from local disks.'],
  ['jars IS NULL', 'No RAPIDS plugin jar is on the class path. That is fine if your Spark comes with it.'],
  ['jars > 1', 'Several RAPIDS plugin jars are on the class path. Keep one.'],
  [
    "upper(encoding) NOT IN ('UTF-8', 'UTF8')",
    "'file.encoding' should be UTF-8, the only one that the GPU's text functions take.",
  ],
  [
    'true',
    "The RAPIDS shuffle manager needs the plugin jar in 'spark.driver.extraClassPath' and 'spark.executor.extraClassPath'.",
  ],

  // The profiler sets these only when it is told the cluster's hardware, so here they are remarks.
  [
    `regexp_full_match(${conf('spark.locality.wait')}, '0[a-z]*') IS NOT TRUE`,
    "Consider 'spark.locality.wait' = 0, so that no GPU waits for a local task.",
  ],
  [
    `lower(coalesce(${conf(`${ADAPTIVE}.enabled`)}, (${VERSION} >= [3, 2])::VARCHAR)) <> 'true'`,
    `Consider '${ADAPTIVE}.enabled' = true.`,
  ],
  [`coalesce(${mebibytes(conf(BROADCAST))} > 100, true)`, `Consider setting '${BROADCAST}', to 100m at most.`],
  [
    `${VERSION} >= [3, 2] AND ${unset(`${ADAPTIVE}.coalescePartitions.minPartitionSize`)}`,
    `Consider '${ADAPTIVE}.coalescePartitions.minPartitionSize' = 4m.`,
  ],
  [
    `meanInput < 35000 AND ${unset(`${ADAPTIVE}.advisoryPartitionSizeInBytes`)}`,
    `Consider '${ADAPTIVE}.advisoryPartitionSizeInBytes' = 128m.`,
  ],
  [
    `meanInput > 35000 AND meanShuffle > 50000 AND ${conf(PARALLELISM_FIRST)} IS DISTINCT FROM 'false'`,
    `Consider '${PARALLELISM_FIRST}' = false.`,
  ],
];

const advised = Object.entries(PROPERTIES).map(
  ([name, value]) => `{propertyName: '${name}', recommendedValue: (${value})::VARCHAR}`,
);
const remarks = COMMENTS.map(([when, comment]) => `CASE WHEN ${when} THEN ${literal(comment)} END`);

export const ADVICE_WORK = {
  spark_facts: FACTS,
  spark_advice: `SELECT * EXCLUDE (conf), conf[propertyName] AS currentValue
FROM (SELECT appIndex, conf, unnest([${advised.join(',\n  ')}], recursive := true) FROM hpcnb.spark_facts)
WHERE recommendedValue IS NOT NULL AND recommendedValue IS DISTINCT FROM currentValue`,
};

export const ADVICE_TABLES = {
  recommended_properties: 'FROM hpcnb.spark_advice',
  recommendation_comments: `FROM (SELECT appIndex, unnest([${remarks.join(',\n  ')}]) AS comment FROM hpcnb.spark_facts)
WHERE comment IS NOT NULL
UNION ALL
SELECT appIndex, '''' || propertyName || ''' was not set.' FROM hpcnb.spark_advice WHERE currentValue IS NULL`,
};
