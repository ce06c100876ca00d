import type { ChartApi, ChartOutput } from './chart';
import type { ExplorerApi, ExplorerOutput } from './explorer';
import type { TableApi, TableOutput } from './table';

/** A sentence or two about what a step did. */
export interface NoteOutput {
  kind: 'note';
  text: string;
}

/** The SQL that a step ran. */
export interface SqlOutput {
  kind: 'sql';
  text: string;
}

/** What a cell shows. It is plain JSON, because a notebook renderer's messages carry nothing else. */
export type Output = TableOutput | ChartOutput | ExplorerOutput | NoteOutput | SqlOutput;

/** What outputs can ask of the session that made them. */
export type OutputApi = TableApi & ChartApi & ExplorerApi;

export const OUTPUT_MIME = 'application/vnd.hpcnb.output+json';
