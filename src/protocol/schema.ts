import type { CheckReport } from './check';
import type { TableApi, TableOutput } from './table';

/** A part of a schema. The view knows the keys that hold names by heart, and the others from `Field`s. */
export type Entry = Record<string, unknown>;

export type Column = Entry & { name: string; type: string; power_bi?: Entry };
export type Table = Entry & { name: string; key?: string[]; columns: Column[] };
export type Relationship = Entry & { from: string; columns: string[]; to: string; keys?: string[] };
export type Side = Entry & { from: string; others?: string[] };

export const SIDES = ['jobs', 'allocations', 'nodes', 'samples'] as const;
export type SideName = (typeof SIDES)[number];

export type Schema = Entry & {
  name: string;
  tables: Table[];
  relationships?: Relationship[];
  views?: (Entry & { name: string; sql: string })[];
  model?: Partial<Record<SideName, Side>>;
};

export interface Field {
  key: string;
  kind: 'text' | 'number' | 'boolean' | 'choice' | 'names' | 'values';
  help?: string | undefined;
  required: boolean;
  /** A choice's options, or suggestions for text. */
  options?: string[] | undefined;
}

/** The fields that the file can hold for each kind of part. */
export type Forms = Record<'schema' | 'table' | 'column' | 'relationship' | 'view' | SideName, Field[]>;

export interface SchemaState {
  /** Rises with every change of the text, the chosen files or the workspace's trust. */
  revision: number;
  /** Absent while the text does not have the shape of a schema. */
  schema?: Schema | undefined;
  problems: { message: string; line: number }[];
  isBlank: boolean;
  isPowerBi: boolean;
  trusted: boolean;
  /** The files and folders that the preview and the check read. */
  data: string[];
  forms: Forms;
}

export interface Subject {
  kind: 'table' | 'view' | 'model';
  name: string;
}

type Nothing = Record<string, never>;

export type SchemaApi = TableApi & EditorApi;

interface EditorApi {
  /** Answers once the revision is past `after`. */
  schemaState: { request: { after: number }; reply: SchemaState };
  /** Makes the text say `schema`, as one step of undo. Refused if the text has changed since `revision`. */
  schemaEdit: { request: { revision: number; schema: Schema }; reply: SchemaState };
  schemaClose: { request: Nothing; reply: Nothing };
  schemaSave: { request: Nothing; reply: Nothing };
  /** The first rows. The table of the preview before is gone. */
  schemaPreview: { request: Subject; reply: { table?: TableOutput | undefined; notes: string[] } };
  schemaCheck: { request: Nothing; reply: CheckReport };
  /** The host asks the user for files. */
  schemaChooseData: { request: Nothing; reply: Nothing };
  /** The host asks for files, and adds those of their tables that the schema lacks. */
  schemaInfer: { request: Nothing; reply: { notes: string[] } };
  /** Writes Power BI JSON as a trace schema, or the reverse, where the user says. */
  schemaConvert: { request: Nothing; reply: { notes: string[] } };
  schemaNotebook: { request: Nothing; reply: Nothing };
  schemaShowText: { request: { line?: number }; reply: Nothing };
}
