import { fileList, identifier, selectList } from '../../engine/sql';
import type { Column } from './columns';
import { RATES } from './counters';
import { MEMORY_USED, type Rule } from './ready';
import type { Placed } from './series';

/** One device of one node, in one column. */
export interface Part {
  part: number;
  column: number;
  node: string;
  rule: Rule;
  series: Placed[];
}

/** In an error of `readingsOf`: a part, and the values that its series disagree on. */
export const CLASH = /hpcnb_clash (\d+) (.+)/;

/** A line of the JSON that `readingsOf` reads. */
export function describePart({ part, column, node, rule, series }: Part): string {
  const mode = rule.combine === 'busy' ? (series[0]?.labels.mode ?? 'idle') : undefined;
  return `${JSON.stringify({ part, col: column, node, mode, is_counter: !!rule.counter, factor: 1, ...rule.counter })}\n`;
}

/** A query for one value per part and instant, which for a counter is its rate. */
export function readingsOf(points: string, partsFile: string, hasCounters: boolean): string {
  const gauges =
    'SELECT node, col, mode, time, value, false AS unseen FROM readings JOIN parts USING (part) WHERE NOT is_counter';
  return `WITH parts AS (
  FROM read_ndjson(${fileList([partsFile])}, hive_partitioning = false, columns = {part: 'INTEGER', col: 'INTEGER', node: 'VARCHAR', mode: 'VARCHAR',
    is_counter: 'BOOLEAN', factor: 'DOUBLE', restless: 'BOOLEAN', wraps: 'DOUBLE[]', fastest: 'DOUBLE'})),
readings AS (
  SELECT part, time, CASE WHEN min(value) < max(value)
    THEN error(concat('hpcnb_clash ', part, ' at ', epoch_ms(time), ' UTC: ', min(value), ' and ', max(value))) ELSE min(value) END AS value
  FROM (SELECT part, time, CASE WHEN isfinite(value) THEN value END AS value FROM ${points}) GROUP BY part, time)${
    hasCounters
      ? `,\n${RATES}\nSELECT node, col, mode, time, value, unseen FROM rates JOIN parts USING (part)\nUNION ALL`
      : ''
  }
${gauges}`;
}

/** A query for the samples that `readings` makes. An instant with no value is no sample. */
export function samplesOf(readings: string, columns: Column[]): string {
  const names = columns.map(({ name }) => identifier(name));
  const values = columns.map(({ rule }, index) => `${combined(rule, `col = ${index}`)} AS ${names[index]}`);
  const operands = memoryOperands(columns)?.map(identifier).join(' - ');
  return `SELECT *${operands ? `, ${operands} AS ${MEMORY_USED.metric}` : ''} FROM (
SELECT ${selectList(['node AS hpcnb_node', 'epoch_ms(time) AS hpcnb_time', ...values])}
FROM ${readings} reading GROUP BY reading.node, reading.time)
WHERE coalesce(${names.join(', ')}) IS NOT NULL ORDER BY 1, 2`;
}

/** The columns from which memory in use follows, if they are there and its name is free. */
export function memoryOperands(columns: Column[]): string[] | undefined {
  const has = (name: string): boolean => columns.some((column) => column.name === name);
  return MEMORY_USED.operands.every(has) && !has(MEMORY_USED.metric) ? MEMORY_USED.operands : undefined;
}

function combined({ combine }: Rule, own: string): string {
  const over = (aggregate: string, also = ''): string => `${aggregate}(reading.value) FILTER (reading.${own}${also})`;
  const idle = " AND reading.mode = 'idle'";
  switch (combine) {
    case 'sum':
      // The sum of some of the devices would pass for that of all.
      return `CASE WHEN ${over('count')} = count(*) FILTER (reading.${own}) THEN ${over('sum')} END`;
    case 'busy':
      // With every mode, the counters give their own time, which holds even where a step is out of tune with the scrapes.
      return `100 * CASE WHEN ${over('count', " AND reading.mode = 'softirq'")} > 0 THEN 1 - ${over('sum', idle)} / nullif(${over('sum')}, 0)
    WHEN ${over('avg', idle)} < 1.1 THEN greatest(0, 1 - ${over('avg', idle)}) END`;
    default:
      return over(combine ?? 'max');
  }
}
