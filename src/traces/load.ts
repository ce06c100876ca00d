import { uniq } from 'es-toolkit';
import type { OnDemandTable } from '../engine/onDemand';
import type { Runner } from '../engine/runner';
import { selectList } from '../engine/sql';
import type { JoinedLayout, LoadContext, Mapping, PathOptions, Source, TraceFormat } from './format';
import { formats } from './formats';
import { withLine } from './input/locate';
import { openTable, recogniseInputs, type Recognised } from './input/open';
import { createAllocations, type Stacking } from './model/allocations';
import { JOB_CLASSES, NODE_CLASSES } from './model/classes';
import { hasCalendar, reconcileClocks } from './model/clocks';
import { createJobs } from './model/jobs';
import { Metrics } from './model/metrics';
import { publicName } from './model/names';
import { withNodeNames } from './model/nodeNames';
import { createNodes } from './model/nodes';
import { settleRepeatedHours } from './model/repeatedHour';
import { createSamples, type MappedFiles, type RepeatsOption, type Samples } from './model/samples';
import { describeSources } from './model/sources';
import { dropModel, publish } from './published';
import type { GivenRole } from './roles';
import type { ColumnSchema, TraceSchema } from './schema/types';

export interface LoadOptions {
  paths: PathOptions[];
  onlyFor?: LoadContext['onlyFor'];
  /** The metric that is node power. */
  power?: string | undefined;
  roles?: GivenRole[] | undefined;
  repeats?: RepeatsOption;
  /** The path of a trace schema. */
  schema?: string | undefined;
}

export interface LoadRequest extends Omit<LoadOptions, 'schema'> {
  /** The notebook's folder. */
  folder: string;
  /** A format of the user's own, which is tried first. */
  format?: TraceFormat | undefined;
  credentials?: LoadContext['credentials'];
}

/** What is known of a loaded trace, beyond its tables. */
export interface Trace {
  inputs: Recognised[];
  /** Entries of folders that were not read. */
  left: string[];
  notes: string[];
  /** False if `onlyFor` named only a format's own tables, so that there is nothing to join. */
  modelled: boolean;
  /** Which of `jobs` and `samples` some input holds. */
  sides: string[];
  /** A sentence on how the sides' times compare. */
  clock: string;
  /** False if times count from the start of the trace. */
  calendar: boolean;
  /** Those of the formats that were read. */
  schemas: TraceSchema[];
  /** SQL for a sample's node power in watts. */
  watts: string | undefined;
  jobEnergy?: Mapping['jobEnergy'];
  /** A select list that reads every role from the columns of `samples`. */
  roleColumns: string[];
  /** Whether samples come from Parquet that may have NaN for a missing value. */
  unchecked: boolean;
  mayRepeat: Samples['mayRepeat'];
  /** The columns of `samples`, if they may have been sampled at different times. */
  ownTimes: string[];
  sampleBatches: Samples['batches'];
  stacking: Stacking | undefined;
  /** What the formats' own views read. */
  onDemand: OnDemandTable[];
  sampleSchema: readonly ColumnSchema[];
  sampleFiles: MappedFiles | undefined;
  joinedLayout: JoinedLayout | undefined;
}

const NO_MODEL: Omit<Trace, 'inputs' | 'left' | 'notes' | 'onDemand'> = {
  modelled: false,
  sides: [],
  clock: '',
  calendar: true,
  schemas: [],
  watts: undefined,
  roleColumns: [],
  unchecked: false,
  mayRepeat: false,
  ownTimes: [],
  sampleBatches: [],
  stacking: undefined,
  sampleSchema: [],
  sampleFiles: undefined,
  joinedLayout: undefined,
};

/** Reads files into `jobs`, `allocations`, `nodes` and `samples`, in place of any that were loaded before. */
export async function loadTrace(db: Runner, request: LoadRequest): Promise<Trace> {
  const among = request.format ? [request.format, ...formats] : formats;
  const { inputs, left } = await recogniseInputs(db, request.paths, among);
  // A bad cell of Parquet can also be met by any later query.
  const inPlace = inputs.flatMap(({ input }) => (input.parquetOptions === undefined ? [] : input));
  db.database.explain = (runner, error) => withLine(runner, error, inPlace);
  try {
    return { ...(await buildModel(db, inputs, left, request)), inputs, left };
  } catch (error) {
    throw await withLine(
      db,
      error,
      inputs.map(({ input }) => input),
    );
  }
}

