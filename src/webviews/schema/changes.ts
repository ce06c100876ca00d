import { SIDES, type Column, type Entry, type Schema, type SideName, type Table } from '../../protocol/schema';

/* Changes that reach further than one key. Names within SQL are left alone. */

export function put(entry: Entry | undefined, key: string, value: unknown): void {
  if (value === undefined) delete entry?.[key];
  else if (entry) entry[key] = value;
}

/** The mapping, like SQL, names tables and columns in any letter case. */
const isNamed = (value: unknown, name: string): boolean =>
  typeof value === 'string' && value.toLowerCase() === name.toLowerCase();

export function freeName(stem: string, taken: { name: string }[]): string {
  let name = stem;
  for (let number = 2; taken.some((each) => isNamed(each.name, name)); number++) name = `${stem}_${number}`;
  return name;
}

function refuseTaken(name: unknown, others: { name: string }[]): asserts name is string {
  if (typeof name !== 'string') throw new Error('A name cannot be empty.');
  if (others.some((each) => isNamed(each.name, name))) throw new Error(`The name ${name} is taken.`);
}

/** Of a table or a view. */
export function renameRelation(schema: Schema, relation: { name: string }, name: unknown): void {
  refuseTaken(
    name,
    [...schema.tables, ...(schema.views ?? [])].filter((each) => each !== relation),
  );
  for (const entry of [...(schema.relationships ?? []), ...Object.values(schema.model ?? {})] as Entry[])
    for (const key of ['from', 'to']) if (isNamed(entry[key], relation.name)) entry[key] = name;
  relation.name = name;
}

export function removeTable(schema: Schema, table: Table): void {
  if (schema.tables.length === 1) throw new Error('A schema needs at least one table.');
  schema.tables = schema.tables.filter((each) => each !== table);
  schema.relationships &&= schema.relationships.filter(({ from, to }) => from !== table.name && to !== table.name);
  for (const side of SIDES) if (isNamed(schema.model?.[side]?.from, table.name)) delete schema.model?.[side];
}

export function renameColumn(schema: Schema, table: Table, column: Column, name: unknown): void {
  refuseTaken(
    name,
    table.columns.filter((each) => each !== column),
  );
  const swap = (names: string[]): string[] => names.map((each) => (isNamed(each, column.name) ? name : each));
  table.key &&= swap(table.key);
  for (const relationship of schema.relationships ?? []) {
    if (relationship.from === table.name) relationship.columns = swap(relationship.columns);
    if (relationship.to === table.name) relationship.keys &&= swap(relationship.keys);
  }
  for (const side of Object.values(schema.model ?? {}).filter(({ from }) => isNamed(from, table.name))) {
    side.others &&= swap(side.others);
    for (const key in side) if (key !== 'from' && isNamed(side[key], column.name)) side[key] = name;
  }
  for (const { power_bi } of table.columns) if (power_bi?.sortByColumn === column.name) power_bi.sortByColumn = name;
  column.name = name;
}

/** Its relationships go with it, and so does a key that it is part of. */
export function removeColumn(schema: Schema, table: Table, { name }: Column): void {
  if (table.columns.length === 1) throw new Error('A table needs at least one column.');
  const isMapped = (side: SideName): boolean => {
    const { from, ...fields } = schema.model?.[side] ?? {};
    return (
      isNamed(from, table.name) &&
      Object.values(fields)
        .flat()
        .some((value) => isNamed(value, name))
    );
  };
  const side = SIDES.find(isMapped);
  if (side) throw new Error(`The mapping of ${side} uses ${name}. Change that first.`);
  schema.relationships &&= schema.relationships.filter(
    ({ from, columns, to, keys = table.key }) =>
      !(from === table.name && columns.includes(name)) && !(to === table.name && keys?.includes(name)),
  );
  if (table.key?.includes(name)) delete table.key;
  table.columns = table.columns.filter((each) => each.name !== name);
  for (const { power_bi } of table.columns) if (power_bi?.sortByColumn === name) delete power_bi.sortByColumn;
}

/** Relates the first two tables that share a key's columns and are not yet related, or else any two. */
export function addRelationship(schema: Schema, chosen: Table): void {
  const relationships = (schema.relationships ??= []);
  const isNew = (from: Table, to: Table): boolean =>
    from !== to && !relationships.some((each) => each.from === from.name && each.to === to.name);
  for (const from of [chosen, ...schema.tables]) {
    const has = (name: string): boolean => from.columns.some((column) => column.name === name);
    const to = schema.tables.find((each) => isNew(from, each) && each.key?.every(has));
    if (to?.key) return void relationships.push({ from: from.name, columns: [...to.key], to: to.name });
  }
  const to = schema.tables.find((each) => each !== chosen) ?? chosen;
  relationships.push({ from: chosen.name, columns: firstColumn(chosen), to: to.name, keys: firstColumn(to) });
}

function firstColumn({ columns }: Table): string[] {
  return columns.slice(0, 1).map(({ name }) => name);
}
