import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { isElapsed } from '../../protocol/elapsed';
import type { Input, LoadContext, Mapping, Time } from '../format';
import { schemaFormat } from '../schema/format';
import { tableFor } from '../schema/match';
import schema from './batsim.trace.yaml';
import { openJson } from './claim';
import { defineIntervalSets } from './intervals';
import { JOB_ENERGY } from './jobEnergy';
import { refuseBadRows } from './refusals';
import { groupRuns } from './runs';

/** Reads the files of any number of runs through the schema. With several, a node is named `RUN:HOST`. */
export async function loadRuns(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  const runs = groupRuns(inputs.map((input) => ({ ...input, table: tableFor(schema, input.header)?.name ?? '' })));
  const ofFile = new Map<string, Record<string, string>>();
  for (const [simulation, files] of runs) {
    const writer = files.some(isBatsimPy) ? 'batsim-py' : 'batsim';
    for (const { path } of files) ofFile.set(path, { simulation, writer });
  }

  await defineIntervalSets(db);
  await db.run(`CREATE OR REPLACE MACRO host_prefix(simulation) AS ${runs.size > 1 ? "simulation || ':'" : "''"}`);
  const own = structuredClone(schema);
  const mapping = await schemaFormat(own).load(db, inputs, {
    ...context,
    // Each file is read through the schema before the next is opened, so the schema can name its run.
    open(input) {
      for (const column of own.tables.flatMap(({ columns }) => columns)) {
        const value = ofFile.get(input.path)?.[column.name];
        if (value) column.sql = literal(value);
      }
      const isJson = !input.text && input.parquetOptions === undefined;
      return isJson ? openJson(db, input, context.relation()) : context.open(input);
    },
  });
  await refuseBadRows(db, mapping);

  if (await hasUnixTimes(db, mapping))
    for (const { times = {} } of mapping.sources) for (const time of Object.values<Time>(times)) time.elapsed = false;
  return { ...mapping, jobEnergy: mapping.views?.batsim_jobs && JOB_ENERGY };
}

/** The two writers give some files the same header, so any file of a run speaks for all. */
function isBatsimPy({ header }: Input): boolean {
  const has = (name: string): boolean => header.includes(name);
  return (has('final_state') && !has('metadata')) || ['mean_pp_slowdown', 'energy_waste', 'nb_unavailable'].some(has);
}

/** Real clusters' logs are also written in this layout. */
async function hasUnixTimes(db: Runner, { views }: Mapping): Promise<boolean> {
  if (!views?.batsim_jobs) return false;
  const { first } = await db.row<{ first: number | null }>(
    `SELECT min(submission_time) AS first FROM (${views.batsim_jobs})`,
  );
  return !isElapsed((first ?? 0) * 1000);
}
