import { dsvFormat } from 'd3-dsv';
import { onTestFinished } from 'vitest';
import { Session } from '../../src/notebook/session';
import { previewRows } from '../../src/protocol/tableRows';
import { tempFolder } from './files';
import { runCell } from './runCell';

/** A notebook session in a new folder that holds `files`. It closes when the test ends. */
export async function openSession(files = {}, options = {}) {
  const folder = options.folder ?? tempFolder(files);
  const session = await Session.open({ ...options, folder });
  onTestFinished(() => session.close());
  const run = (kind, text, task) => runCell(session, { kind, text }, task);
  return {
    folder,
    session,
    run,
    /** Runs a step, written as YAML or as an object. */
    step: (step, task) => run('yaml step', typeof step === 'string' ? step : JSON.stringify(step), task),
    /** What an SQL cell shows last, as text. */
    shown: async (sql) => previewRows((await run('sql cell', sql)).at(-1)),
    /** All the rows of a query, as objects. */
    rows: (sql) => session.connection.use({}, (db) => db.rows(sql)),
  };
}

export const parseCsv = (text) => dsvFormat(',').parse(text.replace(/^\uFEFF/, ''));
