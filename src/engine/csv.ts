import { finish, resultColumns, shareZone, takeSnapshot } from './results/snapshot';
import { delimitedHeader, delimitedLine } from './results/text';
import type { Runner } from './runner';

const BATCH_CELLS = 2_000_000;
const CSV = { separator: ',', spreadsheet: false };

/**
 * Runs one statement as it is written and streams its rows as CSV, with a header. Batches of rows pass through
 * a second connection, which builds the lines.
 */
export function writeCsv(db: Runner, sql: string, write: (text: string) => Promise<void>): Promise<void> {
  return db.fork(async (store) => {
    await shareZone(db, store);
    // A line's break comes first, since DuckDB's client would drop a byte order mark from the start of a value.
    const writeLines = (line: string, from = ''): Promise<void> =>
      store.stream(`SELECT chr(10) || ${line} ${from}`, async (lines) => {
        for await (const chunk of lines) await write(`${chunk.getColumnValues(0).join('').slice(1)}\n`);
      });

    await db.stream(sql, async (result) => {
      const columns = resultColumns(result);
      if (!columns) return finish(result);
      const all = [...columns.keys()];
      for (let first = true, complete = false; !complete; first = false) {
        ({ complete } = await takeSnapshot(store, 'batch', columns, result, (rows) => rows * all.length > BATCH_CELLS));
        // After the first batch, so that a query that fails early writes nothing.
        if (first) await writeLines(delimitedHeader(columns, all, CSV));
        await writeLines(delimitedLine(columns, all, CSV), 'FROM batch');
      }
    });
  });
}
