import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { identifier, limit, literal, textFileList } from '../../engine/sql';
import type { Input } from '../format';

export const JSON_LINES = /\.(jsonl|ndjson)(\.gz)?$/i;

/** A query for each line's object, or an error that names the line that holds none. */
function objects(path: string): string {
  const complaint = `${literal(`In ${path}, line `)} || number || ' is not a JSON object.'`;
  return `SELECT CASE WHEN starts_with(line, '{') AND json_valid(line) THEN line::JSON ELSE error(${complaint}) END AS object, number
FROM (SELECT trim(line, chr(9) || chr(13) || ' ') AS line, number FROM ${lines(path)}) WHERE line <> ''`;
}

/** A text file as the table `(line, number)`. */
export function lines(path: string): string {
  return `read_csv(${textFileList([path])}, columns = {line: 'VARCHAR'}, header = false, auto_detect = false, delim = chr(1),
  quote = '', escape = '', strict_mode = false, hive_partitioning = false) WITH ORDINALITY AS lines(line, number)`;
}

/** A file with an object on each line. Its header is every key that any of them has. */
export async function jsonLinesInput(db: Runner, path: string): Promise<Input> {
  const keys = await db
    .rows<{ key: string }>(
      `SELECT key FROM (
      SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS position, number
      FROM (SELECT json_keys(object) AS keys, min(number) AS number FROM (${objects(path)}) GROUP BY keys))
      GROUP BY key ORDER BY min((number, position))`,
    )
    .catch((error: unknown) => {
      throw error instanceof SqlError && !error.message.includes(path)
        ? new Error(`${path} cannot be read. ${error.message}`)
        : error;
    });
  const text = { delimiter: '\n', skip: 0, quotedHeader: false, jsonLines: true } as const;
  return { path, files: [path], header: keys.map(({ key }) => key), text };
}

/** Reads the objects into a table of text. Lists and objects within them stay JSON. */
export async function stageJsonLines(db: Runner, { path, header, firstRows }: Input, table: string): Promise<string[]> {
  const pointers = header.map((key) => literal(`/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`));
  const cells = header.map((key, index) => `nullif(cells[${index + 1}], '') AS ${identifier(key)}`);
  await db.define(`CREATE TABLE ${table} AS
SELECT ${cells.join(', ')} FROM (SELECT object ->> [${pointers.join(', ')}] AS cells FROM (${objects(path)})${limit(firstRows)})`);
  return (await db.columns(`FROM ${table}`)).map(({ name }) => name);
}
