import { basename, dirname } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { isNumeric, unionOf } from '../../../engine/sql';
import type { Table } from '../../format';
import { openTable, type Recognised } from '../../input/open';
import { readRows, scratchName, type Rows } from '../check/rows';
import { loadFirstRows, ownInputs, pathsOf } from '../firstRows';
import { schemaFormat } from '../format';
import type { TableSchema, TraceSchema } from '../types';
import { inferColumns } from './columns';
import { groupFiles, type Group } from './files';
import { inferKey, inferRelationships } from './keys';
import { inferModel } from './model';
import { WHEN } from './words';

/** Of each table, shared among its first files. */
const SAMPLE = { rows: 200_000, files: 10 };

/** A likely schema for the CSV, JSON Lines and Parquet files at some paths, with notes on what to review. */
export async function inferSchema(db: Runner, paths: string[]): Promise<{ schema: TraceSchema; notes: string[] }> {
  const notes: string[] = [];
  const groups = await groupFiles(db, paths, notes);
  const [first] = groups[0]?.inputs ?? [];
  if (!first) throw new Error(`There is no CSV, JSON Lines or Parquet table in ${paths.join(', ')}.`);

  const read: Rows[] = [];
  for (const group of groups) read.push(await inferTable(db, group, notes));
  db.announce('Relating the tables');
  const relationships = await inferRelationships(db, read);
  const tables = read.map(({ schema: { name, files, header, key, columns } }) => ({
    name,
    files,
    header,
    key,
    columns,
  }));
  const model = inferModel(tables, relationships);

  // Epochs have become TIMESTAMPs, so times that are still numbers count from something else.
  const times = Object.values(model).flatMap((side) => {
    const mapped = Object.entries(side ?? {}).flatMap(([field, name]) => (field in WHEN ? name : []));
    return tables.find(({ name }) => name === side?.from)?.columns.filter(({ name }) => mapped.includes(name)) ?? [];
  });
  if (!model.jobs && !model.samples) notes.push('No table looks like jobs or samples, so map those yourself.');
  const schema: TraceSchema = {
    version: 1,
    name: basename(dirname(first.path)) || 'trace',
    calendar: times.length > 0 && times.every(isNumeric) ? false : undefined,
    tables,
    relationships: relationships.length > 0 ? relationships : undefined,
    model: Object.values(model).some(Boolean) ? model : undefined,
  };
  // Without the fields for which nothing was found.
  const found = JSON.parse(JSON.stringify(schema)) as TraceSchema;
  db.announce('Trying the mapping');
  try {
    const files = pathsOf(groups.flatMap(({ inputs }) => inputs.map((input) => ({ input }))));
    await loadFirstRows(db, found, await ownInputs(db, found, files), dirname(first.path));
  } catch (error) {
    db.task.signal.throwIfAborted();
    notes.push(`The files do not load yet. ${(error as Error).message}`);
  }
  return { schema: found, notes };
}

async function inferTable(db: Runner, { name, inputs, patterns }: Group, notes: string[]): Promise<Rows> {
  const table: TableSchema = { name, ...(patterns && { files: patterns, header: false }), columns: [] };
  const format = schemaFormat({ name, tables: [table] });
  const sampled = inputs.slice(0, SAMPLE.files).map((input, _, { length }): Recognised => {
    return { input: { ...input, firstRows: Math.ceil(SAMPLE.rows / length) }, format };
  });
  db.announce(`Reading ${name}`);
  const opened: Table[] = [];
  for (const each of sampled) opened.push(await openTable(db, each, await scratchName(db)));
  const relation = `(${unionOf(opened.map((each) => `FROM ${each.relation}`))})`;
  const types = await db.types(`FROM ${relation}`);
  const columns = await inferColumns(db, { ...(opened[0] as Table), relation, types }, notes);
  const isOwn = (column: string): boolean => inputs.every(({ header }) => header.includes(column));
  // A key of JSON that some lines lack may be absent from a whole file, and a repeated name is known by its place only.
  table.columns = columns.map((column) => (isOwn(column.name) ? column : { ...column, optional: true }));
  if (patterns) notes.push(`${name} has no header, so name its columns.`);
  const rows = await readRows(db, table, sampled);
  table.key = await inferKey(db, rows);
  return rows;
}
