import { version } from '../../../package.json';
import { clockWarnings } from '../../analysis/checks/clockOffset';
import { heldSamples } from '../../analysis/energy/held';
import type { Exported } from '../../analysis/export/export';
import { jobSamplesLayout, type Layout } from '../../analysis/export/layout';
import { createJoin, type Join } from '../../analysis/join/join';
import type { JoinOptions } from '../../analysis/join/options';
import { fileStamp } from '../../engine/fileStamp';
import { rereadable } from '../../engine/pipes';
import type { Runner } from '../../engine/runner';
import { hpcPackTables } from '../../traces/hpcPack/tables';
import { loadTrace, type LoadOptions, type LoadRequest, type Trace } from '../../traces/load';
import { dropModel } from '../../traces/published';
import { schedulingTables } from '../../traces/monitors/tables';
import type { CredentialStore } from '../../traces/prometheus/credentials';
import { isUrl, serverAddress } from '../../traces/prometheus/options';
import { ownFormat } from '../../traces/schema/format';
import { demoFolder } from './demo';
import { isWithin, resolveFrom } from '../sql/paths';
import type { ExportOptions, LoadStep } from '../steps/options';

interface Loaded {
  trace: Trace;
  join: Join;
  /** The options and the state of the files when they were read. */
  origin: string;
}

/** A command that reads only a format's own tables gets no join. */
type MaybeJoined = Omit<Loaded, 'join'> & { join: Join | undefined };

/** The trace that a session has loaded, and what steps and commands do with it. */
export class Workspace {
  private loaded: MaybeJoined | undefined;

  constructor(
    /** Where relative paths start. */
    readonly folder: string,
    private readonly credentials?: CredentialStore,
  ) {}

  get trace(): Trace | undefined {
    return this.loaded?.trace;
  }

  /** Whether times are to show as the time since the trace's start. */
  get elapsed(): boolean {
    return this.loaded?.trace.calendar === false;
  }

  unitOf(column: string): string | undefined {
    const unit = (name: string): string | undefined =>
      this.loaded?.trace.sampleSchema.find((each) => each.name === name)?.unit;
    return unit(column) ?? unit(column.replace(/_(mean|max)$/, ''));
  }

  /** Replaces the common model. If that fails or is stopped, the earlier one stays. */
  async load(db: Runner, options: LoadStep, joinOptions: JoinOptions): Promise<Trace> {
    const request = await this.loadRequest(db, options);
    const { paths, format } = request;
    const { trace } = await this.replace(db, async () => {
      const trace = await loadTrace(db, request);
      // The tables of one format share a clock.
      if (trace.sides.length === 2 && new Set(trace.inputs.map(({ format }) => format)).size > 1)
        trace.notes.unshift(...(await clockWarnings(db, trace)));
      const origin = JSON.stringify([
        version,
        paths,
        options.power,
        options.repeats,
        format?.schema,
        await fileStates(trace),
      ]);
      return { trace, origin, join: trace.modelled ? await createJoin(db, joinOptions, trace) : undefined };
    });
    const heldWatts = heldSamples(trace.watts ?? 'NULL::DOUBLE');
    db.database.onDemand.replace([
      ...trace.onDemand,
      ...schedulingTables({ trace, options, heldWatts }),
      ...hpcPackTables(trace, options),
    ]);
    return trace;
  }

  /** Finds the paths and the schema that some options name. */
  async loadRequest(db: Runner, options: LoadOptions): Promise<LoadRequest> {
    const paths: LoadOptions['paths'] = [];
    for (const { path, keep, ...each } of options.paths) {
      if (isUrl(path)) paths.push({ ...each, path: serverAddress(path), keep: keep && this.resolve(keep) });
      else paths.push({ ...each, path: (await demoFolder(db, path)) ?? (await rereadable(db, this.resolve(path))) });
    }
    const schemaFile = options.schema && this.resolve(options.schema);
    const format = schemaFile
      ? ownFormat(await (await import('../schema/schemaFile')).readSchema(schemaFile))
      : undefined;
    return { ...options, paths, folder: this.folder, format, credentials: this.credentials };
  }

