import { sortBy, sumBy, uniq } from 'es-toolkit';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { literal, readFiles } from '../../engine/sql';
import { eachBatch, storeFolder } from '../../engine/stored';
import { counted } from '../../protocol/counted';
import { CLASH, describePart, readingsOf, samplesOf, type Part } from './batch';
import type { Column } from './columns';
import { bySeries } from './pointFile';
import { groupBy, labelText } from './series';

/** Nodes are taken a few at a time, so that memory does not grow with the input. */
const BATCH_POINTS = 1_000_000;

/** Writes the points of `selects` as Parquet files with a row for each node and instant, in that order. Each file has nodes of its own. */
export async function assemble(
  db: Runner,
  selects: string[],
  columns: Column[],
  work: string,
  notes: string[],
): Promise<{ files: string[]; nodes: string[][] }> {
  if (columns.length === 0) return { files: [], nodes: [] };
  const out = await storeFolder(db);
  const parts = columns
    .flatMap(({ parts, rule }, column) =>
      parts.map((series) => ({ column, rule, series, node: series[0]?.node ?? '' })),
    )
    .map((each, part) => ({ ...each, part }));
  const batches = inBatches(parts);
  db.announce('Sorting the series by node');
  const numbered = await numberPoints(db, selects, batches, work);

  const files: string[] = [];
  let [nonNumbers, unseen] = [0, 0];
  await eachBatch(db, 'Making samples of the series', batches, async (batch, index) => {
    const points = `(FROM ${readFiles([numbered])} WHERE batch = ${index})`;
    const described = join(work, 'parts.json');
    await writeFile(described, batch.map(describePart).join(''));
    const file = join(out, `part-${String(index).padStart(6, '0')}.parquet`);
    const readings = readingsOf(
      points,
      described,
      batch.some(({ rule }) => rule.counter),
    );
    // A table would stay in memory until the load's transaction ends.
    const staged = join(work, `readings-${index}.parquet`);
    const stagedTable = readFiles([staged]);
    const sql = `COPY (${readings}) TO ${literal(staged)};\nCOPY (${samplesOf(stagedTable, columns)}) TO ${literal(file)}`;
    await (index === 0 ? db.define(sql) : db.run(sql)).catch((error: Error) => {
      const [, part, detail = ''] = CLASH.exec(error.message) ?? [];
      const clashing = parts[Number(part)];
      throw clashing ? clash(clashing, columns, detail) : error;
    });
    const doubts = await db.row<{ nonNumbers: number; unseen: number }>(`SELECT count(*) FILTER (unseen) AS unseen,
      (SELECT count(*) FILTER (NOT isfinite(value)) FROM ${points}) AS nonNumbers FROM ${stagedTable}`);
    nonNumbers += doubts.nonNumbers;
    unseen += doubts.unseen;
    files.push(file);
    await rm(staged);
  });
  if (nonNumbers > 0) notes.push(`NaN and infinities count as missing: ${counted(nonNumbers, 'point')}.`);
  if (unseen > 0)
    notes.push(
      `In ${counted(unseen, 'interval')}, an energy counter had the time to wrap unseen, so its power is unknown. A shorter step avoids that.`,
    );
  return { files, nodes: batches.map((batch) => uniq(batch.map(({ node }) => node))) };
}

function inBatches(parts: Part[]): Part[][] {
  const batches: Part[][][] = [];
  let size = Infinity;
  for (const own of groupBy(sortBy(parts, ['node']), ({ node }) => node).values()) {
    if (size >= BATCH_POINTS) {
      batches.push([]);
      size = 0;
    }
    batches.at(-1)?.push(own);
    for (const { series } of own) size += sumBy(series, (each) => each.size);
  }
  return batches.map((nodes) => nodes.flat());
}

/**
 * Writes the points with their batches. A series' points lie together, so reading a batch skips most of the file.
 * PARTITION_BY would hold them all in memory.
 */
async function numberPoints(db: Runner, selects: string[], batches: Part[][], work: string): Promise<string> {
  const file = join(work, 'points.parquet');
  const places: [batch: number, part: number][] = [];
  for (const [batch, parts] of batches.entries())
    for (const { part, series } of parts) for (const { id } of series) places[id] = [batch, part];
  const place = await bySeries(places, 'INTEGER[2]', join(work, 'places.json'));
  await db.run(`COPY (
    SELECT place[1] AS batch, place[2] AS part, time, value
    FROM (SELECT *, ${place} AS place FROM (${selects.join('\nUNION ALL\n')})) WHERE place IS NOT NULL)
    TO ${literal(file)} (PRESERVE_ORDER false)`);
  return file;
}

function clash({ node, column, series }: Part, columns: Column[], detail: string): Error {
  const name = columns[column]?.name;
  const origins = uniq(series.map(({ labels, input }) => `${labelText(labels)} in ${input.path}`));
  return new Error(
    `There are two values of ${name} for ${node} ${detail}. Its series are:\n${origins.slice(0, 4).join('\n')}\n` +
      'Take one with the option labels, tell the machines apart with node_names, or make them one with combine.',
  );
}
