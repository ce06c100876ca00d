import { PAGE_ROWS, type Page, type View } from '../../protocol/table';
import { slot, whole, type Table } from './table';
import { columnText, readText } from './text';

/** Characters in one page. A small result thus comes whole, even with a query plan in one cell. */
const PAGE_CHARACTERS = 500_000;
const MIN_CELL = 200;
const MAX_CELL = 50_000;

export async function readPage(
  table: Table,
  view: View,
  start: number,
  columns: number[],
  signal: AbortSignal,
): Promise<Page> {
  const range = { start: whole(start), count: PAGE_ROWS, columns };
  return table.window(view, range, signal, async ({ db, sql, version, rowCount, leastRows }) => {
    const rows = Math.min(PAGE_ROWS, rowCount ?? PAGE_ROWS);
    const limit = Math.min(MAX_CELL, Math.max(MIN_CELL, Math.floor(PAGE_CHARACTERS / (rows * columns.length))));
    const texts = columns.map((column) => `left(${columnText(table.columns, column)}, ${limit + 1})`);
    const cells = await readText(db, `SELECT ${texts.join(', ')} FROM ${sql} ORDER BY position`);
    const cut: Page['cut'] = [];
    const shown = cells.map((texts, index) =>
      texts.map((text, row) => {
        // DuckDB counts code points.
        const characters = text !== null && text.length > limit ? [...text] : [];
        if (characters.length <= limit) return text;
        cut.push([row, columns[index] as number]);
        return `${characters.slice(0, limit).join('')}…`;
      }),
    );
    const problems = table.problems && Object.fromEntries(table.problems);
    return { arrow: await toArrow(shown), columns, cut, version, rowCount, leastRows, problems };
  });
}

async function toArrow(columns: (string | null)[][]): Promise<string> {
  const { Table, Utf8, tableToIPC, vectorFromArray } = await import('apache-arrow');
  const vectors = columns.map((cells, index) => [slot(index), vectorFromArray(cells, new Utf8())] as const);
  return Buffer.from(tableToIPC(new Table(Object.fromEntries(vectors)))).toString('base64');
}
