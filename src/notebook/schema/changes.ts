import type { TraceSchema } from '../../traces/schema/types';

/** A schema with no SQL left in it, for a workspace that is not trusted. Computed columns are NULL. */
export function withoutSql(schema: TraceSchema): TraceSchema {
  const isComputed = (table: string, names?: string[]): boolean => {
    const { columns = [], key } = schema.tables.find(({ name }) => name === table) ?? {};
    return columns.some(({ name, sql }) => sql !== undefined && (names ?? key)?.includes(name));
  };
  return {
    ...schema,
    tables: schema.tables.map((table) => ({
      ...table,
      columns: table.columns.map((column) => (column.sql === undefined ? column : { ...column, sql: 'NULL' })),
    })),
    relationships: schema.relationships?.filter(({ to, keys }) => !isComputed(to, keys)),
    views: undefined,
    model: undefined,
  };
}

/** Adds the inferred tables whose names are new, with their relationships and mapping. What is there stays. */
export function withInferred(schema: TraceSchema, inferred: TraceSchema): TraceSchema {
  const taken = new Set([...schema.tables, ...(schema.views ?? [])].map(({ name }) => name.toLowerCase()));
  const tables = inferred.tables.filter(({ name }) => !taken.has(name.toLowerCase()));
  if (tables.length === 0) throw new Error('The schema already has a table of each name that these files give.');
  const isNew = (name: string): boolean => tables.some((table) => table.name === name);
  const keyOf = (from: TraceSchema, name: string): string =>
    String(from.tables.find((each) => each.name === name)?.key);
  const relationships = (inferred.relationships ?? []).filter(
    ({ from, to }) => isNew(from) && (isNew(to) || keyOf(schema, to) === keyOf(inferred, to)),
  );
  const sides = Object.entries(inferred.model ?? {}).filter(
    ([side, { from }]) => isNew(from) && (side !== 'allocations' || !schema.model?.jobs),
  );
  return {
    ...schema,
    tables: [...schema.tables, ...tables],
    ...(relationships.length > 0 && { relationships: [...(schema.relationships ?? []), ...relationships] }),
    ...(sides.length > 0 && { model: { ...Object.fromEntries(sides), ...schema.model } }),
  };
}
