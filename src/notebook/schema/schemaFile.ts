import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { LineCounter } from 'yaml';
import type { PlacedError, Span } from '../../engine/errors';
import { isDataset, validateDataset } from '../../traces/schema/powerBi';
import type { TraceSchema } from '../../traces/schema/types';
import { validateSchema } from '../../traces/schema/validate';
import { MAX_YAML_CHARACTERS, parseYaml } from '../file/yaml';

export interface ParsedSchema {
  /** Null for a text with nothing but comments, undefined for one that does not parse. */
  value?: unknown;
  /** There if its shape is right. */
  schema?: TraceSchema;
  problems: { message: string; span: Span; line: number }[];
}

/** Reads the text of a `.trace.yaml` file or a Power BI dataset. */
export function parseSchema(text: string): ParsedSchema {
  const lines = new LineCounter();
  for (const { index } of text.matchAll(/^|(?<=\n)/g)) lines.addNewLine(index);
  const at = (message: string, span: Span = { start: 0, end: 0 }): ParsedSchema['problems'][number] => ({
    message,
    span,
    line: lines.linePos(span.start).line,
  });
  try {
    const yaml = parseYaml(text);
    const { value } = yaml;
    const { schema, problems } = isDataset(value) ? validateDataset(value) : validateSchema(value ?? {});
    const placed = problems.map(({ path, message }) => {
      const words = /^[a-z]/.test(message) ? ` ${message}` : `: ${message}`;
      return at(`${path.join('.') || 'The schema'}${words}.`, yaml.place(path));
    });
    return { value, schema, problems: placed };
  } catch (error) {
    return { problems: [at((error as Error).message, (error as PlacedError).span)] };
  }
}

export async function readSchema(path: string): Promise<TraceSchema> {
  // No character takes more than four bytes, so a longer file is refused by its start.
  const bytes = await buffer(createReadStream(path, { end: 4 * MAX_YAML_CHARACTERS })).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === 'ENOENT' ? new Error(`There is no schema file ${path}.`) : error;
    },
  );
  const { schema, problems } = parseSchema(bytes.toString());
  if (schema && problems.length === 0) return schema;
  throw new Error(problems.map(({ line, message }) => `${path}:${line}: ${message}`).join('\n'));
}
