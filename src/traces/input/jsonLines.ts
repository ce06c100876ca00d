import type { Runner } from '../../engine/runner';
import { identifier, limit, literal } from '../../engine/sql';
import type { Input } from '../format';
import { numberedLines } from './tidy';

export const JSON_LINES = /\.(jsonl|ndjson)(\.gz)?$/i;

/** The filled lines of a file, as the table `(line, number)`. */
async function objects(db: Runner, path: string): Promise<string> {
  // No name in SQL can hold a NUL. Escaped backslashes are respelt first, since what follows them is no escape.
  const withoutNul = String.raw`if(contains(line, '\u0000'), replace(replace(line, '\\', '\u005C'), '\u0000', '\uFFFD'), line)`;
  return `(SELECT ${withoutNul} AS line, number FROM ${await numberedLines(db, path)} WHERE line <> '')`;
}

/** A file with an object on each line. Its header is every key that any of them has. */
export async function jsonLinesInput(db: Runner, path: string): Promise<Input> {
  const complaint = `${literal(`In ${path}, line `)} || number || ' is not a JSON object.'`;
  const keysOf = String.raw`CASE WHEN regexp_matches(line, '^\s*\{') AND json_valid(line) THEN json_keys(line) ELSE error(${complaint}) END`;
  const keys = await db.rows<{ key: string }>(`
    SELECT key FROM (
      SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS position, number
      FROM (SELECT keys, min(number) AS number
        FROM (SELECT ${keysOf} AS keys, number FROM ${await objects(db, path)}) GROUP BY keys))
    GROUP BY key ORDER BY min((number, position))`);
  const text = { delimiter: '\n', skip: 0, quotedHeader: false, jsonLines: true } as const;
  return { path, files: [path], header: keys.map(({ key }) => key), text };
}

/** Reads the objects into a table of text. Lists and objects within them stay JSON. */
export async function stageJsonLines(db: Runner, { path, header, firstRows }: Input, table: string): Promise<string[]> {
  const pointers = header.map((key) => literal(`/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`));
  const cells = header.map((key, index) => `nullif(cells[${index + 1}], '') AS ${identifier(key)}`);
  await db.define(`CREATE TABLE ${table} AS
SELECT ${cells.join(', ')} FROM (SELECT line ->> [${pointers.join(', ')}] AS cells FROM ${await objects(db, path)}${limit(firstRows)})`);
  return (await db.columns(`FROM ${table}`)).map(({ name }) => name);
}
