/** The types that sort, filter and align alike. */
export type ValueKind = 'number' | 'time' | 'text' | 'nested' | 'other';

export interface TableColumn {
  name: string;
  /** As written in SQL. */
  type: string;
  kind: ValueKind;
  unit?: string | undefined;
  meaning?: string | undefined;
  /** Whether its times show as the time since the trace's start. */
  elapsed?: true | undefined;
}

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';

/** Columns go by their index here and below, since names can repeat. */
export interface Filter {
  column: number;
  test: Comparison | 'contains' | 'matches' | 'null' | 'notNull';
  value: string;
}

/** Which rows of a table show, and in what order. */
export interface View {
  sort: { column: number; descending: boolean }[];
  filters: Filter[];
  /** Text that some cell of the row must contain, in any letter case. */
  search: string;
}

export const PLAIN_VIEW: View = { sort: [], filters: [], search: '' };

export function isFiltered(view: View): boolean {
  return view.filters.length > 0 || view.search !== '';
}

export function isPlain(view: View): boolean {
  return !isFiltered(view) && view.sort.length === 0;
}

/** The same rows, in no order of their own. */
export function unsorted(view: View): View {
  return { ...view, sort: [] };
}

export const PAGE_ROWS = 100;

/** A block of cells, as the exact text of each value. */
export interface Page {
  /** Base64 of an Arrow IPC stream with one text column for each entry of `columns`. */
  arrow: string;
  columns: number[];
  /** The cells, as row in the page and column in the table, that are too long to send whole and end in `…`. */
  cut: [number, number][];
  /** Pages of one view fit together only if they have the same version. */
  version: number;
  /** Of the whole view, if known. */
  rowCount?: number | undefined;
  /** How many rows the view is known to have so far. */
  leastRows?: number | undefined;
  /** Why columns cannot be read, by column. Their cells are to be ignored. */
  problems?: Record<number, string> | undefined;
}

export interface TableOutput {
  kind: 'table';
  id: string;
  columns: TableColumn[];
  /** The first rows. */
  head: Page;
  rowCount?: number | undefined;
}

export interface ColumnSummary {
  /** The rows that were looked at. */
  rows: number;
  /** Which rows those are, if they are not all of them. */
  sample?: string | undefined;
  nulls: number;
  distinct: number;
  min: string | null;
  max: string | null;
  /** Equal ranges for numbers and times; the commonest values otherwise. */
  bars: { label: string; count: number }[];
}

export interface Place {
  row: number;
  column: number;
}

/** `spreadsheet` is CSV in which no cell can start a formula. */
export type ExportFormat = 'spreadsheet' | 'csv' | 'parquet';

interface InView {
  id: string;
  view: View;
}

export interface TableApi {
  /** Up to `PAGE_ROWS` rows. */
  tablePage: { request: InView & { start: number; columns: number[] }; reply: Page };
  /** Unless `patient`, the host may decline a count that would hold up other work. */
  tableCount: { request: InView & { patient: boolean }; reply: { rowCount?: number | undefined } };
  /** A whole value, however long. */
  tableCell: { request: InView & Place; reply: { text: string | null } };
  /** The nearest cell beyond `from` that contains `text`, reading `columns` row by row. */
  tableFind: {
    request: InView & { text: string; from: Place; columns: number[]; backwards: boolean };
    reply: { place?: Place | undefined };
  };
  /** Text for the clipboard: tab-separated for a spreadsheet, or exact CSV. */
  tableCopy: {
    request: InView & { start: number; count: number; columns: number[]; header: boolean; spreadsheet: boolean };
    reply: { text: string };
  };
  /** Of the rows in the view. Unless `exact`, a big one is sampled. */
  tableSummary: { request: InView & { column: number; exact: boolean }; reply: ColumnSummary };
  /** The host asks the user where to write. The reply has no path if they decline. */
  tableExport: { request: InView & { columns: number[]; format: ExportFormat }; reply: { path?: string | undefined } };
}
