import type { OnDemandTable } from '../engine/onDemand';
import type { Runner } from '../engine/runner';
import type { Renaming } from './model/nodeNames';
import type { CredentialStore } from './prometheus/credentials';
import type { PrometheusOptions } from './prometheus/options';
import type { ColumnSchema, TableSchema, TraceSchema } from './schema/types';

/** A file, a folder or a server's address, with the options that hold for it. */
export interface PathOptions extends PrometheusOptions {
  path: string;
  timezone?: string | undefined;
  /** The column names of a text file that has no header. */
  columns?: string[] | undefined;
  node_names?: Renaming[] | undefined;
}

/** Something to read: a text file, Parquet files that belong together, or whatever a format has claimed. */
export interface Input {
  /** The file or folder, for messages. */
  path: string;
  files: string[];
  /** Column names as the file spells them. */
  header: string[];
  /** Only text files have one. */
  text?: TextLayout;
  /** A tar archive, whose `header` is that of the first table in it. */
  archive?: true;
  /** Only Parquet has these: the options that `read_parquet` needs. */
  parquetOptions?: string;
  /** The zone of its times, where they name none. */
  timezone?: string | undefined;
  options?: PathOptions | undefined;
  /** Reads only so many rows, for a preview. */
  firstRows?: number;
  /** True for a table that was taken because it lay in a folder. */
  found?: boolean;
  /** True for a server once all that was asked of it is kept, so that a later load reads only `files`. */
  isFetchedWhole?: boolean;
  /** The kept files that say that a server had no data for a period. */
  emptyFiles?: string[];
}

export interface TextLayout {
  delimiter: string;
  /** Lines before the first record, the header among them. */
  skip: number;
  /** Whether the header has quotation marks, as when a spreadsheet has saved the file. */
  quotedHeader: boolean;
  /** Each line is a JSON object, whose keys are the header. */
  jsonLines?: true;
}

/** An input that can be queried. */
export interface Table {
  input: Input;
  /** The name of a table or view. */
  relation: string;
  /** By column name; all VARCHAR for a text file. */
  types: Map<string, string>;
  /** Where they have been counted. */
  rows?: number;
  /** Whether a cell that cannot be read is NULL, and no error. The check counts such cells. */
  lenient?: boolean;
}

/** SQL for a TIMESTAMP. */
export interface Time {
  sql: string;
  /** True on a clock whose zone the file does not name, false in UTC, undefined for a column with no times. */
  local: boolean | undefined;
  /** Counts from the start of a trace that has no calendar. */
  elapsed?: boolean;
}

/** A column of the result, and the SQL that gives it. */
export interface Mapped {
  name: string;
  sql: string;
}

interface SourceBase {
  table: Table;
  /** What the SQL of the other members selects from. */
  from: string;
  /** The columns that the common model has no place for. */
  others: Mapped[];
  /** Rows that were left out, and why. */
  notes?: string[];
}

export type JobField =
  'job_id' | 'state' | 'user' | 'account' | 'partition' | 'node_count' | 'cores' | 'gpus' | 'host_list';

export interface JobSource extends SourceBase {
  holds: 'jobs';
  /** `host_list` is in Slurm's grammar, and empty for a job that was given no nodes. */
  fields: Partial<Record<JobField, string>>;
  times: { submit_time?: Time; eligible_time?: Time; start_time?: Time; end_time?: Time };
  /** The seconds from a job's start to its end or, if it is running, to the export. */
  elapsed?: string;
  /** Whether two records with the same id, times and hosts are certainly one run. */
  uniqueIds?: boolean;
  /** What allocations call a run, if they come from a source of their own. */
  key?: string;
}

export interface AllocationSource extends SourceBase {
  holds: 'allocations';
  /** `job` is the `key` of a job source. `running` says whether one with no end goes on; by default, while its job does. */
  fields: { job: string; node: string; cores?: string; gpus?: string; running?: string };
  times: { start_time: Time; end_time?: Time };
}

export interface SampleSource extends SourceBase {
  holds: 'samples';
  node: string;
  times: { timestamp: Time };
  /** A number that rises through the file, where `from` does not keep the file's order. */
  line?: string;
  /** Units and roles of the columns, where the format knows them. */
  schema?: readonly ColumnSchema[];
  /** Whether its Parquet files are known to have no repeated sample and no NaN. */
  clean?: boolean;
  /** Whether each metric was sampled at times of its own, and is NULL at the others'. */
  ownTimes?: boolean;
  /** Whether `node` has been matched to the names that the jobs use. */
  matched?: boolean;
  /** All its nodes, in groups that are quick to read apart and fit in memory. */
  nodeGroups?: string[][];
}