async function buildModel(
  db: Runner,
  inputs: Recognised[],
  left: string[],
  request: LoadRequest,
): Promise<Omit<Trace, 'inputs' | 'left'>> {
  if (!request.onlyFor) await dropModel(db);
  await db.run('CREATE SCHEMA hpcnb');
  const mappings = await mapInputs(db, inputs, left, request);
  for (const { views = {} } of mappings.values())
    for (const [name, query] of Object.entries(views)) await publish(db, publicName(name), query);
  const [first] = mappings.values();
  if (first?.withoutModel) return { ...NO_MODEL, notes: first.notes ?? [], onDemand: first.onDemand ?? [] };

  const sources = [...mappings.values()].flatMap(({ sources }) => sources);
  const holding = <Side extends Source['holds']>(side: Side): Extract<Source, { holds: Side }>[] =>
    sources.filter((source): source is Extract<Source, { holds: Side }> => source.holds === side);
  const notes = [
    ...[...mappings.values()].flatMap(({ notes = [] }) => notes),
    ...sources.flatMap(({ notes = [], table }) => notes.map((note) => `${table.input.path}: ${note}`)),
  ];
  const clock = await reconcileClocks(db, sources);
  notes.push(...(await settleRepeatedHours(db, sources)));

  db.announce('Mapping onto the common model');
  const samples = await createSamples(db, await withNodeNames(db, holding('samples'), sources, notes), request.repeats);
  notes.push(...samples.notes, ...(await createJobs(db, holding('jobs'), samples.columns)));
  const allocations = await createAllocations(db, holding('allocations'));
  notes.push(...allocations.notes);
  await createNodes(db, holding('nodes'));
  for (const name of ['jobs', 'allocations', 'nodes', 'samples']) await publish(db, name, `FROM hpcnb.${name}`);
  await publish(db, 'sources', await describeSources(db, mappings));

  const sampleSchema = holding('samples').flatMap(({ schema }) => schema ?? []);
  const given = [...(request.roles ?? [])];
  if (request.power) given.push({ role: 'power', metric: request.power });
  const metrics = new Metrics(await db.columns('FROM hpcnb.samples'), sampleSchema, given);
  const roleColumns = metrics.roleColumns();
  await db.run(`CREATE VIEW hpcnb.metrics WITH (DEFER_BINDING) AS ${metrics.listing()}`);
  await publish(db, 'metrics', 'FROM hpcnb.metrics');
  await publish(db, 'readings', `SELECT node, "timestamp", ${selectList(roleColumns)} FROM hpcnb.samples`);
  await publish(db, 'node_classes', NODE_CLASSES);
  await publish(db, 'job_classes', JOB_CLASSES);

  const [format, ...otherFormats] = mappings.keys();
  const sides = (['jobs', 'samples'] as const).filter((side) => holding(side).length > 0);
  return {
    modelled: true,
    notes,
    sides,
    clock,
    calendar: hasCalendar(sources),
    schemas: [...mappings.keys()].flatMap(({ schema }) => schema ?? []),
    watts: metrics.read('power'),
    jobEnergy: [...mappings.values()].find(({ jobEnergy }) => jobEnergy)?.jobEnergy,
    roleColumns,
    unchecked: holding('samples').some(({ table, clean }) => !table.input.text && !clean),
    ownTimes: samples.ownTimes,
    sampleBatches: samples.batches,
    stacking: allocations.stacking,
    mayRepeat: samples.mayRepeat,
    onDemand: [...mappings.values()].flatMap(({ onDemand = [] }) => onDemand),
    sampleSchema,
    sampleFiles: samples.files,
    joinedLayout: sides.length === 2 && otherFormats.length === 0 ? format?.joinedLayout : undefined,
  };
}

/** Hands each format all of its inputs. Needs the schema `hpcnb`. */
async function mapInputs(
  db: Runner,
  inputs: Recognised[],
  left: string[],
  { folder, credentials, onlyFor }: LoadRequest,
): Promise<Map<TraceFormat, Mapping>> {
  const mappings = new Map<TraceFormat, Mapping>();
  let relations = 0;
  const relation = (): string => `hpcnb.input_${++relations}`;
  const used = uniq(inputs.map(({ format }) => format));
  for (const format of used.sort((a, b) => Number(!!a.afterJobs) - Number(!!b.afterJobs))) {
    const open: LoadContext['open'] = (input) => {
      db.announce(`Reading ${input.path}`);
      return openTable(db, { input, format }, relation());
    };
    const own = inputs.filter((each) => each.format === format).map(({ input }) => input);
    const earlier = [...mappings.values()].flatMap(({ sources }) => sources);
    mappings.set(
      format,
      await format.load(db, own, {
        left,
        onlyFor,
        alone: used.length === 1,
        folder,
        relation,
        open,
        earlier,
        credentials,
      }),
    );
  }
  return mappings;
}
