import { dirname, join, relative, sep } from 'node:path';
import type { TableColumn, View } from '../../protocol/table';
import { columnAt } from '../results/table';
import { orderClause, whereClause } from '../results/view';
import { identifier, selectList } from '../sql';
import { scanOf, type Dataset } from './dataset';
import { unwrapped } from './int96';

/** A query for every row of a dataset, with the same values as its grid. */
export function datasetQuery(
  dataset: Dataset,
  scan = scanOf(
    dataset.parts.map(({ path }) => path),
    dataset.options,
  ),
): string {
  const names = [...dataset.int96].map((column) => identifier(columnAt(dataset.columns, column).name));
  const times = names.map((name) => `${unwrapped(name)} AS ${name}`);
  return `${times.length > 0 ? `SELECT * REPLACE (${selectList(times)})\n` : ''}FROM ${scan}`;
}

/** A `read_parquet` call for people to read: a folder's parts go by a pattern. */
export function readableScan({ path, parts, options }: Dataset): string {
  const paths = parts.map((part) => part.path);
  const [first = ''] = paths;
  if (!first.startsWith(path + sep)) return scanOf([path], options);
  if (!paths.every((part) => part.endsWith('.parquet'))) return scanOf(paths, options);
  const keys = relative(path, dirname(first)).split(sep).filter(Boolean);
  // Control characters stand in for wildcards, which `scanOf` would escape. Like the listing, it skips `_` and `.`.
  const pattern = join(path, ...keys.map((name) => name.replace(/=.*/, '=\0')), '\x01\0.parquet');
  return scanOf([pattern], options).replaceAll('\0', '*').replace('\x01', '[!._]');
}

/** A view of the table `from`, as a user would write it. */
export function viewQuery(from: string, columns: TableColumn[], view: View, shown: number[]): string {
  const name = (column: number): string => identifier(columnAt(columns, column).name);
  const all = shown.length === columns.length && shown.every((column, index) => column === index);
  const select = `SELECT ${all ? '*' : selectList(shown.map(name))}`;
  return [select, `FROM ${from}`, whereClause(columns, view, name), orderClause(view, [], name)]
    .filter(Boolean)
    .join('\n');
}