  async join(db: Runner, options: JoinOptions): Promise<void> {
    const loaded = this.require('join');
    await this.replace(db, async () => ({ ...loaded, join: await createJoin(db, options, loaded.trace) }));
  }

  async export(db: Runner, options: ExportOptions): Promise<Exported & { path: string }> {
    const { trace, join, origin } = this.require('export');
    const path = this.destination(options.to);
    const missing = ['jobs', 'samples'].find((side) => !trace.sides.includes(side));
    if (missing) throw new Error(`No ${missing} are loaded, so there is no join to export. Load both sides.`);
    const { exportJoin } = await import('../../analysis/export/export');
    const fingerprint = async (): Promise<string> => origin + JSON.stringify(await fileStates(trace));
    const { cluster } = options;
    const request = {
      to: path,
      join,
      layout: layoutOf(trace, join),
      files: trace.sampleFiles,
      fingerprint,
      spark: cluster && {
        cluster: { ...cluster, submit: cluster.submit && this.resolve(cluster.submit) },
        mapping: trace.sampleFiles?.mapping,
      },
    };
    return { ...(await db.connection.deferred.bypass(() => exportJoin(db, request))), path };
  }

  /** Writes the trace in another tool's format, and gives notes. */
  async exportAs(db: Runner, format: string, to: string): Promise<string[]> {
    const { exportFormat } = await import('./formatExports');
    return exportFormat(db, this.trace ?? this.require('export').trace, format, this.destination(to));
  }

  private destination(to: string): string {
    const path = this.resolve(to);
    if (this.loaded?.trace.inputs.some(({ input }) => isWithin(input.path, path)))
      throw new Error(`${path} is one of the loaded inputs, or holds one. Export to another folder.`);
    return path;
  }

  private resolve(path: string): string {
    return resolveFrom(this.folder, path);
  }

  require(step: string): Loaded {
    if (!this.loaded?.join) throw new Error(`There is nothing to ${step} yet. Run a load step first.`);
    return { ...this.loaded, join: this.loaded.join };
  }

  async unload(db: Runner): Promise<void> {
    this.loaded = undefined;
    db.connection.deferred.replace({});
    db.database.onDemand.replace([]);
    await dropModel(db);
  }

  private async replace(db: Runner, make: () => Promise<MaybeJoined>): Promise<MaybeJoined> {
    const { place } = await db.row<{ place: string }>(`SELECT current_database() || '.' || current_schema() AS place`);
    if (place !== 'memory.main')
      throw new Error(
        `The model belongs in the database memory, and ${place} is in use. Put USE memory before this step.`,
      );
    const { deferred } = db.connection;
    this.loaded = await deferred
      .bypass(() => db.transaction(make))
      .catch((error: Error) => {
        const [, name] = /^Existing object "?(\w+)"? is of type Table/.exec(error.message) ?? [];
        if (!name) throw error;
        throw new Error(
          `The model needs the name of your table ${name}. Rename it first: ALTER TABLE ${name} RENAME TO my_${name}.`,
          { cause: error },
        );
      });
    deferred.replace(this.loaded.join?.deferred ?? {});
    return this.loaded;
  }
}

function layoutOf({ joinedLayout }: Trace, join: Join): Layout {
  if (!joinedLayout) return jobSamplesLayout(join);
  const { sampleColumns, jobColumns, order } = joinedLayout;
  return {
    columns: [
      ...sampleColumns.map((column) => ({ ...column, side: 'sample' as const })),
      ...jobColumns.map((column) => ({ ...column, side: 'job' as const })),
    ],
    order,
  };
}

function fileStates({ inputs }: Trace): Promise<unknown[]> {
  const state = async (path: string): Promise<unknown> => [path, await fileStamp(path).catch(() => undefined)];
  return Promise.all(inputs.flatMap(({ input }) => input.files.map(state)));
}
