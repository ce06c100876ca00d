import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { identifier, noRows, unionOf } from '../../engine/sql';
import { splitStatements } from '../../engine/statements';
import type { LoadContext } from '../format';
import type { TypedTable } from './read';
import type { TableSchema, TraceSchema } from './types';

/** A schema's tables as they were read, and the place where its SQL finds them by name. */
export class SchemaTables {
  private namespace: string | undefined;

  constructor(
    private readonly db: Runner,
    readonly schema: TraceSchema,
    readonly read: Map<TableSchema, TypedTable[]>,
    private readonly context: Pick<LoadContext, 'relation'>,
  ) {}

  /** The tables that a name or a query reads, also by way of views. */
  usedBy(sql: string, views = this.schema.views ?? []): TableSchema[] {
    const tokens = splitStatements(sql).flatMap((statement) => statement.tokens);
    const words = new Set([sql, ...tokens.map(({ text }) => text.replace(/^"|"$/g, ''))].map(lower));
    const isUsed = ({ name }: { name: string }): boolean => words.has(lower(name));
    const indirect = views.flatMap((view, index) => (isUsed(view) ? this.usedBy(view.sql, views.slice(0, index)) : []));
    return [...new Set([...this.schema.tables.filter(isUsed), ...indirect])];
  }

  /** The inputs behind a name or a query. */
  behind(sql: string): TypedTable[] {
    return this.usedBy(sql).flatMap((table) => this.read.get(table) ?? []);
  }

  /** Queries for the tables that were read, and for the views that draw on any of them. */
  async views(): Promise<Record<string, string>> {
    const views = Object.fromEntries([...this.read.keys()].map((table) => [table.name, this.rowsOf(table)]));
    for (const { name, sql } of this.schema.views ?? [])
      if (this.behind(sql).length > 0) views[name] = `FROM ${await this.open()}.${identifier(name)}`;
    return views;
  }

  /** The name of a view of `from`, which is a view's name or a query. */
  async relation(from: string, side: string): Promise<string> {
    const namespace = await this.open();
    const view = this.schema.views?.find(({ name }) => lower(name) === lower(from));
    return view ? `${namespace}.${identifier(view.name)}` : this.define(namespace, `model.${side}`, from);
  }

  /** A table with no file is empty, so that SQL which joins it still runs. */
  private rowsOf(table: TableSchema): string {
    const parts = this.read.get(table);
    return parts ? unionOf(parts.map(({ relation }) => `FROM ${relation}`)) : noRows(table.columns);
  }

  /** A view looks for names in its own DuckDB schema first, so a table called `jobs` is not taken for the model's. */
  private async open(): Promise<string> {
    if (this.namespace) return this.namespace;
    const namespace = (this.namespace = this.context.relation().replace('.', '_'));
    await this.db.run(`CREATE SCHEMA ${namespace}`);
    for (const table of this.schema.tables) await this.define(namespace, table.name, this.rowsOf(table));
    for (const { name, sql } of this.schema.views ?? []) await this.define(namespace, name, sql);
    return namespace;
  }

  private async define(namespace: string, name: string, query: string): Promise<string> {
    const view = `${namespace}.${identifier(name)}`;
    await inSchema(this.schema, name, this.db.define(`CREATE VIEW ${view} AS\n${query}`));
    return view;
  }
}

const lower = (name: string): string => name.toLowerCase();

/** Says which part of a schema holds the SQL that failed. */
export function inSchema<T>(schema: TraceSchema, part: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    if (!(error instanceof SqlError) || !/^(Parser|Binder|Catalog)$/.test(error.kind)) throw error;
    throw new Error(`In the schema ${schema.name}, ${part}: ${error.message}`, { cause: error });
  });
}
