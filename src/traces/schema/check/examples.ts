import { basename, dirname, relative } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { identifier, literal } from '../../../engine/sql';
import type { Finding } from '../../../protocol/check';
import type { Table } from '../../format';
import { numberedLines } from '../../input/tidy';
import { unread, type Rows } from './rows';

const MOST = { rows: 5, columns: 7, characters: 60 };

/** The first rows of a query over `rows`, each with its place, its key and the columns at fault. */
export async function examples(
  db: Runner,
  { schema, parts }: Rows,
  atFault: string[],
  faulty: string,
  order: string[],
): Promise<Finding['examples']> {
  const names = schema.columns.map(({ name }) => name);
  const needed = new Set([...atFault, ...(schema.key ?? [])]);
  const chosen = [...new Set([...needed, ...names])].slice(0, Math.max(MOST.columns, needed.size));
  const columns = names.filter((name) => chosen.includes(name));
  const cells = columns.map((name) => `coalesce(${unread(names.indexOf(name))}, ${identifier(name)}::VARCHAR)`);
  const sorted = [...order.map(identifier), 'hpcnb_file', 'hpcnb_row', ...chosen.map(identifier)];
  const found = await db.rows<{ hpcnb_file: string; hpcnb_row: number; hpcnb_cells: (string | null)[] }>(`
    SELECT hpcnb_file, hpcnb_row, [${cells.join(', ')}] AS hpcnb_cells FROM (${faulty})
    ORDER BY ${sorted.join(', ')} LIMIT ${MOST.rows}`);
  const cut = (text: string | null): string | null =>
    text && text.length > MOST.characters ? `${text.slice(0, MOST.characters)}…` : text;
  if (parts.length === 0) return { columns, rows: found.map(({ hpcnb_cells }) => hpcnb_cells.map(cut)) };

  const places = new Map<unknown, string>();
  for (const part of parts) {
    const { path, files, text } = part.input;
    const own = found.filter(({ hpcnb_file }) => hpcnb_file === path || files.includes(hpcnb_file));
    const numbers = text && own.length > 0 ? await lineNumbers(db, part, own) : undefined;
    for (const row of own) {
      const line = numbers?.get(row.hpcnb_row);
      const file = files.includes(path) ? basename(row.hpcnb_file) : relative(dirname(path), row.hpcnb_file);
      places.set(row, line ? `${file}:${line}` : `${file}, row ${row.hpcnb_row + 1}`);
    }
  }
  const rows = found.map((row) => [places.get(row) ?? row.hpcnb_file, ...row.hpcnb_cells.map(cut)]);
  return { columns: ['place', ...columns], rows };
}

/** The lines of some rows, if the file has exactly one filled line for each row. A cell can hold line breaks. */
async function lineNumbers(
  db: Runner,
  { input, relation }: Table,
  sought: { hpcnb_row: number }[],
): Promise<Map<number, number> | undefined> {
  if (!input.text || input.firstRows) return undefined;
  const { skip, delimiter } = input.text;
  const filled = `SELECT number, row_number() OVER () - 1 AS position FROM ${await numberedLines(db, input.path)}
    WHERE number > ${skip} AND trim(line, ${literal(`${delimiter} \r`)}) <> ''`;
  const { agrees, pairs } = await db.row<{ agrees: boolean; pairs: [number, number][] | null }>(`
    SELECT count(*) = (SELECT count(*) FROM ${relation}) AS agrees,
      list([position, number]) FILTER (position IN (${sought.map(({ hpcnb_row }) => hpcnb_row).join(', ')})) AS pairs
    FROM (${filled})`);
  return agrees ? new Map(pairs) : undefined;
}
