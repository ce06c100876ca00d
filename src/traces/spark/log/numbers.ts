import { uniqBy } from 'es-toolkit';
import { fileList, literal, textList } from '../../../engine/sql';
import { detail, jsonPath } from '../sql';
import { valuesOf } from '../tables/layout';
import { eventName, KEPT, TASK_METRICS } from './keys';

/*
 * One absurd number would overflow a sum or a date, and fail a query for every log in a folder. A value of another
 * type is read as NULL, like a missing one. So what was parsed is looked over, which costs little, and only a log
 * with a doubtful number is read again as JSON to see.
 */

/** In milliseconds: the year 2286. */
const LATEST = 1e13;
/** 100 TB, or 3,000 years of milliseconds. It takes 90,000 of these to overflow a sum. */
const MOST = 1e14;
const MOST_NANOSECONDS = 9e18;
const MOST_ID = 2 ** 31 - 1;

interface Bounded {
  path: string[];
  most: number;
}

const OF_TASKS = [
  { column: 'stageId', path: ['Stage ID'], most: MOST_ID },
  { column: 'launchTime', path: ['Task Info', 'Launch Time'], most: LATEST },
  { column: 'finishTime', path: ['Task Info', 'Finish Time'], most: LATEST },
];
const METRICS = Object.entries(TASK_METRICS).map(([column, path]) => ({
  column,
  path: ['Task Metrics', ...path],
  most: column.endsWith('NS') ? MOST_NANOSECONDS : MOST,
}));
const OF_OTHERS: Bounded[] = [
  ...['Timestamp', 'Submission Time', 'Completion Time', 'time'].map((key) => ({ path: [key], most: LATEST })),
  ...['Submission Time', 'Completion Time'].map((key) => ({ path: ['Stage Info', key], most: LATEST })),
  { path: ['Job ID'], most: MOST_ID },
  { path: ['executionId'], most: MOST },
];

const isNot = (value: string, test: string): string => `${value} IS NOT NULL AND (${test}) IS NOT TRUE`;
const exceeds = (value: string, most: number): string => isNot(value, `abs(try_cast(${value} AS DOUBLE)) <= ${most}`);

/**
 * A query for the Parquet files in which a task's number is out of bounds, or NULL more often than the column that
 * marks the rows that should have it. The files' statistics tell, so no row is read.
 */
export function withDoubtfulTasks(files: string[]): string {
  const bounds = Object.entries({ isTask: OF_TASKS, isMeasured: METRICS }).flatMap(([mark, numbers]) =>
    [{ column: mark, most: 1 }, ...numbers].map(({ column, most }) => [literal(column), literal(mark), most]),
  );
  return `SELECT DISTINCT file_name AS file
FROM parquet_metadata(${fileList(files)}) JOIN (${valuesOf(['path_in_schema', 'mark', 'most'], bounds)}) USING (path_in_schema)
GROUP BY file_name, row_group_id, mark
HAVING min(stats_null_count) < max(stats_null_count)
  OR bool_or(greatest(-try_cast(stats_min_value AS DOUBLE), try_cast(stats_max_value AS DOUBLE)) > most)`;
}

/** SQL over the `detail` of an event that is no task. */
export const DOUBTFUL_EVENT = OF_OTHERS.map(({ path, most }) => exceeds(detail('VARCHAR', ...path), most)).join(' OR ');

/** A query for the `line` and `key` of the first value that is not the number, or the object of numbers, that it should be. */
export function firstBadNumber(options: string): string {
  const numbers: Bounded[] = [...OF_TASKS, ...METRICS, ...OF_OTHERS];
  const groups = uniqBy(
    numbers.map(({ path }) => path.slice(0, -1)),
    String,
  ).filter(({ length }) => length > 0);
  const paths = [...numbers.map(({ path }) => path), ...groups];
  const tests = paths.map((path, index) => {
    const [value, most] = [`found[${index + 2}]`, numbers[index]?.most];
    const isBad = most ? exceeds(value, most) : isNot(value, `starts_with(${value}, '{')`);
    return `WHEN ${isBad} THEN ${literal(path.at(-1) ?? '')}`;
  });
  const wanted = textList([['Event'], ...paths].map(jsonPath));
  return `SELECT line, CASE ${tests.join('\n')} END AS key
FROM (SELECT ordinality AS line, json_extract_string(json, ${wanted}) AS found FROM read_ndjson_objects(${options}) WITH ORDINALITY)
WHERE found[1] IN ${textList(['TaskEnd', ...Object.keys(KEPT)].map(eventName))} AND key IS NOT NULL ORDER BY line LIMIT 1`;
}
