import type { Runner } from '../../../engine/runner';
import { identifier, isNumeric, literal } from '../../../engine/sql';
import type { Finding } from '../../../protocol/check';
import { counted, firstOf } from '../../../protocol/counted';
import type { ColumnSchema } from '../types';
import { examples } from './examples';
import { unread, type Rows } from './rows';

/** Something that no row should be. A NULL never breaks a rule. */
export interface Rule {
  kind: Finding['kind'];
  columns: string[];
  /** Completes "In 3 rows, ...". */
  fault: string;
  where: string;
}

const MOST_LISTED = 8;

function* columnRules({ name, type, min, max, values, pattern }: ColumnSchema, index: number): Generator<Rule> {
  const cell = identifier(name);
  const rule = (fault: string, where: string, kind: Rule['kind'] = 'range'): Rule => ({
    kind,
    columns: [name],
    fault: `${name} ${fault}`,
    where,
  });
  yield rule(`cannot be read as ${type}`, `${unread(index)} IS NOT NULL`, 'type');
  const number = isNumeric({ type }) ? cell : `try_cast(${cell} AS DOUBLE)`;
  if (min !== undefined) yield rule(`is below ${min}`, `${number} < ${min}`);
  // To DuckDB, NaN is the greatest number.
  if (max !== undefined) yield rule(`is above ${max}`, `${number} > ${max} AND NOT isnan(${number}::DOUBLE)`);
  if (values) {
    const allowed = values.map((value) => `try_cast(${literal(String(value))} AS ${type})`);
    yield rule(
      `is none of ${firstOf(values, MOST_LISTED)}`,
      `NOT list_contains([${allowed.join(', ')}]::${type}[], ${cell})`,
    );
  }
  if (pattern) yield rule(`does not match ${pattern}`, `NOT regexp_full_match(${cell}::VARCHAR, ${literal(pattern)})`);
}

/** Tests the type and range of every cell, in one pass. */
export async function checkCells(
  db: Runner,
  rows: Rows,
  more: Rule[] = [],
): Promise<{ count: number; findings: Finding[] }> {
  const rules = [...rows.schema.columns.flatMap((column, index) => [...columnRules(column, index)]), ...more];
  const { count, broken } = await db.row<{ count: number; broken: number[] }>(`
    SELECT count(*) AS count, [${rules.map(({ where }) => `count(CASE WHEN ${where} THEN 1 END)`).join(', ')}] AS broken
    FROM ${rows.relation}`);
  const findings = [...rows.failures];
  for (const [index, rule] of rules.entries()) {
    const faulty = `FROM ${rows.relation} WHERE ${rule.where}`;
    if (broken[index]) findings.push(await finding(db, rows, rule, broken[index], faulty));
  }
  return { count, findings };
}

/** `faulty` is a query for the rows at fault, whose examples come in the `order` of some columns. */
export async function finding(
  db: Runner,
  rows: Rows,
  { kind, columns, fault }: Omit<Rule, 'where'>,
  count: number,
  faulty: string,
  order: string[] = [],
): Promise<Finding> {
  const message = `In ${counted(count, 'row')}, ${fault}.`;
  return { kind, table: rows.schema.name, message, count, examples: await examples(db, rows, columns, faulty, order) };
}
