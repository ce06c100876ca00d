import { partition } from 'es-toolkit';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Runner } from '../../engine/runner';
import { fileList, readFiles } from '../../engine/sql';
import type { Input, LoadContext } from '../format';
import { Client, Unavailable } from './client';
import { Fetcher } from './fetcher';
import { inWords, periodOf } from './period';
import { queriesFor, type Query } from './queries';
import type { Labels, Points, Series } from './series';
import { Store, type Period, type Piece } from './store';

const KEEP = 'prometheus-data';
const STEP_SECONDS = 60;

/** Adds a server's series to `points`, fetching what has not been kept. The kept files become those of `input`. */
export async function readServer(
  db: Runner,
  input: Input,
  context: LoadContext,
  work: string,
  points: Points,
): Promise<void> {
  const { path: server, options = { path: server } } = input;
  const step = options.step ?? STEP_SECONDS;
  const keep = resolve(context.folder, options.keep ?? KEEP);
  const queries = queriesFor(options, step);
  const period = await periodOf(db, input, context.earlier ?? [], step);
  const fetcher = new Fetcher(db, new Client(server, db.task.signal, context.credentials), step, work);

  const before = points.series.length;
  const empties: Piece[] = [];
  let isPartial = !fetcher.isPast(period);
  for (const query of queries) {
    const pieces = await fetcher
      .complete(new Store(keep, server, query, step), query, period)
      .catch((error: unknown) => {
        if (!(error instanceof Unavailable)) throw error;
        throw new Error(
          `${error.message}\n${keep} does not hold all of ${query.name} from ${inWords(period)}. The next run goes on from what it holds.`,
        );
      });
    isPartial ||= pieces.some(({ warnings }) => warnings.length > 0);
    const [filled, empty] = partition(pieces, (piece) => piece.points > 0);
    empties.push(...empty);
    input.files.push(...filled.map(({ path }) => path).sort());
    if (filled.length > 0) await addKept(db, filled, period, { input, query, work }, points);
    else if (query.given) fetcher.notes.add(`${server} has no data for ${query.name} from ${inWords(period)}.`);
    for (const piece of pieces) {
      for (const warning of piece.warnings)
        fetcher.notes.add(`${query.name} may be incomplete from ${inWords(piece)}. Prometheus warned: ${warning}`);
      for (const info of piece.infos) fetcher.notes.add(`${query.name}: ${info}`);
    }
  }
  if (points.series.length === before) {
    const asked = options.queries ? 'the queries' : 'the ready mappings';
    const advice = `Check the period against the server's retention, or give ${options.queries ? 'other' : 'your own'} queries.`;
    throw new Error(
      [
        `${server} has no data for ${asked} from ${inWords(period)}. ${advice}`,
        ...[...fetcher.notes].filter((note) => note.includes('warned')),
      ].join('\n'),
    );
  }
  // Only now, since a server that has nothing at all is more likely the wrong one, or not ready.
  input.emptyFiles = [...empties, ...(await fetcher.keepEmpties())].map(({ path }) => path);
  input.isFetchedWhole = !isPartial && !fetcher.outage;
  points.notes.push(
    `The samples of ${server}, every ${step} s from ${inWords(period)}, are kept in ${keep}.`,
    ...fetcher.notes,
  );
}

async function addKept(
  db: Runner,
  pieces: Piece[],
  period: Period,
  { input, query, work }: { input: Input; query: Query; work: string },
  points: Points,
): Promise<void> {
  const rows = `(FROM ${readFiles(pieces.map(({ path }) => path))}
    WHERE timestamp BETWEEN epoch_ms(${period.first * 1000}) AND epoch_ms(${period.last * 1000}))`;
  const found = await db.rows<Pick<Series, 'size' | 'first' | 'last'> & { text: string }>(`
    SELECT labels AS text, count(*) AS size, epoch(min(timestamp)) AS first, epoch(max(timestamp)) AS last FROM ${rows} GROUP BY labels ORDER BY labels`);
  if (found.length === 0) return;
  const firstId = (points.series.at(-1)?.id ?? 0) + 1;
  const ids = join(work, `ids-${firstId}.json`);
  await writeFile(
    ids,
    found.map(({ text }, index) => `${JSON.stringify({ series: firstId + index, labels: text })}\n`).join(''),
  );
  for (const [index, { text, ...extent }] of found.entries())
    points.series.push({
      ...extent,
      id: firstId + index,
      labels: JSON.parse(text) as Labels,
      input,
      alias: query.alias,
      fallback: query.name,
    });
  points.selects.push(`SELECT series, epoch_ms(timestamp) AS time, value FROM ${rows}
    JOIN read_ndjson(${fileList([ids])}, columns = {series: 'INTEGER', labels: 'VARCHAR'}, hive_partitioning = false) USING (labels)`);
}
