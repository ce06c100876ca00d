import type { DuckDBResult } from '@duckdb/node-api';
import type { TableColumn } from '../../protocol/table';
import type { Runner } from '../runner';
import { literal } from '../sql';
import { slot, tableColumn } from './table';

/** A result's first rows, in a temporary table whose `rowid` is their position. */
export interface Snapshot {
  name: string;
  rows: number;
  complete: boolean;
}

// DuckDB's ResultReturnType and StatementType, which cannot be imported without loading the native library.
const QUERY_RESULT = 3;
const CALL = 19;

/** A result's columns, or nothing for a statement that only reports its success. */
export function resultColumns(result: DuckDBResult): TableColumn[] | undefined {
  const names = result.columnNames();
  const onlySuccess = Number(result.statementType) === CALL && names.join() === 'Success';
  if (Number(result.returnType) !== QUERY_RESULT || onlySuccess) return undefined;
  return names.map((name, index) => {
    try {
      const type = result.columnType(index);
      return tableColumn(name, type.alias === 'JSON' ? 'JSON' : type.toString());
    } catch (error) {
      throw new Error(`DuckDB's client cannot read the type of the column ${name}. Cast it with ::VARCHAR.`, {
        cause: error,
      });
    }
  });
}

/** Runs a statement that has no rows to show to its end. */
export async function finish(result: DuckDBResult): Promise<undefined> {
  await result.fetchAllChunks();
}

/** Moves the next rows of `result` into a new table of `store`, which is another connection, until there are `enough`. */
export async function takeSnapshot(
  store: Runner,
  name: string,
  columns: readonly TableColumn[],
  result: DuckDBResult,
  enough: (rows: number) => boolean,
): Promise<Snapshot> {
  const definitions = columns.map(({ type }, index) => `${slot(index)} ${type}`);
  await store.run(`CREATE OR REPLACE TEMP TABLE ${name} (${definitions.join(', ')})`);
  const appender = await store.connection.native.createAppender(name, 'main', 'temp');
  try {
    let rows = 0;
    while (!enough(rows)) {
      store.task.signal.throwIfAborted();
      const chunk = await result.fetchChunk();
      // The chunk that ends a result has no columns, and appending it would crash the process.
      if (!chunk?.rowCount) return { name, rows, complete: true };
      appender.appendDataChunk(chunk);
      rows += chunk.rowCount;
    }
    return { name, rows, complete: false };
  } finally {
    appender.closeSync();
  }
}

/** Makes `store` write times as `db` does. */
export async function shareZone(db: Runner, store: Runner): Promise<void> {
  const { zone } = await db.connection.deferred.bypass(() =>
    db.row<{ zone: string }>(`SELECT current_setting('TimeZone') AS zone`),
  );
  await store.run(`SET TimeZone = ${literal(zone)}`);
}
