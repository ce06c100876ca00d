import type { Runner } from '../../../engine/runner';
import { identifier, isNumeric } from '../../../engine/sql';
import type { Finding } from '../../../protocol/check';
import type { Rows } from './rows';
import { finding } from './rules';

const complete = (columns: string[]): string => columns.map((name) => `${identifier(name)} IS NOT NULL`).join(' AND ');

/** As in SQL, a key with a NULL in it equals no other. */
export async function checkKey(db: Runner, rows: Rows): Promise<Finding[]> {
  const { key } = rows.schema;
  if (!key) return [];
  const columns = key.map(identifier).join(', ');
  const repeated = `SELECT ${columns}, count(*) - 1 AS hpcnb_repeats FROM ${rows.relation}
    WHERE ${complete(key)} GROUP BY ${columns} HAVING count(*) > 1`;
  const { count } = await db.row<{ count: number | null }>(`SELECT sum(hpcnb_repeats) AS count FROM (${repeated})`);
  if (!count) return [];
  const faulty = `FROM ${rows.relation} SEMI JOIN (${repeated}) USING (${columns})`;
  const fault = `the key (${key.join(', ')}) repeats that of an earlier row`;
  return [await finding(db, rows, { kind: 'duplicate key', columns: key, fault }, count, faulty, key)];
}

/** A query for the rows of `many` that refer to no row of `one`. */
export function orphans(many: Rows, columns: string[], one: Rows, keys: string[]): string {
  const typeOf = ({ schema }: Rows, name: string): string =>
    schema.columns.find((each) => each.name === name)?.type ?? '';
  const equal = columns.map((column, index) => {
    const key = keys[index] ?? '';
    const types = [typeOf(many, column), typeOf(one, key)];
    const cast = types[0] === types[1] || types.every((type) => isNumeric({ type })) ? '' : '::VARCHAR';
    return `many.${identifier(column)}${cast} = one.${identifier(key)}${cast}`;
  });
  return `FROM (FROM ${many.relation} WHERE ${complete(columns)}) many ANTI JOIN ${one.relation} one ON ${equal.join(' AND ')}`;
}

export async function checkOrphans(
  db: Runner,
  many: Rows,
  columns: string[],
  one: Rows,
  keys: string[],
): Promise<Finding[]> {
  const faulty = orphans(many, columns, one, keys);
  const { count } = await db.row<{ count: number }>(`SELECT count(*) AS count ${faulty}`);
  const fault = `(${columns.join(', ')}) matches no (${keys.join(', ')}) of ${one.schema.name}`;
  return count > 0 ? [await finding(db, many, { kind: 'orphan', columns, fault }, count, faulty)] : [];
}
