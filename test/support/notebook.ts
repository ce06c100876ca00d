import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Notebook } from '../../src/notebook/notebook';
import { Session } from '../../src/notebook/session';
import { previewRows } from '../../src/protocol/tableRows';
import { tempFolder } from './files';

export const sql = (text) => ({ kind: 'sql cell', text });
export const step = (value) => ({ kind: 'yaml step', text: typeof value === 'string' ? value : JSON.stringify(value) });

/** The rows of each table among some outputs, as text. */
export const tablesIn = (outputs) => outputs.filter(({ kind }) => kind === 'table').map(previewRows);

/** A notebook as an editor would drive it. `given` maps each cell's id to the cell, in order. */
export function openNotebook(given, { files, folder = tempFolder(files), ...options } = {}) {
  const cells = Object.entries(given).map(([id, cell]) => ({ id, ...cell }));
  let session;
  const open = async () => (session ??= await Session.open({ limits: { threads: 1 }, ...options, folder }));
  const close = () => session?.close();
  const discard = () => close().then(() => (session = undefined));
  onTestFinished(close);
  const notebook = new Notebook({
    ...options,
    folder,
    path: join(folder, 'n.hpcnb'),
    cells: () => [...cells],
    open,
    discard,
  });
  const indexOf = (id) => cells.findIndex((cell) => cell.id === id);

  /** Gives the ids of the cells that ran. */
  const run = async (id, extent = 'all', task = {}) => {
    const visited = [];
    await notebook.run(id, extent, (cell, work) => (visited.push(cell.id), work(task, () => {})));
    return visited;
  };
  const runEach = async (ids, extent) => {
    const visited = [];
    for (const id of ids) visited.push(...(await run(id, extent)));
    return visited;
  };
  const standings = async () => Object.fromEntries(await notebook.standings());
  const stale = async () =>
    Object.entries(await standings()).flatMap(([id, standing]) => (/^(fresh|restored)$/.test(standing) ? [] : id));
  return {
    folder,
    cells,
    notebook,
    open,
    close,
    run,
    standings,
    stale,
    runAll: () => runEach(cells.map(({ id }) => id)),
    runStale: async () => runEach(await stale(), 'stale'),
    edit: (id, cell) => void cells.splice(indexOf(id), 1, { id, ...cell }),
    remove: (id) => (cells.splice(indexOf(id), 1), notebook.tidy()),
    /** The rows of the last table that a cell shows. */
    rows: (id) => tablesIn(notebook.shown.outputsOf(id)).at(-1),
    notes: (id) => notebook.shown.outputsOf(id).flatMap(({ kind, text }) => (kind === 'note' ? text : [])),
    /** Asks the session itself, behind the notebook's back. */
    peek: async (query) => (await open()).connection.use({}, (db) => db.rows(query)),
    hasSession: () => session !== undefined,
  };
}
