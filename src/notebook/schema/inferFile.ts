import { dirname } from 'node:path';
import type { LimitSettings } from '../../engine/limits';
import type { Task } from '../../engine/runner';
import { inferSchema } from '../../traces/schema/infer/infer';
import { Session } from '../session';
import { schemaText } from './source';

/** The name and text of a new schema for some files. What is left to review stands at its top. */
export async function inferFile(
  paths: string[],
  limits: LimitSettings,
  task: Task,
): Promise<{ name: string; text: string }> {
  const session = await Session.open({ folder: dirname(paths[0] ?? ''), limits });
  const { schema, notes } = await session.connection
    .use(task, (db) => inferSchema(db, paths))
    .finally(() => session.close());
  const comments = ['Inferred from the first rows of its files. Review the keys, units and mapping.', ...notes];
  return { name: `${schema.name}.trace.yaml`, text: schemaText(schema, comments) };
}
