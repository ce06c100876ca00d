import { pathToFileURL } from 'node:url';
import type { Runner } from '../../../engine/runner';
import { identifier, literal } from '../../../engine/sql';
import { planViews } from '../plans/tables';
import { ACCUMULATOR_TABLES, ACCUMULATOR_VIEWS } from '../tables/accumulators';
import { ADVICE_TABLES, ADVICE_VIEWS } from '../tables/advice';
import { AGGREGATE_TABLES, ATTEMPT_METRICS } from '../tables/aggregates';
import { APPLICATION_TABLES, APPS, PROPERTY_TABLES } from '../tables/application';
import { ENTITIES } from '../tables/entities';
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
  spark_tasks: 'FROM hpcnb.spark_task_runs',
  spark_stages: 'FROM hpcnb.spark_stage_attempts',
  spark_executors: `SELECT *, cores * (coalesce(removedTime, endTime) - addedTime) / 1000 AS coreSeconds
FROM hpcnb.spark_executor_lives JOIN hpcnb.spark_apps USING (appIndex)`,
};

/**
 * Defines the tables over the parsed events, and gives a query for each by its name. Those of properties have
 * a row for each application. Only what the common model needs is computed now.
 */
export async function defineLogTables(db: Runner, applications: Application[]): Promise<Record<string, string>> {
  const { spark_jobs, spark_stage_attempts, ...entities } = ENTITIES;
  const paths = applications.map(({ appIndex, path }) => [appIndex, literal(pathToFileURL(path).href)]);
  const views = {
    ...entities,
    ...ACCUMULATOR_VIEWS,
    ...ADVICE_VIEWS,
    ...(await planViews(db)),
    spark_attempt_metrics: ATTEMPT_METRICS,
    spark_paths: valuesOf(['appIndex', 'eventLogPath'], paths),
    ...Object.fromEntries(Object.entries(TABLES).map(([name, query]) => [name, shaped(name, query)])),
  };
  await db.define(
    [
      ...Object.entries({ spark_apps: APPS, spark_jobs, spark_stage_attempts }).map(
        ([name, query]) => `CREATE TABLE hpcnb.${name} AS\n${query}`,
      ),
      ...Object.entries(views).map(([name, query]) => `CREATE VIEW hpcnb.${name} WITH (DEFER_BINDING) AS\n${query}`),
    ].join(';\n\n'),
  );
  return Object.fromEntries([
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
