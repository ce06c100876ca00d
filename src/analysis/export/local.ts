import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import type { SampleFiles } from '../../engine/parquet/sampleFiles';
import { literal, readFiles } from '../../engine/sql';
import type { Join } from '../join/join';
import { columnsOf, partName, type Layout } from './layout';
import { lookUpBucket, PartWriter } from './part';
import { Regrouping } from './regroup';
import { cut, type Slice } from './slices';
import { samplesBetween, Survey } from './survey';
import { sortableBytes, Workers } from './workers';

/** What an engine is given: it writes `part-*.parquet` files, sorted when read in name order, into `folder`. */
export interface PartsJob {
  layout: Layout;
  join: Join;
  files: SampleFiles | undefined;
  folder: string;
  /** The parts that an interrupted run of the same job finished. */
  finished: string[];
}

const MOST_SLICE_ROWS = 2_000_000;

/** The rows of samples that go into one part. It fixes the parts, so only an export with the same can resume. */
export function sliceBudget(db: Runner, layout: Layout): number {
  const rowBytes = 8 * columnsOf(layout, 'sample').length + 60;
  return Math.min(MOST_SLICE_ROWS, Math.ceil(sortableBytes(db.database.limits) / rowBytes));
}

/** Writes the parts with DuckDB, using what order the input has. */
export async function writePartsLocally(db: Runner, job: PartsJob, budget: number): Promise<void> {
  const scratch = await mkdtemp(join(db.database.scratch, 'export-'));
  try {
    db.announce('Looking at how the samples are laid out');
    const files = job.files ?? (await spill(db, join(scratch, 'samples.parquet')));
    const { name, wanted, direct, contents } = await Survey.use(db, files, async (survey) => {
      const slices = cut(await survey.nodes(job.join.stacked), budget);
      const name = ({ index }: Slice): string => partName(index, slices.length);
      const wanted = slices.filter((slice) => !job.finished.includes(name(slice)));
      const direct = wanted.length > 0 ? await survey.readings(wanted) : [];
      return { name, wanted, direct, contents: direct ? [] : await survey.contents() };
    });
    if (wanted.length === 0) return;

    const writer = await PartWriter.create(db, job.layout, job.join, join(scratch, 'holders'));
    await Workers.use(db, async (workers) => {
      const regrouping = new Regrouping(db, workers, scratch, budget);
      const readings = direct ?? (await regrouping.run(files, contents, wanted, lookUpBucket(job.join)));
      await workers.each('Writing the joined rows', [...wanted.entries()], (own, [place, slice]) =>
        // A slice that no job's buckets reach has no samples left after regrouping.
        writer.write(
          own,
          slice,
          readings[place] ?? { query: samplesBetween(files, [0], 0, -1) },
          join(job.folder, name(slice)),
        ),
      );
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Workers cannot see the session's memory, where samples read from text are. */
async function spill(db: Runner, path: string): Promise<SampleFiles> {
  await db.run(`COPY hpcnb.samples TO ${literal(path)} (FORMAT parquet)`);
  return {
    paths: [path],
    select: () => `SELECT *, 0 AS hpcnb_file, file_row_number AS hpcnb_row FROM ${readFiles([path])}`,
  };
}
