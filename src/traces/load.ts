import { stat } from 'node:fs/promises';
import type { Runner } from '../engine/runner';
import { literal, selectList } from '../engine/sql';
import type { JoinedLayout, Source } from './format';
import { openTable, recogniseInputs, type PathOptions, type Recognised } from './input/open';
import { JOB_CLASSES, NODE_CLASSES } from './model/classes';
import { reconcileClocks, repeatedHourNotes } from './model/clocks';
import { createJobs } from './model/jobs';
import { Metrics } from './model/metrics';
import { createNodes } from './model/nodes';
import { createSamples, type SampleFiles } from './model/samples';
import type { GivenRole } from './roles';
import type { ColumnSchema } from './schema';

export interface LoadOptions {
  paths: PathOptions[];
  /** The metric that is node power. */
  power?: string | undefined;
  roles?: GivenRole[] | undefined;
}

/** What is known of a loaded trace, beyond its tables. */
export interface Trace {
  inputs: Recognised[];
  /** Entries of folders that were not read. */
  left: string[];
  notes: string[];
  /** Which of `jobs` and `samples` some input holds. */
  sides: string[];
  /** A sentence on how the sides' times compare. */
  clock: string;
  /** SQL for a sample's node power in watts. */
  watts: string | undefined;
  /** A select list that reads every role from the columns of `samples`. */
  roleColumns: string[];
  /** Whether samples come from Parquet of no known format, which may repeat them or have NaN for a missing value. */
  unchecked: boolean;
  sampleSchema: readonly ColumnSchema[];
  sampleFiles: SampleFiles | undefined;
  joinedLayout: JoinedLayout | undefined;
}

/** The views that `load` made, which the next one replaces. */
const MARK = 'Made by the load step';

/** Reads files into `jobs`, `allocations`, `nodes` and `samples`, in place of any that were loaded before. */
export async function loadTrace(db: Runner, options: LoadOptions): Promise<Trace> {
  const { inputs, left } = await recogniseInputs(db, options.paths);
  const earlier = await db.rows<{ name: string }>(
    `SELECT view_name AS name FROM duckdb_views() WHERE comment = '${MARK}' AND database_name = current_database()`,
  );
  for (const { name } of earlier) await db.run(`DROP VIEW ${name}`);
  await db.run('DROP SCHEMA IF EXISTS hpcnb CASCADE; CREATE SCHEMA hpcnb');

  const sources: Source[] = [];
  const ownTables = new Map<string, string[]>();
  for (const [index, recognised] of inputs.entries()) {
    const { input, format } = recognised;
    db.announce(`Reading ${input.path}`);
    const table = await openTable(db, recognised, `hpcnb.input_${index + 1}`);
    sources.push(await format.map(db, table));
    const name = format.ownName?.(input.header);
    if (name) ownTables.set(name, [...(ownTables.get(name) ?? []), `FROM ${table.relation}`]);
  }
  const notes = sources.flatMap(({ notes = [], table }) => notes.map((note) => `${table.input.path}: ${note}`));
  const clock = await reconcileClocks(db, sources);
  for (const source of sources) notes.push(...(await repeatedHourNotes(db, source)));

  db.announce('Mapping onto the common model');
  const sampleSources = sources.filter((source) => source.holds === 'samples');
  const samples = await createSamples(db, sampleSources);
  const merges = await createJobs(
    db,
    sources.filter((source) => source.holds === 'jobs'),
    samples.columns,
  );
  await createNodes(
    db,
    sources.filter((source) => source.holds === 'nodes'),
  );

  const publish = (name: string, query: string): Promise<void> =>
    db.run(`CREATE OR REPLACE VIEW ${name} AS ${query}; COMMENT ON VIEW ${name} IS '${MARK}'`);
  for (const name of ['jobs', 'allocations', 'nodes', 'samples']) await publish(name, `FROM hpcnb.${name}`);
  for (const [name, selects] of ownTables) await publish(name, selects.join(' UNION ALL BY NAME '));
  await publish('sources', await describeSources(db, inputs, sources, [...ownTables.values()].flat()));

  const sampleSchema = sampleSources.flatMap(({ schema }) => schema ?? []);
  const given = [...(options.roles ?? [])];
  if (options.power) given.push({ role: 'power', metric: options.power });
  const metrics = new Metrics(await db.columns('FROM hpcnb.samples'), sampleSchema, given);
  const roleColumns = metrics.roleColumns();
  await publish('metrics', metrics.listing());
  await publish('readings', `SELECT node, "timestamp", ${selectList(roleColumns)} FROM hpcnb.samples`);
  await publish('node_classes', NODE_CLASSES);
  await publish('job_classes', JOB_CLASSES);

  const [format, ...otherFormats] = new Set(inputs.map((each) => each.format));
  const sides = ['jobs', 'samples'].filter((side) => sources.some(({ holds }) => holds === side));
  return {
    inputs,
    left,
    notes: [...notes, ...samples.notes, ...merges],
    sides,
    clock,
    watts: metrics.read('power'),
    roleColumns,
    unchecked: sampleSources.some(({ table, schema }) => !table.input.text && !schema),
    sampleSchema,
    sampleFiles: samples.files,
    joinedLayout: sides.length === 2 && otherFormats.length === 0 ? format?.joinedLayout : undefined,
  };
}

/** A query with a row per input. Text that only the model needed is counted and freed. */
async function describeSources(db: Runner, inputs: Recognised[], sources: Source[], kept: string[]): Promise<string> {
  const rows: string[] = [];
  for (const [index, { holds, table }] of sources.entries()) {
    const { input, relation, types } = table;
    let count = `(SELECT count(*) FROM ${relation})`;
    if (input.text && !kept.includes(`FROM ${relation}`)) {
      count = String((await db.row<{ n: number }>(`SELECT ${count} AS n`)).n);
      await db.run(`DROP TABLE ${relation}; DROP TABLE IF EXISTS ${relation}_cells`);
    }
    const sizes = await Promise.all(input.files.map(async (file) => (await stat(file)).size));
    const bytes = sizes.reduce((total, size) => total + size, 0);
    rows.push(`SELECT '${holds}' AS holds, ${literal(inputs[index]?.format.name ?? '')} AS format, ${count}::BIGINT AS "rows",
      ${types.size} AS "columns", ${input.files.length} AS files, ${bytes}::BIGINT AS bytes, ${literal(input.path)} AS path`);
  }
  return rows.join('\nUNION ALL\n');
}
