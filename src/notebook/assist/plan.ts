import { sumBy } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { splitStatements, type Statement } from '../../engine/statements';
import { counted } from '../../protocol/counted';
import { eachStatement } from '../sql/run';
import { queryIn } from './sql/query';

/** A step of a plan. With timing, DuckDB names its keys differently. */
interface Operator {
  name?: string;
  type?: string;
  timing?: number;
  intermediate_rows?: number;
  extra_info: Record<string, string | string[]>;
  children?: Operator[];
}

const ESTIMATE = 'Estimated Cardinality';
const WRAPPERS = /^(RESULT_COLLECTOR|EXPLAIN_ANALYZE)$/;
const MOST_DETAIL = 160;

/** The query at an offset of a cell, or else its last. Of a statement that stores a query, only the query. */
export function queryAt(text: string, offset = Infinity): Statement {
  const queries = splitStatements(text).flatMap((statement) => {
    const query = queryIn(statement);
    return query ? { query, start: statement.start } : [];
  });
  const found = queries.findLast(({ start }) => start <= offset) ?? queries[0];
  if (!found) throw new Error('This cell has no query. Choose one with a SELECT or FROM.');
  return found.query;
}

/** A query's plan as text. With `isTimed`, the query is run, and its rows are thrown away. */
export async function explain(db: Runner, query: string, folder: string, isTimed: boolean): Promise<string> {
  const plan = async (prefix: string): Promise<unknown> => {
    let json = '';
    await eachStatement(db, query, folder, async (sql) => {
      // What the query needs of the model's costly columns is computed first, so it is in the plan but not in the time.
      const read = (): Promise<{ explain_value: string }> => db.row(`${prefix} ${sql}`);
      json = (await db.connection.deferred.supply(db, sql, read)).explain_value;
    });
    return JSON.parse(json);
  };
  if (!isTimed) {
    const steps = (await plan('EXPLAIN (FORMAT json)')) as Operator[];
    return report(query, 'Not run. The rows are estimates.', ['rows'], steps, ({ extra_info }) => [
      extra_info[ESTIMATE] ? Number(extra_info[ESTIMATE]).toLocaleString('en') : '',
    ]);
  }
  const profile = (await plan('EXPLAIN (ANALYZE, FORMAT json)')) as {
    operator?: Operator[];
    query: { total_time: number };
  };
  let steps = profile.operator ?? [];
  while (WRAPPERS.test(steps[0]?.type ?? '')) steps = steps[0]?.children ?? [];
  if (steps.length === 0) return `${query}\n\nDuckDB answers this without a plan, from what it knows of the table.\n`;
  const sum = (all: Operator[]): number => sumBy(all, ({ timing = 0, children = [] }) => timing + sum(children));
  const [work, rows] = [sum(steps), counted(steps[0]?.intermediate_rows ?? 0, 'row')];
  const summary = `${rows} in ${duration(profile.query.total_time)}. A step's time is that of all threads together.`;
  return report(query, summary, ['time', 'share', 'rows'], steps, ({ timing = 0, intermediate_rows = 0 }) => [
    duration(timing),
    `${Math.round((100 * timing) / (work || 1))}%`,
    intermediate_rows.toLocaleString('en'),
  ]);
}

function duration(seconds: number): string {
  return seconds < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
}

/** A line for each step, below the one that reads its rows. Only a step with several inputs indents them. */
function report(
  query: string,
  summary: string,
  heads: string[],
  steps: Operator[],
  figures: (step: Operator) => string[],
): string {
  const line = (cells: string[], text: string): string => `${cells.map((cell) => cell.padStart(11)).join('')}  ${text}`;
  const lines = (step: Operator, lead: string, indent: string): string[] => [
    line(figures(step), lead + label(step)),
    ...(step.children ?? []).flatMap((child, index, { length }) => {
      if (length === 1) return lines(child, indent, indent);
      return index < length - 1
        ? lines(child, `${indent}├ `, `${indent}│ `)
        : lines(child, `${indent}└ `, `${indent}  `);
    }),
  ];
  return [query, '', summary, '', line(heads, 'step'), ...steps.flatMap((step) => lines(step, '', '')), ''].join('\n');
}

function label({ name, type, extra_info }: Operator): string {
  const details = Object.entries(extra_info)
    .filter(([key, value]) => key !== ESTIMATE && value.length > 0)
    .map(([key, value]) => `${key}: ${[value].flat().join(', ')}`)
    .join('; ')
    .replace(/\s+/g, ' ');
  return `${name ?? type}  ${details.length > MOST_DETAIL ? `${details.slice(0, MOST_DETAIL)}…` : details}`.trim();
}
