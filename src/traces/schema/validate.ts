import { z } from 'zod';
import { splitStatements } from '../../engine/statements';
import { ROLES } from '../roles';
import * as grammar from './grammar';
import type { TableSchema, TraceSchema } from './types';

/** A mistake in a schema, at a path of keys. */
export interface Problem {
  path: PropertyKey[];
  message: string;
}

export function jsonSchema(): object {
  return z.toJSONSchema(grammar.schema, { target: 'draft-7' });
}

/** Checks a schema's shape, and that its names refer to something. It runs none of its SQL. */
export function validateSchema(value: unknown): { schema?: TraceSchema; problems: Problem[] } {
  const { data, error } = grammar.schema.safeParse(value, {
    error: (issue) => (issue.input === undefined ? 'is missing' : undefined),
  });
  if (data) return { schema: data, problems: [...crossCheck(data)] };
  const problems = error.issues.map((issue): Problem => {
    if (issue.code !== 'unrecognized_keys') return { path: issue.path, message: issue.message };
    return { path: [...issue.path, issue.keys[0] ?? ''], message: 'is no key of a trace schema' };
  });
  return { problems };
}

const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

function* crossCheck({ tables, views = [], relationships = [], model = {} }: TraceSchema): Generator<Problem> {
  const relations = [...tables, ...views];
  for (const index of repeats(relations)) {
    const path = index < tables.length ? ['tables', index] : ['views', index - tables.length];
    yield { path: [...path, 'name'], message: 'is the name of an earlier table or view' };
  }
  for (const [index, table] of tables.entries()) yield* checkTable(table, ['tables', index]);
  for (const [index, { sql }] of views.entries()) yield* oneStatement(sql, ['views', index, 'sql']);

  for (const [index, { from, columns, to, keys }] of relationships.entries()) {
    const at = (key: string): PropertyKey[] => ['relationships', index, key];
    const [many, one] = [from, to].map((name) => tables.find((table) => table.name === name));
    if (!many) yield { path: at('from'), message: `names ${from}, which is no table` };
    if (!one) yield { path: at('to'), message: `names ${to}, which is no table` };
    if (!many || !one) continue;
    yield* unknownColumns(many, columns, at('columns'));
    yield* unknownColumns(one, keys, at('keys'));
    if ((keys ?? one.key)?.length !== columns.length)
      yield { path: at('columns'), message: `needs as many "keys" in ${to} as it has columns` };
  }

  for (const [side, mapping] of Object.entries(model)) {
    if (!/\s/.test(mapping.from) && !relations.some(({ name }) => same(name, mapping.from)))
      yield { path: ['model', side, 'from'], message: `names ${mapping.from}, which is no table or view` };
    for (const [field, sql] of Object.entries(mapping)) yield* oneStatement(String(sql), ['model', side, field]);
  }
  if (model.allocations && !model.jobs) yield { path: ['model', 'allocations'], message: 'needs "jobs" beside it' };
}

function* checkTable(table: TableSchema, path: PropertyKey[]): Generator<Problem> {
  yield* unknownColumns(table, table.key, [...path, 'key']);
  for (const index of repeats(table.columns))
    yield { path: [...path, 'columns', index, 'name'], message: 'is the name of an earlier column' };
  for (const [index, { role, unit, pattern, sql = '' }] of table.columns.entries()) {
    const at = (key: string): PropertyKey[] => [...path, 'columns', index, key];
    const units = role ? Object.keys(ROLES[role]) : [];
    if (role && !units.includes(unit ?? ''))
      yield { path: at('unit'), message: `must be one of ${units.join(', ')} for the role ${role}` };
    yield* oneStatement(sql, at('sql'));
    try {
      new RegExp(pattern ?? '');
    } catch {
      yield { path: at('pattern'), message: 'is not a regular expression' };
    }
  }
}

function* oneStatement(sql: string, path: PropertyKey[]): Generator<Problem> {
  if (splitStatements(sql).length > 1) yield { path, message: 'holds more than one statement' };
}

function* unknownColumns(table: TableSchema, names: string[] | undefined, path: PropertyKey[]): Generator<Problem> {
  for (const name of names ?? [])
    if (!table.columns.some((column) => column.name === name))
      yield { path, message: `names ${name}, which is no column of ${table.name}` };
}

/** The places of items that have an earlier one's name. */
function repeats(items: { name: string }[]): number[] {
  const first = new Map(items.map(({ name }, index) => [name.toLowerCase(), index] as const).reverse());
  return items.flatMap(({ name }, index) => (first.get(name.toLowerCase()) === index ? [] : index));
}
