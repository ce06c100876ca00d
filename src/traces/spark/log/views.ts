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

interface Application {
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
  spark_executors: `SELECT *, cores::DOUBLE * (coalesce(removedTime, endTime) - addedTime) / 1000 AS coreSeconds
FROM hpcnb.spark_executor_lives JOIN hpcnb.spark_apps USING (appIndex)`,
};

const MODEL_ENTITIES = { spark_apps: APPS, ...ENTITIES };

const create = (db: Runner, queries: Record<string, string>, head: (name: string) => string): Promise<void> =>
  db.define(
    Object.entries(queries)
      .map(([name, query]) => `CREATE ${head(name)} AS\n${query}`)
      .join(';\n\n'),
  );

export const createTaskViews = (db: Runner): Promise<void> =>
  create(db, TASK_VIEWS, (name) => `VIEW hpcnb.${name} WITH (DEFER_BINDING)`);

/** Makes what the common model reads. */
export const createEntities = (db: Runner): Promise<void> =>
  create(db, MODEL_ENTITIES, (name) => `TABLE hpcnb.${name}`);

/** Everything else in the schema `hpcnb`. Each is computed once, for the first statement that reads it. */
export function workTables(applications: Application[], withModel: boolean): OnDemandTable[] {
  const paths = applications.map(({ appIndex, path }) => [appIndex, literal(pathToFileURL(path).href)]);
  const work = {
    ...(withModel ? {} : MODEL_ENTITIES),
    ...LATER_ENTITIES,
    ...ACCUMULATOR_WORK,
    ...ADVICE_WORK,
    spark_stage_updates: STAGE_UPDATES,
    spark_attempt_metrics: ATTEMPT_METRICS,
    spark_paths: valuesOf(['appIndex', 'eventLogPath'], paths),
    ...Object.fromEntries(Object.entries(TABLES).map(([name, query]) => [name, shaped(name, query)])),
  };
  return [...PLAN_TABLES, ...Object.entries(work).map(([name, query]) => workTable(name, () => query))];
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
