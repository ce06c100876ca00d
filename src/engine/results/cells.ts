import type { Place, TableApi } from '../../protocol/table';
import { columnAt, refuseUnreadable, slot, whole, type Table } from './table';
import { columnText, delimitedHeader, delimitedLine, readText } from './text';
import { contains, mayContain } from './view';

type Request<Name extends keyof TableApi> = TableApi[Name]['request'];
type Reply<Name extends keyof TableApi> = Promise<TableApi[Name]['reply']>;

const MAX_COPY_CELLS = 1_000_000;
const MAX_BYTES = 64 * 2 ** 20;
const TOO_MUCH = 'That is over 64 MiB of text. Export it instead.';

export function readCell(table: Table, request: Request<'tableCell'>, signal: AbortSignal): Reply<'tableCell'> {
  const { view, row, column } = request;
  return table.window(view, { start: whole(row), count: 1, columns: [column] }, signal, async ({ db, sql }) => {
    refuseUnreadable(table, [column]);
    const text = columnText(table.columns, column);
    const fitting = `CASE WHEN strlen(${text}) > ${MAX_BYTES} THEN error('${TOO_MUCH}') ELSE ${text} END`;
    const [[value] = []] = await readText(db, `SELECT ${fitting} FROM ${sql}`);
    if (value === undefined) throw new Error(`There is no row ${row + 1}.`);
    return { text: value };
  });
}

export async function copyCells(table: Table, request: Request<'tableCopy'>, signal: AbortSignal): Reply<'tableCopy'> {
  const { view, start, count, columns, header, spreadsheet } = request;
  if (whole(count) * columns.length > MAX_COPY_CELLS) {
    throw new Error(`Up to ${MAX_COPY_CELLS.toLocaleString('en')} cells can be copied. Export the view instead.`);
  }
  const dialect = { separator: spreadsheet ? '\t' : ',', spreadsheet };
  return table.window(view, { start: whole(start), count, columns }, signal, async ({ db, sql }) => {
    refuseUnreadable(table, columns);
    const [lines = []] = header ? await readText(db, `SELECT ${delimitedHeader(table.columns, columns, dialect)}`) : [];
    const [body = []] = await readText(
      db,
      `SELECT CASE WHEN sum(strlen(line)) OVER () > ${MAX_BYTES} THEN error('${TOO_MUCH}') ELSE line END
      FROM (SELECT position, ${delimitedLine(table.columns, columns, dialect)} AS line FROM ${sql}) ORDER BY position`,
    );
    return { text: lines.concat(body).join('\n') };
  });
}

/** Looks in ever larger windows, so that a near match is found at once. */
export async function findCell(table: Table, request: Request<'tableFind'>, signal: AbortSignal): Reply<'tableFind'> {
  const { view, text, from, backwards } = request;
  const columns = mayContain(table.columns, request.columns, text);
  if (columns.length === 0) return {};
  if (backwards) columns.reverse();
  const rank = (column: number): number => (backwards ? -1 : 1) * request.columns.indexOf(column);
  // A start in no column takes in the whole of its row.
  const passed = (column: number): boolean =>
    request.columns.includes(from.column) && rank(column) <= rank(from.column);
  const cases = columns.map((column) => {
    const elsewhere = passed(column) ? `AND position <> ${whole(from.row)}` : '';
    return `WHEN ${contains(columnAt(table.columns, column), slot(column), text)} ${elsewhere} THEN ${column}`;
  });

  for (let edge = whole(from.row) + Number(backwards), size = 1000; ; size *= 8) {
    const start = backwards ? Math.max(0, edge - size) : edge;
    const count = backwards ? edge - start : size;
    const { place, rows } = await table.window(view, { start, count, columns }, signal, ({ db, sql }) =>
      db.row<{ place: Place | null; rows: number }>(
        `SELECT count(*) AS rows,
          ${backwards ? 'max' : 'min'}({row: position, "column": hit}) FILTER (hit IS NOT NULL) AS place
        FROM (SELECT position, CASE ${cases.join(' ')} END AS hit FROM ${sql})`,
      ),
    );
    if (place) return { place };
    if (backwards ? start === 0 : rows < count) return {};
    edge = backwards ? start : start + count;
  }
}
