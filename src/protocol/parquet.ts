import type { TableApi, TableOutput, View } from './table';

export const LAYOUT_SECTIONS = ['Schema', 'Columns', 'Parts', 'Row groups', 'Statistics', 'Metadata'] as const;
export type LayoutSection = (typeof LAYOUT_SECTIONS)[number];

export interface OpenedParquet {
  table: TableOutput;
  parts: number;
  bytes: number;
  notices: string[];
  /** The trace format that the columns match. */
  format?: string | undefined;
  /** Whether this is only a look at a big folder's first rows. The view is to show them and ask again. */
  glimpse: boolean;
  /** Whether the workspace allows SQL. */
  trusted: boolean;
}

/** What a trace file holds. */
export interface TraceFacts {
  holds: 'jobs' | 'samples' | 'nodes';
  from: string | null;
  to: string | null;
  nodes: number | null;
}

type Nothing = Record<string, never>;

export type ParquetApi = TableApi & FileApi;

interface FileApi {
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
  /** For a file that has a `format`. It reads every row's time and node. */
  parquetTrace: { request: Nothing; reply: TraceFacts };
  /** The name of a file beside this one that holds the other side of the join. */
  parquetPartner: { request: Nothing; reply: { name?: string | undefined } };
  /** Opens a new notebook that reproduces a view of the file, or that runs `sql`. */
  parquetNotebook: { request: { view: View; columns: number[] } | { sql: string }; reply: Nothing };
  /** Opens a new notebook that joins the file with its partner. */
  parquetJoin: { request: Nothing; reply: Nothing };
}
