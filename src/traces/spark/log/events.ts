import { uniq } from 'es-toolkit';
import { identifier, literal, selectList, textList } from '../../../engine/sql';
import { maskedJson, maskedProperty } from '../secrets';
import {
  ACCUMULABLES,
  eventName,
  KEPT,
  KEPT_FOR_SUMS,
  NARROWED,
  STAGE_INFO,
  SYSTEM_PROPERTIES,
  TASK_INFO,
  TASK_METRICS,
} from './keys';
import type { Depth } from './needs';

const SUCCESS = `'{"Reason":"Success"}'`;
export const ATTEMPT_PROPERTY = 'spark.app.attempt.id';
const DATABRICKS_START = 'DBCEventLoggingListenerMetadata';

function keptValue(key: string, whole: boolean): string {
  const column = identifier(key);
  const entries = `map_entries(json_transform(${column}, '"MAP(VARCHAR, VARCHAR)"'))`;
  const masked = `list_transform(${entries}, lambda p: {name: p.key, value: ${maskedProperty('p.key', 'p.value')}})`;
  const only = (names: string[]): string =>
    `[{name: p.key, value: p.value} FOR p IN ${entries} IF p.key IN ${textList(names)}]`;
  if (key === 'Spark Properties') return whole ? masked : only([ATTEMPT_PROPERTY]);
  if (key === 'System Properties') return only(SYSTEM_PROPERTIES);
  if (key === 'Classpath Entries') return `json_keys(${column})`;
  return NARROWED[key] ? `json_transform(${column}, ${literal(JSON.stringify(NARROWED[key]))})` : column;
}

function metricsType(): string {
  const places = Object.values(TASK_METRICS);
  const numbers = (keys: string[]): string[] => keys.map((key) => `${identifier(key)} BIGINT`);
  const groups = uniq(places.flatMap(([group, key]) => (key ? [group] : []))).map((group) => {
    const keys = places.flatMap(([each, key]) => (each === group && key ? [key] : []));
    return `${identifier(group)} STRUCT(${numbers(keys).join(', ')})`;
  });
  return `STRUCT(${[...numbers(places.flatMap(([first, key]) => (key ? [] : [first]))), ...groups].join(', ')})`;
}

/**
 * The one pass over a log: a row for each event that some table uses, in the log's order, with secrets masked.
 * Tasks, which are nearly all of a log, get typed columns; other events keep a little JSON in `detail`.
 * A line that is no event gives a row of the kind `Broken`.
 */
export function eventsQuery(options: string, depth: Depth): string {
  const [whole, withAccumulators] = [depth !== 'sums', depth === 'accumulators'];
  const kept = Object.entries(KEPT).map(
    ([kind, keys]) => [kind, keys.filter((key) => whole || KEPT_FOR_SUMS.includes(key))] as const,
  );
  const taskInfo = Object.entries(TASK_INFO).filter(([name]) => whole || name.endsWith('Time'));
  const info = taskInfo.map(([, [key, type]]) => `${identifier(key)} ${type}`);
  const columns = {
    ...Object.fromEntries(kept.flatMap(([, keys]) => keys.map((key) => [key, 'JSON']))),
    Event: 'VARCHAR',
    'Stage ID': 'INTEGER',
    'Stage Attempt ID': 'INTEGER',
    'Task End Reason': 'JSON',
    'Task Info': `STRUCT(${[...info, ...(withAccumulators ? [ACCUMULABLES] : [])].join(', ')})`,
    'Task Metrics': metricsType(),
    'Stage Info': STAGE_INFO,
    sparkPlanInfo: 'JSON',
  };
  const details = kept.map(
    ([kind, keys]) =>
      `WHEN '${kind}' THEN json_object(${keys.map((key) => `'${key}', ${keptValue(key, whole)}`).join(', ')})`,
  );
  const reason = whole ? '"Task End Reason"' : `${SUCCESS}::JSON`;
  const select = [
    'kind',
    `nullif(kind = 'TaskEnd', false) AS isTask`,
    'nullif("Task Metrics" IS NOT NULL, false) AS isMeasured',
    '"Stage ID" AS stageId',
    'coalesce("Stage Attempt ID", 0) AS stageAttemptId',
    ...taskInfo.map(([name, [key]]) => `"Task Info".${identifier(key)} AS ${name}`),
    ...Object.entries(TASK_METRICS).map(
      ([name, path]) => `"Task Metrics".${path.map(identifier).join('.')} AS ${name}`,
    ),
    ...(withAccumulators ? ['"Task Info".Accumulables AS accumulables'] : []),
    `CASE WHEN kind = 'TaskEnd' AND ${reason}::VARCHAR = ${SUCCESS} THEN NULL
    ELSE ${maskedJson(`CASE kind WHEN 'TaskEnd' THEN ${reason}\n    ${details.join('\n    ')} END`)} END AS detail`,
    ...(whole ? [`${maskedJson('sparkPlanInfo')} AS plan`] : []),
  ];
  return `SELECT ${selectList(select)}
FROM (
  SELECT *, CASE Event WHEN 'SparkListenerTaskEnd' THEN 'TaskEnd' WHEN 'SparkListenerTaskStart' THEN NULL
    ${Object.keys(KEPT)
      .map((kind) => `WHEN '${eventName(kind)}' THEN '${kind}'`)
      .join('\n    ')}
    WHEN '${DATABRICKS_START}' THEN 'LogStart'
    ELSE CASE WHEN Event IS NULL THEN 'Broken' END END AS kind
  FROM read_json(${options},
    columns = {${Object.entries(columns)
      .map(([key, type]) => `${identifier(key)}: ${literal(type)}`)
      .join(', ')}}))
WHERE kind IS NOT NULL`;
}
