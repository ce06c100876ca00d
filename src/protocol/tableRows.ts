import { tableFromIPC, type Utf8 } from 'apache-arrow';
import type { Page, TableOutput } from './table';

export type Cell = string | null;

/** A page's cells, column by column. */
export function pageColumns(page: Page): Cell[][] {
  const table = tableFromIPC(Uint8Array.from(atob(page.arrow), (byte) => byte.charCodeAt(0)));
  // Arrow's own decoder would drop a byte order mark from the start of a value.
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return page.columns.map((_, index) =>
    (table.getChildAt<Utf8>(index)?.data ?? []).flatMap((data) =>
      Array.from({ length: data.length }, (_, row) =>
        data.getValid(row)
          ? decoder.decode(data.values.subarray(data.valueOffsets[row], data.valueOffsets[row + 1]))
          : null,
      ),
    ),
  );
}

/** The rows that an output carries. */
export function previewRows(output: TableOutput): Cell[][] {
  const columns = pageColumns(output.head);
  return (columns[0] ?? []).map((_, row) => columns.map((cells) => cells[row] ?? null));
}
