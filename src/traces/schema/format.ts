import type { TraceFormat } from '../format';
import { refuseMisfit, tableFor, withHeader } from './match';
import { mapModel } from './model';
import { readTyped, type TypedTable } from './read';
import { dropSpreadsheetRows } from './spreadsheetRows';
import { inSchema, SchemaTables } from './tables';
import type { TableSchema, TraceSchema } from './types';

/** The format that a schema describes. */
export function schemaFormat(schema: TraceSchema, { isOwn = false } = {}): TraceFormat {
  return {
    name: schema.name,
    schema,
    readsArchives: true,
    schemaOf: (header, path) => tableFor(schema, header, path),
    recognises: (header, _delimiter, path) => !!tableFor(schema, header, path),
    adopt: (input) => withHeader(schema, input),

    async load(db, inputs, context) {
      const read = new Map<TableSchema, TypedTable[]>();
      const converted = inputs.some(({ text, archive }) => text ?? archive)
        ? await (await import('../input/convert')).convertInputs(db, schema, inputs, context.folder)
        : { inputs, notes: [] };
      const notes: string[] = [...converted.notes];
      for (const input of converted.inputs) {
        const table = tableFor(schema, input.header, input.path);
        if (!table) throw new Error(`${input.path} has the columns of no table of ${schema.name}.`);
        const opened = await context.open({ ...input, timezone: schema.timezone ?? input.timezone });
        if (isOwn) notes.push(...(await dropSpreadsheetRows(db, opened)));
        const typed = await inSchema(schema, table.name, readTyped(db, table, opened, context));
        read.set(table, [...(read.get(table) ?? []), typed]);
      }
      const tables = new SchemaTables(db, schema, read, context);
      const sideOf = ({ name }: TableSchema): string =>
        Object.entries(schema.model ?? {}).find(([, mapping]) => mapping.from === name)?.[0] ?? name;
      return {
        notes,
        views: await tables.views(),
        sources: await mapModel(db, tables),
        tables: [...read].flatMap(([table, parts]) => parts.map((part) => ({ table: part, holds: sideOf(table) }))),
      };
    },
  };
}

/** The format of a schema that the user named. A file that is meant for it and does not fit is an error. */
export function ownFormat(schema: TraceSchema): TraceFormat {
  return {
    ...schemaFormat(schema, { isOwn: true }),
    adopt: (input) => withHeader(schema, input) ?? void refuseMisfit(schema, input),
  };
}
