import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { PlacedError } from '../../engine/errors';
import { isDataset, validateDataset } from '../../traces/schema/powerBi';
import type { TraceSchema } from '../../traces/schema/types';
import { validateSchema } from '../../traces/schema/validate';
import { MAX_YAML_CHARACTERS, parseYaml } from '../file/yaml';

/** Reads the text of a `.trace.yaml` file or a Power BI dataset. `schema` is there if its shape is right. */
export function parseSchema(text: string): { schema?: TraceSchema; problems: PlacedError[] } {
  try {
    const yaml = parseYaml(text);
    const { schema, problems } = isDataset(yaml.value) ? validateDataset(yaml.value) : validateSchema(yaml.value ?? {});
    const placed = problems.map(({ path, message }) => {
      const words = /^[a-z]/.test(message) ? ` ${message}` : `: ${message}`;
      return new PlacedError(`${path.join('.') || 'The schema'}${words}.`, yaml.place(path));
    });
    return { schema, problems: placed };
  } catch (error) {
    return { problems: [error instanceof PlacedError ? error : new PlacedError((error as Error).message)] };
  }
}

export async function readSchema(path: string): Promise<TraceSchema> {
  // No character takes more than four bytes, so a longer file is refused by its start.
  const bytes = await buffer(createReadStream(path, { end: 4 * MAX_YAML_CHARACTERS })).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === 'ENOENT' ? new Error(`There is no schema file ${path}.`) : error;
    },
  );
  const text = bytes.toString();
  const { schema, problems } = parseSchema(text);
  if (schema && problems.length === 0) return schema;
  const lineOf = ({ span }: PlacedError): number => text.slice(0, span?.start ?? 0).split('\n').length;
  throw new Error(problems.map((problem) => `${path}:${lineOf(problem)}: ${problem.message}`).join('\n'));
}
