import { z } from 'zod';
import { counted } from '../../protocol/counted';
import type { ColumnSchema, Relationship, TraceSchema } from './types';
import { validateSchema } from './validate';

/* Power BI push-dataset JSON. What a trace schema has no word for travels under `power_bi`. */

/** As they are written. Power BI itself ignores their case. */
export const POWER_BI_TYPES = {
  Int64: 'BIGINT',
  Double: 'DOUBLE',
  Boolean: 'BOOLEAN',
  DateTime: 'TIMESTAMP',
  string: 'VARCHAR',
  Decimal: 'DECIMAL(28,4)',
};
type DataType = keyof typeof POWER_BI_TYPES;

const NEAREST: [type: RegExp, dataType: DataType][] = [
  [/^(U?(TINYINT|SMALLINT|INTEGER)|BIGINT)$/, 'Int64'],
  [/^(UBIGINT|DECIMAL\(\d+, ?[0-4]\))$/, 'Decimal'],
  [/^(FLOAT|DOUBLE|DECIMAL.*\))$/, 'Double'],
  [/^BOOLEAN$/, 'Boolean'],
  [/^(DATE|TIMESTAMP)$/, 'DateTime'],
];

/** Of tables, of a table's columns, and of relationships. */
const MOST = 75;
const NAME = /^[\w\s#@^~\-\P{ASCII}]{1,100}$/u;

function knownType(spelling: unknown): DataType | undefined {
  const sought = String(spelling)
    .toLowerCase()
    .replace(/^bool$/, 'boolean');
  return (Object.keys(POWER_BI_TYPES) as DataType[]).find((name) => name.toLowerCase() === sought);
}

const name = z.string().min(1);
const dataType = z.string().refine(knownType, `must be one of ${Object.keys(POWER_BI_TYPES).join(', ')}`);
const columns = z.array(z.looseObject({ name, dataType })).min(1);
const dataset = z.looseObject({
  name,
  tables: z.array(z.looseObject({ name, description: z.string().optional(), columns })).min(1),
  relationships: z
    .array(z.looseObject({ name, fromTable: name, fromColumn: name, toTable: name, toColumn: name }))
    .optional(),
});
export type Dataset = z.infer<typeof dataset>;

/** Whether JSON is meant as a dataset, even a faulty one. */
export function isDataset(value: unknown): boolean {
  const typed = z.object({ columns: z.array(z.object({ dataType: z.unknown().nonoptional() })).min(1) });
  const { data } = z.object({ tables: z.array(z.unknown()) }).safeParse(value);
  return !!data?.tables.some((table) => typed.safeParse(table).success);
}

/** Like `validateSchema`, for a dataset. */
export function validateDataset(value: unknown): ReturnType<typeof validateSchema> {
  const { data, error } = dataset.safeParse(value);
  return data ? validateSchema(fromPowerBi(data)) : { problems: error.issues };
}

function fromPowerBi({ name, tables, relationships, ...rest }: Dataset): TraceSchema {
  const kept = (fields: object): object => (Object.keys(fields).length > 0 ? { power_bi: fields } : {});
  return {
    name,
    tables: tables.map(({ name, description, columns, ...rest }) => {
      const key = relationships?.find(({ toTable }) => toTable === name)?.toColumn;
      return {
        name,
        ...(description !== undefined && { meaning: description }),
        ...(key !== undefined && { key: [key] }),
        columns: columns.map(({ name, dataType, ...rest }) => {
          const known = knownType(dataType) ?? 'string';
          return { name, type: POWER_BI_TYPES[known], ...kept(known === dataType ? rest : { dataType, ...rest }) };
        }),
        ...kept(rest),
      };
    }),
    ...(relationships && {
      relationships: relationships.map(({ name, fromTable, fromColumn, toTable, toColumn, ...rest }) => ({
        name,
        from: fromTable,
        columns: [fromColumn],
        to: toTable,
        keys: [toColumn],
        ...kept(rest),
      })),
    }),
    power_bi: rest,
  };
}

/** A schema as a dataset, with what Power BI cannot hold or would refuse. */
export function toPowerBi(schema: TraceSchema): { dataset: Dataset; warnings: string[] } {
  const warnings: string[] = [];
  const names = new Set(schema.relationships?.flatMap(({ name }) => name ?? []));
  const newName = ({ from, to }: Relationship): string => {
    let name = `${from}2${to}`;
    for (let number = 2; names.has(name); number++) name = `${from}2${to}_${number}`;
    names.add(name);
    return name;
  };
  const relationships = schema.relationships?.flatMap((relationship) => {
    const { from: fromTable, to: toTable, columns, keys, power_bi } = relationship;
    const [fromColumn] = columns;
    const [toColumn] = keys ?? schema.tables.find(({ name }) => name === toTable)?.key ?? [];
    if (fromColumn && toColumn && columns.length === 1)
      return {
        name: relationship.name ?? newName(relationship),
        fromTable,
        fromColumn,
        toTable,
        toColumn,
        ...power_bi,
      };
    warnings.push(
      `The relationship from ${fromTable} to ${toTable} is left out: Power BI relates single columns only.`,
    );
    return [];
  });
  const tables = schema.tables.map(({ name, meaning, columns, power_bi }) => ({
    name,
    ...(meaning !== undefined && { description: meaning }),
    columns: columns.map(toColumn),
    ...power_bi,
  }));

  const limit = (owner: string, { length }: unknown[], noun: string): unknown =>
    length > MOST && warnings.push(`${owner} has ${counted(length, noun)}, and Power BI takes at most ${MOST}.`);
  limit(schema.name, tables, 'table');
  limit(schema.name, relationships ?? [], 'relationship');
  for (const table of tables) limit(table.name, table.columns, 'column');
  for (const { name } of [...tables, ...(relationships ?? [])].filter(({ name }) => !NAME.test(name)))
    warnings.push(`Power BI refuses the name ${name}: use up to 100 letters, digits, spaces and # - @ ^ _ ~.`);

  const fields = schema.power_bi ?? { defaultMode: 'Push' };
  return { dataset: { name: schema.name, ...fields, tables, ...(relationships && { relationships }) }, warnings };
}

function toColumn({ name, type, power_bi }: ColumnSchema): Dataset['tables'][number]['columns'][number] {
  const { dataType: spelling, ...rest } = power_bi ?? {};
  const dataType = NEAREST.find(([pattern]) => pattern.test(type))?.[1] ?? 'string';
  return { name, dataType: knownType(spelling) === dataType ? String(spelling) : dataType, ...rest };
}

/** The text of a dataset's file. */
export function datasetText(value: Dataset): string {
  return `${JSON.stringify(value, null, 4)}\n`;
}
