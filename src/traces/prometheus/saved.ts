import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Runner } from '../../engine/runner';
import type { Input } from '../format';
import { readPoints, writePoints } from './pointFile';
import { BadResponse } from './response';
import type { Points, Series } from './series';

/** Reads saved responses, whose points go to the file `csv`. */
export function readSaved(db: Runner, inputs: Input[], csv: string): Promise<Points> {
  return writePoints(csv, async (writer) => {
    const series: Series[] = [];
    const notes: string[] = [];
    for (const [index, input] of inputs.entries()) {
      const { path } = input;
      db.announce(`Reading ${path}`, index / inputs.length);
      const response = await writer.add(textOf(path, db.task.signal)).catch((error: NodeJS.ErrnoException) => {
        if (error instanceof BadResponse) throw new Error(`${path} ${error.message}.`);
        throw error.code?.startsWith('Z_') ? new Error(`${path} cannot be unpacked: ${error.message}.`) : error;
      });
      if (response.failure !== undefined)
        throw new Error(`${path} holds no data, because its query failed: ${response.failure}`);
      const fallback = basename(path).replace(/(?<=.)\..*/, '');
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

function textOf(path: string, signal: AbortSignal): Readable {
  const file = createReadStream(path, { signal });
  // An error reaches whoever reads the last stream.
  return (
    /\.gz$/i.test(path) ? pipeline(file, createGunzip({ chunkSize: 1 << 16 }), () => undefined) : file
  ).setEncoding('utf8');
}
