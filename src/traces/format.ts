import type { Runner } from '../engine/runner';
import type { ColumnSchema, TableSchema } from './schema';

/** One table on disk: a text file, or Parquet files that belong together. */
export interface Input {
  /** The file or folder, for messages. */
  path: string;
  files: string[];
  /** Column names as the file spells them. */
  header: string[];
  /** Only text files have one. */
  text?: TextLayout;
  /** Only Parquet has these: the options that `read_parquet` needs. */
  parquetOptions?: string;
  /** The zone of its times, where they name none. */
  timezone?: string | undefined;
}

export interface TextLayout {
  delimiter: string;
  /** Lines before the first record, the header among them. */
  skip: number;
  /** Whether the header has quotation marks, as when a spreadsheet has saved the file. */
  quotedHeader: boolean;
}

/** An input that can be queried. */
export interface Table {
  input: Input;
  /** The name of a table or view. */
  relation: string;
  /** By column name; all VARCHAR for a text file. */
  types: Map<string, string>;
}

/** SQL for a TIMESTAMP. */
export interface Time {
  sql: string;
  /** True on a clock whose zone the file does not name, false in UTC, undefined for a column with no times. */
  local: boolean | undefined;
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
  times: { submit_time?: Time; start_time?: Time; end_time?: Time };
  /** How long a job has been running, in seconds. */
  elapsed?: string;
  /** Whether two records with the same id, times and hosts are certainly one run. */
  uniqueIds?: boolean;
}

export interface SampleSource extends SourceBase {
  holds: 'samples';
  node: string;
  times: { timestamp: Time };
  /** Units and roles of the columns, where the format knows them. */
  schema?: readonly ColumnSchema[];
}

export interface NodeSource extends SourceBase {
  holds: 'nodes';
  fields: { node: string; cores: string; gpus: string };
  times?: undefined;
}

/** How a table maps onto the common model. */
export type Source = JobSource | SampleSource | NodeSource;

/** A joined table that a format publishes: SQL over the columns of `samples`, then over those of `jobs`. */
export interface JoinedLayout {
  sampleColumns: Mapped[];
  jobColumns: Mapped[];
  /** The names that it gives to the node, the sample's time, the job's start and the run. */
  order: string[];
}

export interface TraceFormat {
  name: string;
  /** Whether a table with these columns is of this format. `delimiter` is undefined for Parquet. */
  recognises(header: string[], delimiter?: string): boolean;
  map(db: Runner, table: Table): Promise<Source>;
  /** The documented columns of a table of this format. */
  schemaOf?(header: string[]): TableSchema | undefined;
  /** The name under which the unmapped table stays available. */
  ownName?(header: string[]): string;
  /** The names, without extension, of the files that make a folder one of this format's. */
  folder?: { required: string[]; optional: string[] };
  /** A delimiter with which the format gives quotation marks no meaning. */
  unquotedWith?: string;
  joinedLayout?: JoinedLayout;
}
