import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Table } from '../format';
import { typedColumns } from '../input/cells';
import { TOTAL } from '../model/jobs';

const UNIT = String.raw`[(\[]\D+[)\]]|-|%|#|[$€£]|units?|°?C|[mµun]?s|sec(ond)?s?|min(ute)?s?|h(ours?)?|[kMGT]?(i?B(/s)?|Wh?|J|Hz)|V|watts|bytes|cores`;
const NUMBER = String.raw`[-+]?[\d.,'’\pZ]+(e[-+]?\d+)?`;

/** How far a total may be from the sum of cells that were rounded for show. */
const ROUNDING = 0.005;

/** Deletes the units that a spreadsheet has below the header of a text table, and its last row of totals. Gives notes. */
export async function dropSpreadsheetRows(db: Runner, table: Table): Promise<string[]> {
  const { input, relation, types } = table;
  if (!input.text || input.text.jsonLines || types.size < 2) return [];
  const names = [...types.keys()];
  const cells = `[${names.map(identifier).join(', ')}]`;
  const fits = (cell: string, pattern: string): string => `regexp_full_match(${cell}, ${pattern}, 'i')`;
  const all = (list: string, pattern: string): string =>
    `list_bool_and([${fits('cell', literal(pattern))} FOR cell IN ${list}]) IS NOT FALSE`;
  const [first, last] = ['min', 'max'].map((end) => `(SELECT ${end}(rowid) FROM ${relation})`);
  const row = (id: string | undefined): string => `(SELECT ${cells} FROM ${relation} WHERE rowid = ${id})`;
  const { units, totals } = await db.row<{ units: boolean | null; totals: boolean | null }>(`
    SELECT ${all('top', UNIT)}
        AND list_bool_or([${fits('pair[2]', literal(NUMBER))} FOR pair IN list_zip(top, below) IF pair[1] <> '-']) AS units,
      ${fits('bottom[1]', TOTAL)} AND ${all('bottom[2:]', NUMBER)} AS totals
    FROM (SELECT ${row(first)} AS top, ${row(`${first} + 1`)} AS below,
      list_filter(${row(last)}, lambda cell: cell IS NOT NULL) AS bottom)`);

  const notes: string[] = [];
  const drop = async (id: string | undefined, kind: string): Promise<void> => {
    await db.run(`DELETE FROM ${relation} WHERE rowid = ${id}`);
    notes.push(`Left out the row of ${kind} in ${input.path}.`);
  };
  if (units) await drop(first, 'units');
  if (totals && (await addsUp(db, table))) await drop(last, 'totals');
  return notes;
}

/** Whether the last row has the sum of some column, and so is no record that happens to be called "total". */
async function addsUp(db: Runner, table: Table): Promise<boolean> {
  const tests = (await typedColumns(db, table, [...table.types.keys()], 'anything')).map(({ sql }) => {
    const value = `try_cast(${sql} AS DOUBLE)`;
    const total = `arg_max_null(${value}, rowid)`;
    return `abs(sum(${value}) - 2 * ${total}) < ${ROUNDING} * abs(${total})`;
  });
  const found = await db.rows(`SELECT count(*) FROM ${table.relation} HAVING ${tests.join(' OR ')}`);
  return found.length > 0;
}
