import { sum, sumBy } from 'es-toolkit';
import { createHash, randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { SampleFiles } from '../../engine/parquet/sampleFiles';
import type { Runner } from '../../engine/runner';
import { fileList } from '../../engine/sql';
import type { Join } from '../join/join';
import { ExportFolder } from './folder';
import type { Layout } from './layout';
import { sliceBudget, writePartsLocally } from './local';
import { writePartsOnSpark, type SparkRequest } from './spark/spark';

export interface ExportRequest {
  /** The folder to write. */
  to: string;
  join: Join;
  layout: Layout;
  files: SampleFiles | undefined;
  /** Given if Spark is to do the join. */
  spark?: SparkRequest | undefined;
  /** Text that changes whenever the loaded rows could. */
  fingerprint: () => Promise<string>;
}

export interface Exported {
  rows: number;
  parts: number;
  bytes: number;
  /** Parts taken over from an interrupted export. */
  resumed: number;
}

/** Writes the join as Parquet parts that, read in name order, are sorted by node, timestamp, job start and run. */
export async function exportJoin(db: Runner, request: ExportRequest): Promise<Exported> {
  const { layout, files, spark } = request;
  const budget = sliceBudget(db, layout);
  const fingerprint = await request.fingerprint();
  const key = createHash('sha256')
    .update(JSON.stringify([fingerprint, request.join.options, layout, budget]))
    .digest('hex');
  // Spark cuts its parts differently each time, so they never mix with those of another run.
  const folder = await ExportFolder.claim(request.to, spark ? randomUUID() : key);
  try {
    const finished = await readableParts(db, folder);
    const job = { layout, join: request.join, files, folder: folder.staging, finished };
    await (spark ? writePartsOnSpark(db, job, spark) : writePartsLocally(db, job, budget));
    if ((await request.fingerprint()) !== fingerprint)
      throw new Error('The input changed during the export. Load it again.');

    const counted = await countRows(db, folder.staging, await folder.parts());
    const filled = counted.filter(({ rows }) => rows > 0);
    const parts = (filled.length > 0 ? filled : counted.slice(0, 1)).map(({ name }) => name);
    const sizes = await Promise.all(parts.map(async (name) => (await stat(join(folder.staging, name))).size));
    await folder.publish(parts);
    return {
      rows: sumBy(counted, ({ rows }) => rows),
      parts: parts.length,
      bytes: sum(sizes),
      resumed: finished.length,
    };
  } catch (error) {
    await folder.abandon().catch(() => undefined);
    throw error;
  }
}

/** A power cut can leave a part with its name but not its bytes. */
async function readableParts(db: Runner, folder: ExportFolder): Promise<string[]> {
  const readable: string[] = [];
  for (const name of await folder.parts()) {
    if (await countRows(db, folder.staging, [name]).catch(() => undefined)) readable.push(name);
  }
  return readable;
}

async function countRows(db: Runner, folder: string, names: string[]): Promise<{ name: string; rows: number }[]> {
  const paths = fileList(names.map((name) => join(folder, name)));
  return db.rows(
    `SELECT parse_filename(file_name) AS name, num_rows AS "rows" FROM parquet_file_metadata(${paths}) ORDER BY name`,
  );
}
