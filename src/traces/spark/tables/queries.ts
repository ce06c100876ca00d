import { textList } from '../../../engine/sql';
import { CUT_OFF } from '../plans/plan';
import { oneLine } from '../sql';

const DATASET_NODES = textList([
  'ExistingRDD',
  'SerializeFromObject',
  'DeserializeToObject',
  'MapPartitions',
  'MapElements',
  'AppendColumns',
  'AppendColumnsWithObject',
  'MapGroups',
  'FlatMapGroupsInR',
  'FlatMapGroupsInRWithArrow',
  'CoGroup',
]);

const ZONED_FUNCTIONS = ['current_timestamp', 'to_timestamp', 'hour', 'minute', 'second'];
const PROBLEMS = [
  "CASE WHEN bool_or(contains(description, 'UDF')) THEN 'UDF' END",
  ...ZONED_FUNCTIONS.map(
    (name) => String.raw`CASE WHEN bool_or(regexp_matches(description, '\b${name}\(')) THEN 'TIMEZONE ${name}()' END`,
  ),
];

const total = (metric: string): string => `max(total) FILTER (name = '${metric}')`;

/** The tables that come from the queries' plans. */
export const QUERY_TABLES = {
  wholestagecodegen_mapping: `SELECT appIndex, sqlID, parent.nodeID, parent.nodeName AS "SQL Node",
  child.nodeName AS "Child Node", child.nodeID AS "Child NodeID"
FROM hpcnb.spark_nodes parent JOIN hpcnb.spark_nodes child USING (appIndex, sqlID) WHERE child.groupID = parent.nodeID`,

  unsupported_sql_plan: String.raw`SELECT appIndex, sqlID, nodeID, nodeName, ${oneLine('left(description, 100)')} AS nodeDescription,
  if(nodeName = '${CUT_OFF}', 'The rest of the plan was not read', 'Contains Dataset or RDD') AS reason
FROM hpcnb.spark_nodes
WHERE starts_with(nodeName, 'Scan ExistingRDD') OR nodeName IN ${DATASET_NODES} OR nodeName = '${CUT_OFF}'
  OR regexp_full_match(description, '.*(\$Lambda\$.*|\.apply)')`,

  data_source_information: `SELECT appIndex, sqlID, nodeID, format, location, pushedFilters, "schema",
  coalesce(COLUMNS('_time$|_size$'), 0)
FROM hpcnb.spark_reads
LEFT JOIN (
  SELECT appIndex, sqlID, nodeID, ${total('buffer time')} AS buffer_time, ${total('scan time')} AS scan_time,
    ${total('size of files read')} AS data_size, ${total('GPU decode time')} AS decode_time
  FROM hpcnb.sql_plan_metrics_for_application GROUP BY ALL) USING (appIndex, sqlID, nodeID)`,

  sql_duration_and_executor_cpu_time_percent: `SELECT appIndex, app.appId AS "App ID", rootSqlID, sqlID, query.duration AS "SQL Duration",
  unsupported IS NOT NULL AS "Contains Dataset or RDD Op",
  coalesce(app.endTime - app.startTime, 0) AS "App Duration",
  nullif(concat_ws(':', CASE WHEN unsupported IS NULL THEN nullif(problems, '') END, nesting), '') AS "Potential Problems",
  executorCPURatio AS "Executor CPU Time Percent"
FROM hpcnb.spark_queries query JOIN hpcnb.spark_apps app USING (appIndex)
LEFT JOIN (SELECT DISTINCT appIndex, sqlID, true AS unsupported FROM hpcnb.unsupported_sql_plan WHERE nodeName <> '${CUT_OFF}') USING (appIndex, sqlID)
LEFT JOIN (SELECT appIndex, sqlID, executorCPURatio FROM hpcnb.sql_level_aggregated_task_metrics) USING (appIndex, sqlID)
LEFT JOIN (
  SELECT appIndex, sqlID, concat_ws(':', ${PROBLEMS.join(',\n    ')}) AS problems
  FROM hpcnb.spark_nodes GROUP BY ALL) USING (appIndex, sqlID)
LEFT JOIN (
  SELECT DISTINCT appIndex, sqlID, 'NESTED COMPLEX TYPE' AS nesting
  FROM hpcnb.spark_reads WHERE regexp_matches("schema", '(array|map|struct)<[^>]*(array|map|struct)<')) USING (appIndex, sqlID)`,

  sql_ids_cleaned_for_alignment: `FROM hpcnb.spark_queries
ANTI JOIN (FROM hpcnb.spark_plans WHERE bookkeeping) USING (appIndex, sqlID)`,
};

/** The nth query with a shape, in each application, matches the nth with that shape in the others. */
const MATCHED_QUERIES = `SELECT appIndex, sqlID, shape, row_number() OVER (PARTITION BY appIndex, shape ORDER BY sqlID) AS nth
FROM hpcnb.spark_plans`;

/** Rows of `appIndex`, `id`, and a `match` that is equal for ids that belong together. */
export const MATCHES = {
  matching_sql_ids_across_applications: `SELECT appIndex, sqlID AS id, (shape, nth) AS "match" FROM (${MATCHED_QUERIES})`,

  // An exchange belongs to two stages. Its metrics of writing are those of the stage below it.
  matching_stage_ids_across_applications: `SELECT appIndex, stageId AS id,
  (shape, nth, fragment, row_number() OVER (PARTITION BY appIndex, sqlID, fragment ORDER BY stageId)) AS "match"
FROM (
  SELECT DISTINCT ON (appIndex, stageId) appIndex, sqlID, stageId, fragment
  FROM hpcnb.spark_node_metrics JOIN hpcnb.spark_accumulator_stages USING (appIndex, accumulatorId)
  WHERE NOT contains(nodeName, 'Exchange') OR name = 'shuffle records written'
  ORDER BY sqlID, fragment)
JOIN (${MATCHED_QUERIES}) USING (appIndex, sqlID)`,
};
