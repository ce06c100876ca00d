import { slot, type Table } from '../../engine/results/table';
import { columnText } from '../../engine/results/text';
import { literal } from '../../engine/sql';
import { PLAIN_VIEW } from '../../protocol/table';
import { hashOf } from '../flow/hash';
import { INEXACT, NUMBER, type Summary } from './summary';

/** What `summarise` does for rows at hand, done in DuckDB for every row of a table. Gives nothing past `mostCells`. */
export async function summariseWhole(
  table: Table,
  mostCells: number,
  signal: AbortSignal,
): Promise<Summary | undefined> {
  const { columns } = table;
  const most = Math.floor(mostCells / columns.length);
  if (((await table.count(PLAIN_VIEW, false, signal)) ?? 0) > most) return undefined;

  const number = literal(NUMBER.source);
  const texts: string[] = [];
  const terms: string[] = [];
  const counts = ['0'];
  for (const [index, { type }] of columns.entries()) {
    const [value, text] = [slot(index), columnText(columns, index)];
    const term = (double: string, place: string): string =>
      `(1 + (seed + ${index} * pi() + ${place} * sqrt(2)) % 1) * asinh(greatest(least(${double}, 1e308), -1e308))`;
    if (/^(DOUBLE|FLOAT)$/.test(type)) {
      texts.push(`if(isfinite(${value}), '#', ${text})`);
      terms.push(`if(isfinite(${value}), ${term(`${value}::DOUBLE`, '0')}, 0)`);
      counts.push(`count(${value})`);
    } else if (INEXACT.test(type)) {
      const numbers = `regexp_extract_all(${text}, ${number})`;
      const each = term('coalesce(TRY_CAST(digits AS DOUBLE), 0)', 'place');
      texts.push(`regexp_replace(${text}, ${number}, '#', 'g')`);
      terms.push(`coalesce(list_sum(list_transform(${numbers}, lambda digits, place: ${each})), 0)`);
      counts.push(`coalesce(sum(len(${numbers})), 0)`);
    } else texts.push(text);
  }
  const sums = [...terms, `sin(${['1', ...terms].join(' + ')})`].map((term) => `coalesce(fsum(${term}), 0)`);
  const { rows, total, ...numbers } = await table.whole(PLAIN_VIEW, [...columns.keys()], signal, ({ db, sql }) =>
    db.row<{ rows: number; total: string; sums: number[]; count: number }>(`
      SELECT count(*) AS "rows", sum(line)::VARCHAR AS total, [${sums.join(', ')}] AS sums,
        (${counts.join(' + ')})::DOUBLE AS count
      FROM (SELECT *, md5_number_lower(to_json([${texts.join(', ')}])::VARCHAR) AS line, line / 2 ** 64 AS seed
        FROM (FROM ${sql} ${most < Infinity ? `LIMIT ${most + 1}` : ''}))`),
  );
  const names = columns.map(({ name, type }) => [name, type]);
  return rows > most ? undefined : { hash: hashOf(names, rows, total), ...numbers };
}
