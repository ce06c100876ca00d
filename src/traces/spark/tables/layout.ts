import { identifier, noRows, selectList } from '../../../engine/sql';
import schema from '../spark.trace.yaml';
import type { ColumnSchema } from '../../schema/types';

export const COLUMNS = new Map<string, ColumnSchema[]>(schema.tables.map(({ name, columns }) => [name, columns]));

/** They have a column for each application. */
export const MATCHING_TABLES = ['matching_sql_ids_across_applications', 'matching_stage_ids_across_applications'];

export const ALL_TABLES = [...COLUMNS.keys(), ...MATCHING_TABLES];

const longestFirst = (id: string): string => `appIndex, coalesce(Duration, 0) DESC, ${id}`;
const BY_TASK = 'appIndex, stageId, stageAttemptId, taskId, attempt';

/** The profiler's order of rows, where it is not that of the columns. */
const ORDERS: Record<string, string> = {
  stage_level_aggregated_task_metrics: longestFirst('stageId'),
  job_level_aggregated_task_metrics: longestFirst('jobId'),
  sql_level_aggregated_task_metrics: longestFirst('sqlID'),
  sql_duration_and_executor_cpu_time_percent: 'appIndex, sqlID',
  sql_to_stage_information: 'appIndex, "Stage Duration" DESC NULLS LAST, sqlID, jobID, stageId, stageAttemptId',
  wholestagecodegen_mapping: 'appIndex, sqlID, nodeID, "Child NodeID"',
  data_source_information: 'appIndex, sqlID, location, "schema", nodeId, pushedFilters',
  failed_tasks: BY_TASK,
  spark_tasks: '',
};

export function ordered(table: string, query: string): string {
  const order = ORDERS[table] ?? 'ALL';
  return order ? `FROM (${query}) ORDER BY ${order}` : query;
}

/** A query's rows with just the columns of a table, or with no query, no rows. A number too large for its type is NULL. */
export function shaped(table: string, query?: string): string {
  const columns = COLUMNS.get(table) ?? [];
  const cells = columns.map(({ name, type }) => `try_cast(${identifier(name)} AS ${type}) AS ${identifier(name)}`);
  return query ? `SELECT ${selectList(cells)}\nFROM (${query})` : noRows(columns);
}

/** Rows of constants, or of SQL, as a query. */
export function valuesOf(columns: string[], rows: (string | number)[][]): string {
  return `FROM (VALUES ${rows.map((row) => `(${row.join(', ')})`).join(',\n')}) AS given(${columns.map(identifier).join(', ')})`;
}
