import { identifier, literal, textList } from '../../../engine/sql';
import { jsonPath } from '../sql';
import { eventName, KEPT, TASK_METRICS } from './keys';

/*
 * One absurd number would overflow a sum or a date, and fail a query for every log in a folder. A value of another
 * type is read as NULL, like a missing one. So the one pass only marks what may be wrong, which costs next to
 * nothing, and a log with such a mark is read again as JSON to see.
 */

/** In milliseconds: the year 2286. */
const LATEST = 1e13;
/** 100 TB, or 3,000 years of milliseconds. It takes 90,000 of these to overflow a sum. */
const MOST = 1e14;
const MOST_NANOSECONDS = 9e18;
const MOST_ID = 2 ** 31 - 1;

type Bounded = [path: string[], most: number];

const OF_TASKS: Bounded[] = [
  [['Stage ID'], MOST_ID],
  [['Task Info', 'Launch Time'], LATEST],
  [['Task Info', 'Finish Time'], LATEST],
];
const METRICS = Object.entries(TASK_METRICS).map(([name, path]): Bounded => [
  ['Task Metrics', ...path],
  name.endsWith('NS') ? MOST_NANOSECONDS : MOST,
]);
const OF_OTHERS: Bounded[] = [
  ...['Timestamp', 'Submission Time', 'Completion Time', 'time'].map((key): Bounded => [[key], LATEST]),
  [['Job ID'], MOST_ID],
  [['executionId'], MOST],
  [['Stage Info', 'Submission Time'], LATEST],
  [['Stage Info', 'Completion Time'], LATEST],
];

const columnOf = (path: string[]): string => path.map(identifier).join('.');
const fits = (value: string, most: number | string): string => `abs(try_cast(${value} AS DOUBLE)) <= ${most}`;

/** SQL over the columns of the one pass. */
export function isDoubtful(): string {
  // One sum is quicker than a test for each, and is NULL if any part is.
  const allFit = (numbers: Bounded[]): string =>
    `${numbers.map(([path, most]) => `abs(${columnOf(path)} / ${most.toExponential()})`).join(' + ')} <= 1`;
  const others = OF_OTHERS.map(
    ([path, most]) => `${columnOf(path)} IS NOT NULL AND (${fits(columnOf(path), most)}) IS NOT TRUE`,
  );
  return `CASE kind WHEN 'TaskEnd' THEN (${allFit(OF_TASKS)} AND ("Task Metrics" IS NULL OR ${allFit(METRICS)})) IS NOT TRUE
    ELSE ${others.join(' OR ')} END`;
}

/** A query for the `line` and `key` of the first value that is not the number, or the object of numbers, that it should be. */
export function firstBadNumber(options: string): string {
  const numbers = [...OF_TASKS, ...METRICS, ...OF_OTHERS];
  const groups = new Set(numbers.flatMap(([path]) => (path.length > 1 ? JSON.stringify(path.slice(0, -1)) : [])));
  const paths = [...numbers.map(([path]) => path), ...[...groups].map((group) => JSON.parse(group) as string[])];
  const tests = paths.map((path, index) => {
    const [value, most] = [`found[${index + 2}]`, numbers[index]?.[1]];
    const isRight = most ? fits(value, most) : `starts_with(${value}, '{')`;
    return `WHEN ${value} IS NOT NULL AND (${isRight}) IS NOT TRUE THEN ${literal(path.at(-1) ?? '')}`;
  });
  const wanted = textList([['Event'], ...paths].map(jsonPath));
  return `SELECT line, CASE ${tests.join('\n')} END AS key
FROM (SELECT ordinality AS line, json_extract_string(json, ${wanted}) AS found FROM read_ndjson_objects(${options}) WITH ORDINALITY)
WHERE found[1] IN ${textList(['TaskEnd', ...Object.keys(KEPT)].map(eventName))} AND key IS NOT NULL ORDER BY line LIMIT 1`;
}
