import type { TableApi, TableOutput, View } from './table';

export const LAYOUT_SECTIONS = ['Schema', 'Columns', 'Parts', 'Row groups', 'Statistics', 'Metadata'] as const;
export type LayoutSection = (typeof LAYOUT_SECTIONS)[number];

export interface OpenedParquet {
  table: TableOutput;
  parts: number;
  bytes: number;
  notices: string[];
  /** Whether the workspace allows SQL. */
  trusted: boolean;
}

/** What a file holds, if it is a trace. */
export interface TraceFacts {
  format: string;
  holds: 'jobs' | 'samples' | 'nodes';
  from: string | null;
  to: string | null;
  nodes: number | null;
  /** The name of a file beside this one that holds the other side of the join. */
  partner?: string | undefined;
}

type Nothing = Record<string, never>;

export interface ParquetApi extends TableApi {
  /** Reads the file as it is now. Tables from earlier replies are gone. */
  parquetOpen: { request: Nothing; reply: OpenedParquet };
  /** Answers once the file on disk, or the workspace's trust, differs from that at the last `parquetOpen`. */
  parquetChanged: { request: Nothing; reply: Nothing };
  parquetLayout: { request: { section: LayoutSection }; reply: { table?: TableOutput | undefined } };
  /** Runs statements over the view `data`. The reply has the last one's rows, or an error and its place in `sql`. */
  parquetSql: {
    request: { sql: string };
    reply: { table?: TableOutput | undefined; error?: { message: string; start?: number; end?: number } };
  };
  parquetTrace: { request: Nothing; reply: { trace?: TraceFacts | undefined } };
  /** Opens a new notebook that reproduces a view of the file, or that runs `sql`. */
  parquetNotebook: { request: { view: View; columns: number[] } | { sql: string }; reply: Nothing };
  /** Opens a new notebook that joins the file with its partner. */
  parquetJoin: { request: Nothing; reply: Nothing };
}
