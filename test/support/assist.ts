import { afterAll } from 'vitest';
import { Assistant } from '../../src/notebook/assist/assistant';
import { Sketch } from '../../src/notebook/assist/sketch';

export const sql = (text) => ({ kind: 'sql cell', text });
export const step = (text) => ({ kind: 'yaml step', text });
export const chart = (text) => ({ kind: 'yaml chart', text });

/** The cells without the ‸ that one of them has, and its place. */
export function cursorIn(cells) {
  const cell = cells.findIndex(({ text }) => text.includes('‸'));
  const offset = cells[cell].text.indexOf('‸');
  return { cells: cells.map((each) => ({ ...each, text: each.text.replace('‸', '') })), cell, offset };
}

/** Editing help for the tests of one file. Call it at the top. */
export async function editingHelp() {
  const sketch = await Sketch.open();
  afterAll(() => sketch.close());
  return (assistant = new Assistant()) => {
    assistant.learnFunctions(sketch);
    const check = (cells) => assistant.check(sketch, cells, new AbortController().signal);
    return {
      assistant,
      check,
      /** The text that each problem underlines. */
      underlined: async (...cells) =>
        (await check(cells)).flatMap((problems, at) =>
          problems.map(({ start, end }) => cells[at].text.slice(start, end)),
        ),
      labels: async (kind, ...cells) =>
        ((await assistant.complete(cursorIn(cells)))?.items ?? [])
          .filter((item) => item.kind === kind)
          .map(({ label }) => label),
      /** The cell's text once a suggestion is accepted. */
      accept: async (label, cells, folder = undefined) => {
        const cursor = cursorIn(cells);
        const { start, end, items } = await assistant.complete(cursor, folder);
        const item = items.find((each) => each.label === label);
        const { text } = cursor.cells[cursor.cell];
        return text.slice(0, start) + (item.snippet ?? item.insert ?? item.label) + text.slice(end);
      },
      subject: (...cells) => assistant.subject(cursorIn(cells)),
      /** Runs cells in a session, and gives them as having run. */
      async ran({ session, run }, ...cells) {
        for (const { kind, text } of cells) await run(kind, text);
        await assistant.follow(session, () => {});
        return cells.map((cell) => ({ ...cell, ran: true }));
      },
    };
  };
}
