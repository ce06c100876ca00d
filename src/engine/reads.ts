import type { Runner } from './runner';
import { literal } from './sql';
import { splitStatements, type Statement } from './statements';

/** The kinds of table reference, in DuckDB's syntax tree, that can read what the text does not name. */
const OPAQUE = ['TABLE_FUNCTION', 'SHOW_REF'];

/**
 * The names, in lower case, that some SQL reads as tables. Undefined unless the text shows them all: it may hold only
 * queries and `COPY … TO`, with no table function and no schema.
 */
export async function tablesRead(db: Runner, sql: string): Promise<string[] | undefined> {
  const queries = splitStatements(sql).map(queryOf).join('\n;');
  const { tree } = await db.row<{ tree: string }>(`SELECT json_serialize_sql(${literal(queries)})::VARCHAR AS tree`);
  const names = new Set<string>();
  let known = true;
  const { error } = JSON.parse(tree, (_, node: { type?: string; qualified_name?: { path: string[] } } | null) => {
    if (node?.type === 'BASE_TABLE') {
      const [name, ...more] = node.qualified_name?.path ?? [];
      if (name && more.length === 0) names.add(name.toLowerCase());
      else known = false;
    } else if (OPAQUE.includes(node?.type ?? '')) known = false;
    return node;
  }) as { error: boolean };
  return known && !error ? [...names] : undefined;
}

/** What a `COPY … TO` reads, as a query. Any other statement stays as it is. */
function queryOf({ text, start, tokens }: Statement): string {
  const to = tokens.findLast((token, index) => /^to$/i.test(token.text) && tokens[index + 1]?.kind === 'string');
  return to && /^copy$/i.test(tokens[0]?.text ?? '') ? `FROM ${text.slice('COPY'.length, to.start - start)}` : text;
}
