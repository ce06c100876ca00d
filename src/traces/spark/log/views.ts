import { pathToFileURL } from 'node:url';
import type { OnDemandTable } from '../../../engine/onDemand';
import type { Runner } from '../../../engine/runner';
import { identifier, literal } from '../../../engine/sql';
import { workTable } from '../../derived';
import { PLAN_TABLES } from '../plans/tables';
import { ACCUMULATOR_TABLES, ACCUMULATOR_WORK, STAGE_UPDATES } from '../tables/accumulators';
import { ADVICE_TABLES, ADVICE_WORK } from '../tables/advice';
import { AGGREGATE_TABLES, ATTEMPT_METRICS } from '../tables/aggregates';
import { APPLICATION_TABLES, APPS, PROPERTY_TABLES } from '../tables/application';
import { ENTITIES, LATER_ENTITIES, TASK_VIEWS } from '../tables/entities';
import { shaped, valuesOf } from '../tables/layout';
import { MATCHES, QUERY_TABLES } from '../tables/queries';

export interface Application {
  appIndex: number;
  appId: string;
  path: string;
}

const TABLES = {
  ...APPLICATION_TABLES,
  ...AGGREGATE_TABLES,
  ...ACCUMULATOR_TABLES,
  ...QUERY_TABLES,
  ...ADVICE_TABLES,
  spark_stages: 'FROM hpcnb.spark_stage_attempts',
  spark_executors: `SELECT *, cores * (coalesce(removedTime, endTime) - addedTime) / 1000 AS coreSeconds
FROM hpcnb.spark_executor_lives JOIN hpcnb.spark_apps USING (appIndex)`,
};

/** The tables that read the tasks' accumulators, and ways to name a table that cannot be told from the text. */
const READS_ACCUMULATORS =
  /sql_plan_metrics|all_metrics|sql_to_stage|data_source|recommend|matching_stage|query(_table)?\s*\(/i;

/** Accumulators are over half of a log, and of the time that it takes to parse. */
export const mayReadAccumulators = (sql: string | undefined): boolean =>
  sql === undefined || READS_ACCUMULATORS.test(sql);

/** Makes what the common model reads. */
export async function createEntities(db: Runner): Promise<void> {
  await db.define(
    [
      ...Object.entries(TASK_VIEWS).map(
        ([name, query]) => `CREATE VIEW hpcnb.${name} WITH (DEFER_BINDING) AS\n${query}`,
      ),
      ...Object.entries({ spark_apps: APPS, ...ENTITIES }).map(
        ([name, query]) => `CREATE TABLE hpcnb.${name} AS\n${query}`,
      ),
    ].join(';\n\n'),
  );
}

/** Everything else in the schema `hpcnb`. Each is computed once, for the first statement that reads it. */
export function workTables(applications: Application[], withAccumulators: boolean): OnDemandTable[] {
  const paths = applications.map(({ appIndex, path }) => [appIndex, literal(pathToFileURL(path).href)]);
  const work = {
    ...LATER_ENTITIES,
    ...ACCUMULATOR_WORK,
    ...ADVICE_WORK,
    spark_attempt_metrics: ATTEMPT_METRICS,
    spark_paths: valuesOf(['appIndex', 'eventLogPath'], paths),
    ...Object.fromEntries(Object.entries(TABLES).map(([name, query]) => [name, shaped(name, query)])),
  };
  return [
    ...PLAN_TABLES,
    ...Object.entries(work).map(([name, query]) => workTable(name, () => query)),
    workTable('spark_stage_updates', () => {
      if (withAccumulators) return STAGE_UPDATES;
      throw new Error('The accumulators were not read, since the SQL names no table of them. Write the name out.');
    }),
  ];
}

/** A query for each public table. Those of properties have a row for each application. */
export function logQueries(applications: Application[]): Record<string, string> {
  return Object.fromEntries([
    ['spark_tasks', shaped('spark_tasks', 'FROM hpcnb.spark_task_runs')],
    ...Object.keys(TABLES).map((name) => [name, `FROM hpcnb.${name}`]),
    ...Object.entries(PROPERTY_TABLES).map(([name, test]) => [
      name,
      `SELECT appIndex, name, value FROM hpcnb.spark_settings WHERE ${test}`,
    ]),
    ...Object.entries(MATCHES).map(([name, query]) => [name, sideBySide(query, applications)]),
  ]) as Record<string, string>;
}

function sideBySide(matches: string, applications: Application[]): string {
  const columns = applications
    .toSorted((a, b) => (a.appId < b.appId ? -1 : 1))
    .map(
      ({ appIndex, appId }) => `any_value(CASE appIndex WHEN ${appIndex} THEN id END)::BIGINT AS ${identifier(appId)}`,
    );
  return `SELECT ${columns.join(', ')} FROM (${matches}) GROUP BY "match"`;
}
