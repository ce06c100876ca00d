import { mapValues } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import type { Figure } from '../../protocol/explorer';

/** Part of a Vega-Lite spec. */
export type Lite = Record<string, unknown>;

/** A temporary table that a figure is made from. */
export interface Step {
  name: string;
  comment: string;
  query: string;
  /** For rows that are too many to keep. */
  isView?: boolean;
}

/** How a figure is made. The explorer follows it, and so do the cells that it inserts. */
export interface Recipe {
  title: string;
  steps: Step[];
  /** Its data are `{table: NAME}`, for tables among the steps. */
  chart: Lite;
}

/** Turns Vega-Lite into Vega. */
export type Compile = (lite: Lite) => Omit<Figure, 'data'>;

export function statement({ name, comment, query, isView }: Step): string {
  return `-- ${comment}\nCREATE OR REPLACE TEMP ${isView ? 'VIEW' : 'TABLE'} ${name} AS\n${query};`;
}

export function runSteps(db: Runner, steps: Step[]): Promise<void> {
  return db.run(steps.map(statement).join('\n'));
}

/** The rows of a small query as a view needs them, with times in milliseconds. */
export async function plainRows<Row>(db: Runner, query: string): Promise<Row[]> {
  const rows = await db.rows<Record<string, unknown>>(query);
  return rows.map((row) => mapValues(row, (value) => (value instanceof Date ? value.getTime() : value)) as Row);
}

/** Compiles a chart, and reads the tables that it names. */
export async function drawFigure(db: Runner, chart: Lite, compile: Compile): Promise<Figure> {
  const data: Figure['data'] = {};
  const lite = JSON.parse(JSON.stringify(chart), (key, value: { table?: string }) => {
    if (key !== 'data' || !value.table) return value;
    data[value.table] = [];
    return { name: value.table };
  }) as Lite;
  for (const table of Object.keys(data)) data[table] = await plainRows(db, `FROM ${table}`);
  return { ...compile(lite), data };
}
