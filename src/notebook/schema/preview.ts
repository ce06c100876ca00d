import { basename } from 'node:path';
import type { Results } from '../../engine/results/results';
import type { Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { SchemaApi, Subject } from '../../protocol/schema';
import { publicName } from '../../traces/model/names';
import { tableOf } from '../../traces/schema/check/check';
import { readRows } from '../../traces/schema/check/rows';
import { checkCells } from '../../traces/schema/check/rules';
import { firstRows, FIRST, loadFirstRows, ownInputs } from '../../traces/schema/firstRows';
import type { TraceSchema } from '../../traces/schema/types';

type Preview = SchemaApi['schemaPreview']['reply'];

/** The first rows of some files, as one of a schema's tables or views, or as a side of the common model. */
export async function preview(
  db: Runner,
  results: Results,
  schema: TraceSchema,
  request: { folder: string; paths: string[] },
  { kind, name }: Subject,
): Promise<Preview> {
  // An archive would have to be converted whole.
  const inputs = (await ownInputs(db, schema, request.paths)).filter(tableOf);
  const table = kind === 'table' ? schema.tables.find((each) => each.name === name) : undefined;
  const own = table ? inputs.filter((each) => tableOf(each) === table) : inputs;
  const [first] = own;
  if (!first) {
    const places = request.paths.map((path) => basename(path)).join(', ');
    return { notes: [`No file in ${places} fits ${table ? `the table ${name}` : 'this schema'}. Choose other files.`] };
  }
  const files =
    own.length > 1 ? `each of ${counted(Math.min(own.length, FIRST.files), 'file')}` : basename(first.input.path);
  const extent = `Up to ${counted(FIRST.rows, 'row')} of ${table ? files : 'each file'}.`;

  if (!table) {
    const { notes } = await loadFirstRows(db, schema, inputs, request.folder);
    const view = identifier(kind === 'view' ? publicName(name) : name);
    return { table: await results.capture(db, `FROM ${view}`), notes: [extent, ...notes] };
  }
  const rows = await readRows(db, table, firstRows(own));
  const { findings } = await checkCells(db, rows);
  const output = await results.capture(
    db,
    `SELECT ${table.columns.map(({ name }) => identifier(name)).join(', ')} FROM ${rows.relation}`,
  );
  for (const [index, { unit, meaning }] of table.columns.entries())
    Object.assign(output?.columns[index] ?? {}, { unit, meaning });
  return { table: output, notes: [extent, ...findings.map(({ message }) => message)] };
}
