import { dirname } from 'node:path';
import { exactText } from '../engine/results/text';
import type { Runner } from '../engine/runner';
import type { TraceFacts } from '../protocol/parquet';
import type { AllocationSource, Source, TraceFormat } from './format';
import { findCandidates } from './input/find';
import { recogniseInputs } from './input/open';
import { isJobTable } from './plain/jobs';

const MOST_NEIGHBOURS = 100;

/** The time range and the nodes of one table, which `query` reads. Needs the trace functions. */
export async function surveyTable(db: Runner, format: TraceFormat, path: string, query: string): Promise<TraceFacts> {
  await db.run(`CREATE TEMP VIEW surveyed AS ${query}`);
  const types = await db.types('FROM surveyed');
  const input = { path, files: [], header: [...types.keys()] };
  let made = 0;
  await db.run('CREATE SCHEMA IF NOT EXISTS hpcnb');
  const { sources } = await format.load(db, [input], {
    folder: dirname(path),
    relation: () => `hpcnb.surveyed_${++made}`,
    open: () => Promise.resolve({ input, relation: 'surveyed', types }),
  });
  const source = sources.find((each) => each.holds !== 'allocations');
  if (!source) throw new Error('This table holds no jobs, samples or nodes.');
  const { first = 'NULL', last = 'NULL', node } = extentOf(source);
  const facts = await db.row<Omit<TraceFacts, 'holds'>>(
    `SELECT ${exactText('min(first)', 'TIMESTAMP')} AS "from", ${exactText('max(last)', 'TIMESTAMP')} AS "to",
      ${node ? 'count(DISTINCT node)' : 'NULL'} AS nodes
    FROM (SELECT ${first} AS first, ${last} AS last, ${node ?? 'NULL'} AS node FROM ${source.from})`,
  );
  return { ...facts, holds: source.holds };
}

function extentOf(source: Exclude<Source, AllocationSource>): Record<'first' | 'last' | 'node', string | undefined> {
  switch (source.holds) {
    case 'samples':
      return { first: source.times.timestamp.sql, last: source.times.timestamp.sql, node: source.node };
    case 'nodes':
      return { first: undefined, last: undefined, node: source.fields.node };
    case 'jobs': {
      const hosts = source.fields.host_list;
      // The NULL keeps the row, and so the times, of a job that has no hosts.
      const node = hosts && `unnest(list_append(expand_hosts(${hosts}), NULL))`;
      return { first: source.times.start_time?.sql, last: source.times.end_time?.sql, node };
    }
  }
}

/** A file or folder beside `path` that holds the other side of the join, of the same format if there is one. */
export async function findPartner(
  db: Runner,
  format: TraceFormat,
  path: string,
  header: string[],
): Promise<string | undefined> {
  const side = (of: TraceFormat, columns: string[]): string | undefined =>
    isJobTable(columns) ? 'jobs' : hasTimes(of, columns) ? 'samples' : undefined;
  const own = side(format, header);
  if (!own) return undefined;
  const { candidates } = await findCandidates(dirname(path));
  let other: string | undefined;
  for (const candidate of candidates
    .filter((each) => each.parquet || /\.(csv|tsv|psv|txt)(\.gz)?$/i.test(each.path))
    .slice(0, MOST_NEIGHBOURS)) {
    // Most neighbours are not traces, which is a failure to `load` and none here.
    const [found] = await recogniseInputs(db, [candidate]).then(
      ({ inputs }) => inputs,
      () => [],
    );
    db.task.signal.throwIfAborted();
    if (!found || (side(found.format, found.input.header) ?? own) === own) continue;
    if (found.format === format) return candidate.path;
    other ??= candidate.path;
  }
  return other;
}

/** A format's list of nodes has none. */
function hasTimes(format: TraceFormat, header: string[]): boolean {
  return format.schemaOf?.(header)?.columns.some(({ type }) => type.startsWith('TIMESTAMP')) ?? true;
}