export interface NodeSource extends SourceBase {
  holds: 'nodes';
  fields: { node: string; cores: string; gpus: string };
  times?: undefined;
}

/** How a table maps onto the common model. */
export type Source = JobSource | AllocationSource | SampleSource | NodeSource;

/** A joined table that a format publishes: SQL over the columns of `samples`, then over those of `jobs`. */
export interface JoinedLayout {
  sampleColumns: Mapped[];
  jobColumns: Mapped[];
  /** The names that it gives to the node, the sample's time, the job's start and the run. */
  order: string[];
}

/** A file or folder, as it is offered to the formats. */
export interface Entry {
  path: string;
  /** Whether the user named it, rather than the folder that it is in. */
  named: boolean;
  /** A file's first bytes, as they are on disk. */
  head: Buffer;
  /** Only a folder has these. */
  names?: string[];
  options: PathOptions;
}

export interface Claim {
  inputs: Input[];
  /** The entries of a claimed folder that will not be read. */
  left?: string[];
}

export interface LoadContext {
  /** The notebook's folder. */
  folder: string;
  /** The entries of folders that no format took. */
  left?: string[];
  /** All the tables that a new session will ever read, where that is known. What they lack need not be parsed. */
  onlyFor?: string[] | undefined;
  /** Whether no other format has inputs. */
  alone?: boolean;
  /** A new name, in the schema `hpcnb`, for a table or view. */
  relation(): string;
  /** Opens an input that is a plain table. Parquet stays on disk; text is read once, as text. */
  open(input: Input): Promise<Table>;
  /** What the formats that came before have mapped. */
  earlier?: Source[];
  credentials?: CredentialStore | undefined;
}

/** What a format makes of its inputs. */
export interface Mapping {
  sources: Source[];
  /** A row each in the view `sources`. `holds` names a side of the model or one of the format's tables. */
  tables: { table: Table; holds: string }[];
  /** Queries for the format's own tables, by name. */
  views?: Record<string, string>;
  /** What the views read, where that is made only when a statement needs it. */
  onDemand?: OnDemandTable[];
  /** Set by a format that is `alone` and has every table of `onlyFor`. The common model is then not made. */
  withoutModel?: boolean;
  /** A query for the `run_id` and `kwh` of jobs whose energy the files record, and no samples give. */
  jobEnergy?: string | undefined;
  /** Tables that only the model needed. They are counted and dropped. */
  spent?: string[];
  notes?: string[];
}

export interface TraceFormat {
  name: string;
  /** Whether it loads after the others, because it needs the nodes or the period of their jobs. */
  afterJobs?: boolean;
  /** Takes a file or folder that is no plain table, such as a log or an archive. Asked of every entry, so quick. */
  claim?(entry: Entry, db: Runner): Promise<Claim | undefined> | Claim | undefined;
  /** Whether a table with these columns is of this format. `delimiter` is undefined for Parquet. */
  recognises?(header: string[], delimiter?: string, path?: string): boolean;
  /** Takes, or refuses with a reason, a table that no format recognises. Its `header` may be its first row. */
  adopt?(input: Input): Input | undefined;
  load(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping>;
  schema?: TraceSchema;
  /** Whether `load` takes tar archives of its tables. */
  readsArchives?: boolean;
  /** The documented columns of a table of this format. */
  schemaOf?(header: string[], path?: string): TableSchema | undefined;
  /** The names, without extension, of the files that make a folder one of this format's. */
  folder?: { required: string[]; optional: string[] };
  /** A delimiter with which the format gives quotation marks no meaning. */
  unquotedWith?: string;
  joinedLayout?: JoinedLayout;
}

/** The `load` of a format whose tables map one by one. With `ownName`, they stay available under that name. */
export function tableByTable(
  map: (db: Runner, table: Table) => Promise<Source>,
  ownName?: (header: string[]) => string,
): TraceFormat['load'] {
  return async (db, inputs, context) => {
    const sources: Source[] = [];
    const views: Record<string, string> = {};
    for (const input of inputs) {
      const table = await context.open(input);
      sources.push(await map(db, table));
      const name = ownName?.(input.header);
      if (name) views[name] = `${views[name] ? `${views[name]} UNION ALL BY NAME ` : ''}FROM ${table.relation}`;
    }
    const staged = ownName ? [] : sources.filter(({ table }) => table.input.text);
    const spent = staged.flatMap(({ table }) => [table.relation, `${table.relation}_cells`]);
    return { sources, tables: sources, views, spent };
  };
}
