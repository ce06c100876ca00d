import { openSession } from '../../support/session';

/** A session that has loaded `files`, or else what `options` names. */
export async function load(files, options = {}, sessionOptions = {}) {
  const session = await openSession(files, sessionOptions);
  const outputs = await session.step({ load: { paths: Object.keys(files), ...options } });
  const notes = outputs.flatMap(({ kind, text }) => (kind === 'note' ? text : [])).join('\n');
  const column = async (sql) => (await session.rows(sql)).map((row) => Object.values(row)[0]);
  return { ...session, outputs, notes, column, value: async (sql) => (await column(sql))[0] };
}
