import { expect } from 'vitest';
import { openSession } from '../../support/session';

/** A session that has loaded `load`, which is by default the folder that holds `files`. */
export async function loaded(files, load: unknown = '.') {
  const opened = await openSession(files);
  const notes = (await opened.step({ load })).flatMap((output) => (output.kind === 'note' ? output.text : []));
  return { ...opened, notes, row: async (sql) => (await opened.rows(sql))[0] };
}

export const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

/** Matches each number to within a part of itself, or to the six decimals that files have. */
export const roughly = (figures, part = 1e-9) =>
  Object.fromEntries(
    Object.entries(figures).map(([name, value]) => [
      name,
      typeof value === 'number'
        ? expect.closeTo(value, -Math.log10(2 * Math.max(Math.abs(value) * part, 2e-6)))
        : value,
    ]),
  );
