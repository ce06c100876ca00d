import type { TableApi, TableColumn } from '../../protocol/table';
import { SqlError } from '../errors';
import { replaceFile } from '../replaceFile';
import { identifier, literal, textList } from '../sql';
import { columnAt, refuseUnreadable, slot, type Relation, type Table } from './table';
import { exactText, inertText, inertValue, readText, replaceTypes } from './text';

/** Writes a view to `path`, which is replaced only once the new file is whole. */
export async function exportView(
  table: Table,
  { view, columns, format }: TableApi['tableExport']['request'],
  path: string,
  signal: AbortSignal,
): Promise<void> {
  const chosen = columns.map((index) => ({ ...columnAt(table.columns, index), value: slot(index) }));
  await replaceFile(path, (draft) =>
    table.whole(view, columns, signal, (rows) => {
      refuseUnreadable(table, columns);
      return format === 'parquet' ? toParquet(rows, chosen, draft) : toCsv(rows, chosen, draft, format !== 'csv');
    }),
  );
}

type Chosen = TableColumn & { value: string };

async function toCsv({ db, sql }: Relation, columns: Chosen[], path: string, spreadsheet: boolean): Promise<void> {
  const given = `unnest(${textList(columns.map(({ name }) => name))}) AS given(name)`;
  const [names = []] = await readText(db, `SELECT ${spreadsheet ? inertText('name') : 'name'} FROM ${given}`);
  const items = columns.map((column, index) => {
    const text = exactText(column.value, column.type);
    return `${spreadsheet ? inertValue(text, column) : text} AS ${identifier(names[index] || '_')}`;
  });
  // A spreadsheet in a locale that splits at semicolons must not find a new cell inside a value.
  const quoted = spreadsheet ? ', FORCE_QUOTE *' : '';
  await db.run(`COPY (SELECT ${items.join(', ')} FROM ${sql}) TO ${literal(path)} (FORMAT csv, HEADER${quoted})`);
}

async function toParquet({ db, sql }: Relation, columns: Chosen[], path: string): Promise<void> {
  const write = (hugeAs: string): Promise<void> => {
    const items = columns.map(({ value, type, name }) => {
      const stored = storedType(type, hugeAs);
      return `${stored === type ? value : `CAST(${value} AS ${stored})`} AS ${identifier(name || '_')}`;
    });
    return db.run(
      `COPY (SELECT ${items.join(', ')} FROM ${sql}) TO ${literal(path)} (FORMAT parquet, COMPRESSION zstd)`,
    );
  };
  try {
    await write('DECIMAL(38,0)');
  } catch (error) {
    if (!(error instanceof SqlError && error.kind === 'Conversion')) throw error;
    await write('VARCHAR');
  }
}

/** DuckDB would write 128-bit integers as doubles, intervals in whole milliseconds, and times without their offset. */
function storedType(type: string, hugeAs: string): string {
  return replaceTypes(replaceTypes(type, /U?HUGEINT/, hugeAs), /INTERVAL|TIME WITH TIME ZONE/, 'VARCHAR');
}
