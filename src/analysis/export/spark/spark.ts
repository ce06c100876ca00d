import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { fileList, identifier, literal, readFiles, selectList } from '../../../engine/sql';
import { bucketed, matches } from '../../join/match';
import { SHARED_SPANS, SHARES } from '../../join/shares';
import { chooseBucket } from '../../join/spans';
import { hasShares, partName, selectSide, type Layout } from '../layout';
import type { PartsJob } from '../local';
import { checkMaster, type Cluster } from './cluster';
import { hadoopPath, spark, sparkName } from './dialect';
import { SHARED_FILES } from './failure';
import { samplesInPlace, type SampleMapping } from './inPlace';
import { submit } from './submit';
import { stage } from './tables';

export interface SparkRequest {
  cluster: Cluster;
  /** Only Parquet samples from one source have one. */
  mapping: SampleMapping | undefined;
}

/** Writes the parts on a Spark cluster. What it needs besides the samples goes through the export's own folder. */
export async function writePartsOnSpark(db: Runner, job: PartsJob, { cluster, mapping }: SparkRequest): Promise<void> {
  await checkMaster(cluster.master, db.task.signal);
  // A new name each time: a worker of a stopped application may still be writing under the last one.
  const work = join(job.folder, `spark-${randomUUID()}`);
  await mkdir(work);
  try {
    db.announce('Preparing the allocations for Spark');
    const holders = await prepareHolders(db, job);
    const spans = await stage(db, bucketed(`(${holders.spans})`, holders.bucket), join(work, 'spans.parquet'));
    const jobs = await stage(db, holders.jobs, join(work, 'jobs.parquet'));
    let samples = mapping && (await samplesInPlace(db, mapping));
    if (!samples) {
      db.announce('Copying the samples for Spark');
      samples = await stage(db, 'FROM hpcnb.samples', join(work, 'samples.parquet'));
    }

    const query = await joinQuery(db, job.layout, holders.bucket);
    db.task.onSql?.(`-- On Spark\n${query}`);
    const output = join(work, 'joined');
    const rows = await submit(db, cluster, { tables: { samples, spans, jobs }, query, output: hadoopPath(output) });
    await collectParts(db, job.folder, await typesOf(db, job.layout, holders), await writtenFiles(db, output, rows));
  } finally {
    await rm(work, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Queries for the small side of the join, with the layout's columns, and the bucket width that suits it. */
interface Holders {
  spans: string;
  jobs: string;
  bucket: number;
}

async function prepareHolders(db: Runner, { layout, join }: PartsJob): Promise<Holders> {
  const shared = hasShares(layout);
  if (shared) await db.connection.deferred.fill(db, SHARES);
  const keys = ['node', 'run_id AS hpcnb_run', 'from_time', 'until_time'];
  return {
    spans: `SELECT ${selectList([...keys, ...selectSide(layout, 'allocation')])}
FROM ${shared ? SHARED_SPANS : 'hpcnb.spans'} WHERE from_time < until_time`,
    jobs: `SELECT ${selectList(['run_id AS hpcnb_run', ...selectSide(layout, 'job')])}\nFROM hpcnb.jobs`,
    bucket: shared ? await chooseBucket(db, SHARED_SPANS) : join.bucket,
  };
}

async function joinQuery(db: Runner, layout: Layout, bucket: number): Promise<string> {
  const sampleNames = new Map((await db.columns('FROM hpcnb.samples')).map(({ name }) => [identifier(name), name]));
  const aliases = { sample: 'reading', allocation: 'span', job: 'job' };
  const columns = layout.columns.map(({ name, side, sql }) => {
    const source = side === 'sample' ? sampleNames.get(sql) : name;
    if (source === undefined) throw new Error(`Spark cannot compute the column ${name}. Use engine: duckdb.`);
    return `${aliases[side]}.${sparkName(source)} AS ${sparkName(name)}`;
  });
  return `SELECT ${selectList(columns)}
FROM samples reading
JOIN spans span ON ${matches('reading', 'span', bucket, spark)}
JOIN jobs job ON job.hpcnb_run = span.hpcnb_run
ORDER BY ${layout.order.map(sparkName).join(', ')}`;
}

/** Spark's files, in the order of their rows. A worker that wrote to a disk of its own raises no error in Spark. */
async function writtenFiles(db: Runner, folder: string, rows: number): Promise<string[]> {
  // By the number of the partition, then of the file within it; both can outgrow their padding.
  const { compare } = new Intl.Collator('en', { numeric: true });
  const names = (await readdir(folder)).filter((name) => /^part-.*\.parquet$/.test(name));
  const files = names.sort(compare).map((name) => join(folder, name));
  const count = `SELECT sum(num_rows) AS found FROM parquet_file_metadata(${fileList(files)})`;
  const found = files.length > 0 ? (await db.row<{ found: number }>(count)).found : 0;
  if (found !== rows || files.length === 0)
    throw new Error(`Spark's workers wrote ${rows} rows, but ${found} arrived in ${folder}. ${SHARED_FILES}`);
  return files;
}

/** Gives the files their names as parts. Columns of types that Spark lacks are first cast back. */
async function collectParts(db: Runner, folder: string, types: Map<string, string>, files: string[]): Promise<void> {
  const casts = (await db.columns(`FROM ${readFiles(files.slice(0, 1))}`))
    .filter(({ name, type }) => type !== types.get(name))
    .map(({ name }) => `${identifier(name)}::${types.get(name)} AS ${identifier(name)}`);
  for (const [index, file] of files.entries()) {
    if (casts.length > 0) {
      db.announce('Restoring the types that Spark lacks', index / files.length);
      await db.run(`COPY (SELECT * REPLACE (${casts.join(', ')}) FROM ${readFiles([file])})
        TO ${literal(file)} (FORMAT parquet, PRESERVE_ORDER true, USE_TMP_FILE true)`);
    }
    await rename(file, join(folder, partName(index, files.length)));
  }
}

async function typesOf(db: Runner, layout: Layout, { spans, jobs }: Holders): Promise<Map<string, string>> {
  const columns = [
    ...(await db.columns(spans)),
    ...(await db.columns(jobs)),
    ...(await db.columns(`SELECT ${selectList(selectSide(layout, 'sample'))} FROM hpcnb.samples`)),
  ];
  return new Map(columns.map(({ name, type }) => [name, type]));
}
