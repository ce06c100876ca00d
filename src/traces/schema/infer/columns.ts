import { chunk } from 'es-toolkit';
import type { Runner } from '../../../engine/runner';
import { identifier, isNumeric } from '../../../engine/sql';
import type { Table } from '../../format';
import { present, typedColumns } from '../../input/cells';
import { timeColumn } from '../../input/times';
import * as grammar from '../grammar';
import type { ColumnSchema } from '../types';
import { namesTime, unitOf } from './words';

/** The share of cells that must fit a type. A slip is for the check to find, and no reason to call a column text. */
const MOST = 0.95;
/** A query for each column takes long to plan, and one for all holds every distinct cell at once. */
const COLUMNS_AT_ONCE = 16;

/** Tests of a cell `v`, in the order in which they win. Numbers with leading zeros, or too long, are labels. */
const SHAPES = Object.entries({
  BOOLEAN: "lower(v) IN ('true', 'false')",
  BIGINT: String.raw`regexp_full_match(v, '[-+]?(0|[1-9]\d*)') AND try_cast(v AS BIGINT) IS NOT NULL`,
  DOUBLE: String.raw`try_cast(v AS DOUBLE) IS NOT NULL AND NOT regexp_matches(v, '^0\d|_|^\d{19,}$')`,
  TIMESTAMP: String.raw`regexp_matches(v, '^(\d{4}[-/]\d\d?[-/]\d\d?$|(\w{1,9},?[-/. ]){2}\d{1,4},?[T ]\d\d?:\d\d)')`,
  'DOUBLE[]': String.raw`regexp_full_match(v, '\[[-\d.eE, ]*\]') AND json_valid(v)`,
  'VARCHAR[]': String.raw`regexp_matches(v, '^\[("|\])') AND json_valid(v)`,
  JSON: "v[1] IN ('{', '[') AND json_valid(v)",
});

/** The columns of a table, with the types that their cells have and the units that their names state. */
export async function inferColumns(db: Runner, table: Table, notes: string[]): Promise<ColumnSchema[]> {
  const columns: ColumnSchema[] = [];
  const shapes = await commonShapes(db, table);
  for (const [name, stored] of table.types) {
    let type = stored === 'VARCHAR' ? await typeOfText(db, table, name, shapes) : declarable(stored);
    const isCount = isNumeric({ type }) && namesTime(name);
    const { isEpoch, hasZero } = isCount ? await epochs(db, table, name) : { isEpoch: false, hasZero: false };
    if (isEpoch || (type === 'TIMESTAMP' && stored === 'VARCHAR')) {
      const refusal = await timeRefusal(db, table, name);
      const isAmbiguous = !!refusal?.includes('either way round');
      if (isAmbiguous)
        notes.push(`Give ${name} a format, such as %d/%m/%Y %H:%M: day and month could be either way round.`);
      if (!refusal || isAmbiguous) type = 'TIMESTAMP';
      else if (!isEpoch) type = 'VARCHAR';
    }
    const stated = unitOf(name);
    if (stated && type === 'VARCHAR') notes.push(`${name} is taken for text, since its cells are not plain numbers.`);
    // Later readings need not be as round as the first.
    if (stored === 'VARCHAR' && type === 'BIGINT' && /W|%|°/.test(stated ?? '')) type = 'DOUBLE';
    const unit = isNumeric({ type }) ? stated : undefined;
    columns.push({ name, type, ...(unit && { unit }), ...(isEpoch && hasZero && { invalid: [0] }) });
  }
  return columns;
}

function declarable(type: string): string {
  if (/^TIMESTAMP[^[]*$/.test(type)) return 'TIMESTAMP';
  if (grammar.column.shape.type.safeParse(type).success) return type;
  return /^(STRUCT|MAP)/.test(type) ? 'JSON' : 'VARCHAR';
}

/** For each text column that has any value, the type that most of its cells fit, if there is one. */
async function commonShapes(db: Runner, { relation, types }: Table): Promise<Map<string, string | undefined>> {
  const shapes = new Map<string, string | undefined>();
  const texts = [...types.keys()].filter((name) => types.get(name) === 'VARCHAR');
  for (const names of chunk(texts.map(identifier), COLUMNS_AT_ONCE)) {
    const rows = await db.rows<{ name: string; filled: number; fitting: (number | null)[] }>(`
      SELECT name, sum(n) AS filled, [${SHAPES.map(([, test]) => `sum(n) FILTER (${test})`).join(', ')}] AS fitting
      FROM (SELECT name, v, count(*) AS n
        FROM (SELECT ${names.join(', ')} FROM ${relation}) UNPIVOT (v FOR name IN (${names.join(', ')})) GROUP BY ALL)
      WHERE ${present('v')} IS NOT NULL GROUP BY name`);
    for (const { name, filled, fitting } of rows) {
      const best = Math.max(...fitting.map(Number));
      shapes.set(name, best >= filled * MOST ? SHAPES[fitting.indexOf(best)]?.[0] : undefined);
    }
  }
  return shapes;
}

async function typeOfText(
  db: Runner,
  table: Table,
  name: string,
  shapes: Map<string, string | undefined>,
): Promise<string> {
  if (!shapes.has(name)) return 'VARCHAR';
  const type = shapes.get(name);
  // Parquet's text was meant as text.
  if (!table.input.text) return type === 'TIMESTAMP' ? type : 'VARCHAR';
  if (type) return type;
  // Such as numbers with decimal commas.
  const [read] = await typedColumns(db, table, [name], 'anything');
  return (await db.columns(`SELECT ${read?.sql} FROM ${table.relation}`))[0]?.type ?? 'VARCHAR';
}

async function epochs(db: Runner, table: Table, name: string): Promise<{ isEpoch: boolean; hasZero: boolean }> {
  return db.row(`SELECT coalesce(min(n) FILTER (n <> 0) >= 5e8, false) AS isEpoch, count_if(n = 0) > 0 AS hasZero
    FROM (SELECT try_cast(${identifier(name)} AS DOUBLE) AS n FROM ${table.relation})`);
}

/** Why the loader would not read a column as times. */
async function timeRefusal(db: Runner, table: Table, name: string): Promise<string | undefined> {
  try {
    const { sql } = await timeColumn(db, { ...table, lenient: true }, name);
    const { fits } = await db.row<{ fits: boolean }>(`
      SELECT count(${sql}) >= ${MOST} * count(${present(`${identifier(name)}::VARCHAR`)}) AS fits FROM ${table.relation}`);
    return fits ? undefined : 'mixed spellings';
  } catch (error) {
    db.task.signal.throwIfAborted();
    return (error as Error).message;
  }
}
