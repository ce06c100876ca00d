import { openSession } from './session';

/** Loads files, and gives the session with the notes of the load. */
export async function loaded(files, options = {}) {
  const session = await openSession(files);
  const outputs = await session.step({ load: { paths: Object.keys(files), ...options } });
  return { ...session, notes: outputs.filter(({ kind }) => kind === 'note').map(({ text }) => text) };
}

/** sacct's default layout, in which a value that is too long for its width in bytes ends in `+`. */
export function fixedWidth(rows, widths) {
  const cell = (text, width, mark) => {
    const bytes = Buffer.from(text).toString('latin1');
    return bytes.length > width ? bytes.slice(0, width - mark.length) + mark : bytes.padStart(width);
  };
  const line = (cells, mark) => cells.map((text, index) => `${cell(text, widths[index], mark)} `).join('');
  const ruler = line(widths.map((width) => '-'.repeat(width)));
  const [header, ...records] = rows;
  return Buffer.from([line(header, ''), ruler, ...records.map((cells) => line(cells, '+')), ''].join('\n'), 'latin1');
}
