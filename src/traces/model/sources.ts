import { sum } from 'es-toolkit';
import { stat } from 'node:fs/promises';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import type { Mapping, TraceFormat } from '../format';

/** A query with a row per input. Tables that only the model needed are counted and freed. */
export async function describeSources(db: Runner, mappings: Map<TraceFormat, Mapping>): Promise<string> {
  const rows: [path: string, select: string][] = [];
  for (const [format, { tables, spent = [] }] of mappings) {
    for (const { holds, table } of tables) {
      const { input, relation, types } = table;
      let count = table.rows?.toString() ?? `(SELECT count(*) FROM ${relation})`;
      if (spent.includes(relation)) count = String((await db.row<{ n: number }>(`SELECT ${count} AS n`)).n);
      const sizes = await Promise.all(input.files.map(async (file) => (await stat(file)).size));
      rows.push([
        input.path,
        `SELECT ${literal(holds)} AS holds, ${literal(format.name)} AS format, ${count}::BIGINT AS "rows",
        ${types.size} AS "columns", ${input.files.length} AS files, ${sum(sizes)}::BIGINT AS bytes, ${literal(input.path)} AS path`,
      ]);
    }
    for (const relation of spent) await db.run(`DROP TABLE IF EXISTS ${relation}`);
  }
  return rows
    .sort(([a], [b]) => (a < b ? -1 : Number(a > b)))
    .map(([, select]) => select)
    .join('\nUNION ALL\n');
}
