import { Bool, Dictionary, Float64, Int16, Table, tableToIPC, Utf8, vectorFromArray } from 'apache-arrow';
import type { Runner } from '../../engine/runner';
import { nested, select, untallied, type Relation } from './relation';

export const MAX_ROWS = 60_000;

const TYPES = { number: Float64, text: Utf8, boolean: Bool };

/** The rows as Arrow IPC in base64, or undefined if they are more than a view should draw. */
export async function encodeRows(db: Runner, relation: Relation): Promise<string | undefined> {
  if ((relation.size ?? 0) > MAX_ROWS) return undefined;
  const rows = nested(untallied(relation), `LIMIT ${MAX_ROWS + 1}`);
  const sql = select(rows, ['place', ...[...rows.columns.values()].map((value) => value.sql)], 'ORDER BY ALL');
  const [places = [], ...columns] = await db.whole(sql, (result) => result.getColumns());
  if (places.length > MAX_ROWS) return undefined;
  const vectors = [...rows.columns].map(([name, { kind }], i) => {
    const values = columns[i] ?? [];
    const type = new TYPES[kind]();
    const repeats = kind !== 'boolean' && new Set(values).size < values.length / 2;
    return [name, vectorFromArray(values, repeats ? new Dictionary(type, new Int16()) : type)] as const;
  });
  // A count reads no column, and a table without one has no rows.
  if (vectors.length === 0) vectors.push(['', vectorFromArray(places.map(Boolean), new Bool())]);
  return Buffer.from(tableToIPC(new Table(Object.fromEntries(vectors)))).toString('base64');
}
