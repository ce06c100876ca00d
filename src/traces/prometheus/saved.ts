import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { Runner } from '../../engine/runner';
import type { Input } from '../format';
import { bytesOf } from '../input/lines';
import { firstName } from '../input/names';
import { readPoints, writePoints } from './pointFile';
import { BadResponse } from './response';
import type { Points, Series } from './series';

/** Reads saved responses, whose points go to a file in `work`. */
export function readSaved(db: Runner, inputs: Input[], work: string): Promise<Points> {
  const csv = join(work, 'saved.csv');
  return writePoints(csv, async (writer) => {
    const series: Series[] = [];
    const notes: string[] = [];
    for (const [index, input] of inputs.entries()) {
      const { path } = input;
      db.announce(`Reading ${path}`, index / inputs.length);
      const response = await writer.add(textOf(db, path)).catch((error: unknown) => {
        throw error instanceof BadResponse ? new Error(`${path} ${error.message}.`) : error;
      });
      if (response.failure !== undefined)
        throw new Error(`${path} holds no data, because its query failed: ${response.failure}`);
      const fallback = firstName(path);
      for (const found of response.series) series.push({ ...found, input, fallback, alias: input.options?.metric });
      notes.push(
        ...response.warnings.map((warning) => `${path} may be incomplete. Prometheus warned: ${warning}`),
        ...response.infos.map((info) => `${path}: ${info}`),
      );
      if (response.series.length === 0) notes.push(`${path} holds no samples: its query matched nothing.`);
    }
    return { series, selects: [readPoints(csv)], notes };
  });
}

async function* textOf(db: Runner, path: string): AsyncIterable<string> {
  const decoder = new StringDecoder();
  for await (const chunk of bytesOf(db, path)) yield decoder.write(chunk);
}
