import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { columnsOf, type Layout } from './layout';
import { PartWriter } from './part';
import { Regrouping } from './regroup';
import { inSlice, readExtents, REGROUP_COST, survey, type SampleFiles, type Slice, type Survey } from './slices';
import { inParallel, workerCount } from './workers';

/** What an engine is given: it writes `part-*.parquet` files, sorted when read in name order, into `folder`. */
export interface PartsJob {
  layout: Layout;
  /** The bucket width for `hpcnb.export_spans`. */
  bucket: number;
  files: SampleFiles | undefined;
  folder: string;
  /** The parts that an interrupted run of the same job finished. */
  finished: string[];
}

/** Sorting takes about twice this, for all workers together. */
const SORT_BYTES = 600e6;
const MOST_SLICE_ROWS = 2_000_000;

/** The rows of samples that go into one part. It fixes the parts, so only an export with the same can resume. */
export function sliceBudget(db: Runner, layout: Layout): number {
  const bytes = Math.min(SORT_BYTES, db.database.limits.memory / 4) / Math.max(2, workerCount(db));
  return Math.min(MOST_SLICE_ROWS, Math.ceil(bytes / (8 * columnsOf(layout, 'sample').length + 60)));
}

/** Writes the parts with DuckDB, using what order the input has. */
export async function writePartsLocally(db: Runner, job: PartsJob, budget: number): Promise<void> {
  db.announce('Looking at how the samples are laid out');
  const found = await survey(db, job.files, budget);
  // With nothing to join, one empty part still gives the columns.
  const slices = found.slices.length > 0 ? found.slices : [{ index: 0, first: '', last: '', rows: 0, extents: [] }];
  const name = ({ index }: Slice): string =>
    `part-${String(index).padStart(Math.max(5, String(slices.length).length), '0')}.parquet`;
  const wanted = slices.filter((slice) => !job.finished.includes(name(slice)));

  const scratch = await mkdtemp(join(db.database.scratch, 'regroup-'));
  try {
    const { select, inOrder } = await reader(db, job.files, found, wanted, new Regrouping(scratch, budget));
    const writer = new PartWriter(job.layout, job.bucket);
    await inParallel(db, 'Writing the joined rows', wanted, (own, slice) =>
      writer.write(own, slice, select(slice), inOrder, join(job.folder, name(slice))),
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The cheapest way to each slice's samples. */
async function reader(
  db: Runner,
  files: SampleFiles | undefined,
  found: Survey,
  slices: Slice[],
  regrouping: Regrouping,
): Promise<{ select: (slice: Slice) => string; inOrder: boolean }> {
  if (files && found.grouped) return { select: (slice) => readExtents(files, slice), inOrder: true };
  if (!files || slices.length <= REGROUP_COST) {
    return { select: (slice) => `FROM hpcnb.samples WHERE ${inSlice(slice)}`, inOrder: found.grouped };
  }
  await regrouping.run(db, files, found.fileRows, slices);
  return { select: (slice) => regrouping.select(slice) ?? 'FROM hpcnb.samples LIMIT 0', inOrder: false };
}
