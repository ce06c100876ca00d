import { partsOf, sqlLast } from '../../src/notebook/file/parts';

export { Session } from '../../src/notebook/session';

/** Runs a cell on whatever a session holds, with no thought for other cells, and gives its outputs. */
export async function runCell(session, cell, task = {}) {
  const outputs = [];
  const shown = sqlLast((output) => outputs.push(output));
  await session.connection.use(task, async (db) => {
    for (const part of partsOf(cell)) if (!(await session.perform(db, cell, part, shown.show))) return;
  });
  shown.end();
  return outputs;
}
