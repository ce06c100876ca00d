import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { isElapsed } from '../../protocol/elapsed';
import type { Input, LoadContext, Mapping, Time } from '../format';
import { schemaFormat } from '../schema/format';
import { tableFor } from '../schema/match';
import type { TraceSchema } from '../schema/types';
import schema from './batsim.trace.yaml';
import { openJson } from './claim';
import { defineIntervalSets } from './intervals';
import { JOB_ENERGY } from './jobEnergy';
import { refuseBadRows } from './refusals';
import { groupRuns } from './runs';

/** Reads the files of any number of runs through the schema. With several, a node is named `RUN:HOST`. */
export async function loadRuns(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  const runs = groupRuns(inputs.map(({ path, header }) => ({ path, table: tableFor(schema, header)?.name ?? '' })));
  const computed = { simulation: new Map<string, string>(), writer: new Map<string, string>() };
  for (const [name, files] of runs) {
    const isPython = inputs.some(({ path, header }) => files.some((file) => file.path === path) && isBatsimPy(header));
    for (const { path } of files) {
      computed.simulation.set(path, name);
      computed.writer.set(path, isPython ? 'batsim-py' : 'batsim');
    }
  }

  await defineIntervalSets(db);
  await db.run(`CREATE OR REPLACE MACRO host_prefix(simulation) AS ${runs.size > 1 ? "simulation || ':'" : "''"}`);
  const mapping = await schemaFormat(withComputed(computed)).load(db, inputs, {
    ...context,
    open: (input) =>
      input.text || input.parquetOptions !== undefined ? context.open(input) : openJson(db, input, context.relation()),
  });
  await refuseBadRows(db, mapping);

  if (await hasUnixTimes(db, mapping))
    for (const { times = {} } of mapping.sources) for (const time of Object.values<Time>(times)) time.elapsed = false;
  return { ...mapping, jobEnergy: mapping.views?.batsim_jobs && JOB_ENERGY };
}

/** The two writers give some files the same header, so any file of a run speaks for all. */
function isBatsimPy(header: string[]): boolean {
  const has = (name: string): boolean => header.includes(name);
  return (has('final_state') && !has('metadata')) || ['mean_pp_slowdown', 'energy_waste', 'nb_unavailable'].some(has);
}

/** The schema, with the value that each file gives to some columns. */
function withComputed(values: Record<string, Map<string, string>>): TraceSchema {
  const copy = structuredClone(schema);
  for (const column of copy.tables.flatMap(({ columns }) => columns)) {
    const cases = [...(values[column.name] ?? [])].map(([path, text]) => `WHEN ${literal(path)} THEN ${literal(text)}`);
    if (cases.length > 0) column.sql = `CASE file_path ${cases.join(' ')} END`;
  }
  return copy;
}

/** Real clusters' logs are also written in this layout. */
async function hasUnixTimes(db: Runner, { views }: Mapping): Promise<boolean> {
  if (!views?.batsim_jobs) return false;
  const { first } = await db.row<{ first: number | null }>(
    `SELECT min(submission_time) AS first FROM (${views.batsim_jobs})`,
  );
  return !isElapsed((first ?? 0) * 1000);
}
