import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openDataset } from '../../src/engine/parquet/dataset';
import { listParts } from '../../src/engine/parquet/files';
import { ParquetTable } from '../../src/engine/parquet/table';
import { Results } from '../../src/engine/results/results';
import { literal } from '../../src/engine/sql';
import { PAGE_ROWS, PLAIN_VIEW } from '../../src/protocol/table';
import { previewRows } from '../../src/protocol/tableRows';
import { openRunner } from './database';
import { tempFolder } from './files';

/** Asks `handlers` about `output` as a grid would. */
export function gridOf(handlers, output) {
  const columns = [...output.columns.keys()];
  const ask = (name, body = {}, signal = new AbortController().signal) =>
    handlers[name]({ id: output.id, columns, ...body, view: { ...PLAIN_VIEW, ...body.view } }, signal);
  const page = async (start, view) => {
    const head = await ask('tablePage', { start, view });
    return { ...head, rows: previewRows({ head }) };
  };
  /** Every row, starting over when the version changes. */
  const rows = async (view) => {
    let all = [];
    for (let version; ;) {
      const next = await page(all.length, view);
      const stale = all.length > 0 && next.version !== version;
      version = next.version;
      all = stale ? [] : all.concat(next.rows);
      if (!stale && next.rows.length < PAGE_ROWS) return all;
    }
  };
  return { output, ask, page, rows };
}

/** A Parquet file or folder, as its editor's grid sees it. */
export async function openParquet(path) {
  const db = await openRunner();
  const dataset = await openDataset(db, path, await listParts(path));
  const results = new Results(db.connection);
  const output = await results.add(await ParquetTable.open(db.database, dataset), Infinity, db.task.signal);
  return { db, dataset, results, ...gridOf(results.handlers, output) };
}

/** Writes each query of `files`, a map of relative path to SQL, into a folder, and gives the folder. */
export async function writeParquet(files, folder = tempFolder()) {
  const db = await openRunner();
  for (const [name, sql] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    await db.run(`COPY (${sql}) TO ${literal(join(folder, name))} (FORMAT parquet)`);
  }
  return folder;
}

/** Parses CSV in which only an empty field without quotes is NULL. */
export function csvRows(text) {
  const rows = [[]];
  for (const [, quoted, bare, end] of `${text.replace(/\r?\n$/, '')}\n`.matchAll(
    /(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r?\n)/g,
  )) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? (bare || null));
    if (end !== ',') rows.push([]);
  }
  return rows.slice(0, -1);
}
