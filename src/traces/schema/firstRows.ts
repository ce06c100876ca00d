import type { Runner } from '../../engine/runner';
import type { TraceFormat } from '../format';
import { NothingFound, recogniseInputs, type Recognised } from '../input/open';
import { loadTrace, type Trace } from '../load';
import { ownFormat } from './format';
import { tableFor } from './match';
import type { TraceSchema } from './types';

/** How much of each table a quick look reads. */
export const FIRST = { rows: 2000, files: 5 };

/** The files at some paths that a schema describes. */
export async function ownInputs(db: Runner, schema: TraceSchema, paths: string[]): Promise<Recognised[]> {
  const format = ownFormat(schema);
  try {
    const { inputs } = await recogniseInputs(
      db,
      paths.map((path) => ({ path })),
      [format],
    );
    return inputs.filter((each) => each.format === format);
  } catch (error) {
    if (error instanceof NothingFound) return [];
    throw error;
  }
}

/** Paths that give these inputs again. Loose Parquet files of one table go by the name of the first. */
export function pathsOf(inputs: Pick<Recognised, 'input'>[]): string[] {
  return inputs.flatMap(({ input: { path, files } }) => (files.includes(path) ? files : path));
}

/** The start of one table's inputs. */
export function firstRows(inputs: Recognised[]): Recognised[] {
  return inputs
    .slice(0, FIRST.files)
    .map(({ input, format }) => ({ input: { ...input, firstRows: FIRST.rows }, format }));
}

/** Loads the start of each table into the common model. */
export function loadFirstRows(db: Runner, schema: TraceSchema, inputs: Recognised[], folder: string): Promise<Trace> {
  const whole = ownFormat(schema);
  const format: TraceFormat = {
    ...whole,
    load: (db, given, context) =>
      whole.load(
        db,
        given.map((input) => ({ ...input, firstRows: FIRST.rows })),
        context,
      ),
  };
  const chosen = schema.tables.flatMap((table) =>
    firstRows(inputs.filter(({ input }) => tableFor(schema, input.header, input.path) === table)),
  );
  return loadTrace(db, { folder, format, paths: pathsOf(chosen).map((path) => ({ path })) });
}
