import { uniqBy } from 'es-toolkit';
import { identifier } from '../../../engine/sql';
import type { Statement } from '../../../engine/statements';
import { unquoted } from '../../sql/tokens';

/** The words that DuckDB does not take for the name of a column or table. */
export const RESERVED = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check
  collate collation column columns concurrently constraint create cross default deferrable desc describe distinct do
  else end except false fetch for foreign freeze from full generated glob group having ilike in initially inner
  intersect into is isnull join lambda lateral leading left like limit map natural not notnull null offset on only or
  order outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify references returning right
  select semi show similar some struct summarize symmetric table tablesample then to trailing true try_cast tuple
  union unique unpack unpivot using variadic verbose when where window with`.split(/\s+/),
);

const list = (text: string): string[] => text.split(/,\s+/);

export const STATEMENTS = list(`SELECT, FROM, WITH, CREATE OR REPLACE TABLE, CREATE OR REPLACE VIEW,
  CREATE OR REPLACE MACRO, SUMMARIZE, DESCRIBE, PIVOT, UNPIVOT, COPY, INSERT INTO, UPDATE, DELETE FROM, DROP TABLE,
  DROP VIEW, EXPLAIN, VALUES`);

/** The words that can follow a whole name or value. */
export const CONTINUATIONS = list(`FROM, WHERE, AS, AND, OR, GROUP BY, ORDER BY, LIMIT, JOIN, LEFT JOIN, USING, ON,
  SELECT, HAVING, QUALIFY, DESC, ASC, IS NULL, IS NOT NULL, IN, NOT IN, BETWEEN, LIKE, ILIKE, WHEN, THEN, ELSE, END,
  OVER, FILTER, PARTITION BY, EXCLUDE, REPLACE, RENAME, UNION ALL, UNION ALL BY NAME, EXCEPT, INTERSECT, FULL JOIN,
  CROSS JOIN, ASOF JOIN, SEMI JOIN, ANTI JOIN, USING SAMPLE, WINDOW, NULLS FIRST, NULLS LAST, OFFSET, TO, SET`);

/** The words that can start a value. */
export const OPENINGS = list(`ALL, DISTINCT, CASE, WHEN, NOT, NULL, TRUE, FALSE, CAST, TRY_CAST, INTERVAL, EXISTS,
  COLUMNS, SELECT, FROM, PARTITION BY, ORDER BY, TIMESTAMP, DATE, coalesce`);

export const TYPES = list(`VARCHAR, INTEGER, BIGINT, DOUBLE, BOOLEAN, TIMESTAMP, DATE, INTERVAL, DECIMAL, FLOAT, TIME,
  TIMESTAMPTZ, SMALLINT, TINYINT, HUGEINT, UBIGINT, BLOB, JSON, UUID`);

/** A name as SQL, in quotes only if it needs them. */
export function quoted(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : identifier(name);
}

/** The same for a name with dots between its parts. */
export function quotedPath(name: string): string {
  return name.split('.').map(quoted).join('.');
}

/** Every word of a statement outside its strings, in lower case. */
export function namesIn({ tokens }: Statement): string[] {
  return tokens.filter(({ kind }) => kind === 'name').map((token) => unquoted(token).toLowerCase());
}

/** The first of each name, in any letter case. */
export function uniqueByName<T extends { name: string }>(items: readonly T[]): T[] {
  return uniqBy(items, ({ name }) => name.toLowerCase());
}

/** Like `named`, for many look-ups. */
export function lookUpIn<T extends { name: string }>(items: readonly T[]): (name: string) => T | undefined {
  const byName = new Map(items.toReversed().map((item) => [item.name.toLowerCase(), item]));
  return (name) => byName.get(name.toLowerCase());
}

/** SQL's names are the same in any letter case. */
export function named<T extends { name: string }>(items: readonly T[], name: string): T | undefined {
  const lower = name.toLowerCase();
  return items.find((item) => item.name.toLowerCase() === lower);
}
