import type { Runner } from '../../engine/runner';
import { identifier, literal, textList } from '../../engine/sql';
import type { Mapped, Table } from '../format';

const MISSING = [
  '',
  '-',
  '--',
  '–',
  '—',
  '?',
  '\\n',
  'na',
  'n/a',
  '#n/a',
  'nan',
  'nil',
  'null',
  '(null)',
  'none',
  'undefined',
  'unknown',
  'missing',
];

/** The first column that goes by one of some names, tried in order, whatever its case, spaces and underscores. */
export function findColumn(header: Iterable<string>, names: string): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
  const columns = new Map([...header].reverse().map((column) => [plain(column), column]));
  return names.split(' ').flatMap((name) => columns.get(plain(name)) ?? [])[0];
}

/** A cell that should hold a number or a time, with the usual words for a missing value as NULL. */
export function present(cell: string): string {
  return `CASE WHEN lower(${cell}) NOT IN ${textList(MISSING)} THEN ${cell} END`;
}

/** `value`, which is NULL where it cannot read `cell`; that raises an error which names the cell. */
export function orRefuse(value: string, cell: string, place: string, expected: string): string {
  const message = `${literal(`${place} holds "`)} || ${cell} || ${literal(`", which is not ${expected}.`)}`;
  return `coalesce(${value}, CASE WHEN ${present(cell)} IS NOT NULL THEN error(${message}) END)`;
}

export function placeOf(table: Table, column: string): string {
  return `In ${table.input.path}, column ${column}`;
}

interface Profile {
  present: number;
  whole: number;
  numbers: number;
  /** With a unit or separators too, as in `1,200 W`. */
  numberLike: number;
  /** With a comma that cannot be a thousands separator. */
  commaDecimals: number;
  commaNumbers: number;
  pointed: number;
  /** With a point that could be a thousands separator. */
  pointedThousands: number;
}

/**
 * The columns with the types that their cells have. `expect` says what to do with text among numbers: refuse it
 * always, refuse it where most cells are numbers (one slip must not turn a metric into a label), or keep text.
 */
export async function typedColumns(
  db: Runner,
  table: Table,
  names: string[],
  expect: 'numbers' | 'metrics' | 'anything',
): Promise<Mapped[]> {
  const isText = (name: string): boolean =>
    table.types.get(name) === 'VARCHAR' && (!!table.input.text || expect === 'numbers');
  const profiles = await profile(db, table.relation, names.filter(isText));
  return names.map((name) => {
    const cell = identifier(name);
    const found = profiles.get(name);
    if (!found) return { name, sql: cell };
    // Semicolons are what spreadsheets write where the decimal mark is a comma.
    const comma =
      table.input.text?.delimiter === ';'
        ? found.commaNumbers > 0 || (found.pointed > 0 && found.pointed === found.pointedThousands)
        : found.commaDecimals > 0;
    const numbers = found.numbers + (comma ? found.commaNumbers : 0);
    const isNumeric =
      expect === 'numbers' ||
      (expect === 'metrics' ? found.numberLike * 2 >= found.present : found.present > 0 && numbers === found.present);
    if (!isNumeric) return { name, sql: cell };
    const type = found.present > 0 && found.whole === found.present ? 'BIGINT' : 'DOUBLE';
    // Beside decimal commas, a point could be a thousands separator.
    const digits = comma ? `CASE WHEN NOT contains(${cell}, '.') THEN replace(${cell}, ',', '.') END` : cell;
    const value = `nullif(try_cast(${digits} AS ${type}), 'NaN'::DOUBLE)`;
    const expected = `a plain number such as 1234${comma ? ',' : '.'}5`;
    return {
      name,
      sql: orRefuse(type === 'BIGINT' ? `try_cast(${cell} AS BIGINT)` : value, cell, placeOf(table, name), expected),
    };
  });
}

async function profile(db: Runner, relation: string, names: string[]): Promise<Map<string, Profile>> {
  if (names.length === 0) return new Map();
  const matching = (pattern: string): string => `count(*) FILTER (regexp_full_match(cell, ${literal(pattern)}))`;
  const rows = await db.rows<Profile & { name: string }>(`
    SELECT name, count(*) AS present, ${matching(String.raw`[-+]?\d{1,18}`)} AS whole,
      count(try_cast(cell AS DOUBLE)) FILTER (NOT regexp_matches(cell, '^0\\d|_|^\\d{19,}$')) AS numbers,
      ${matching(String.raw`[-+−]?(\d[\d,'’\pZ]*(\.\d*)?|\d[\d.]*,\d+|\.\d+)([eE][-+]?\d+)?(\pZ?[%°]\S*|\pZ\S+|[kMG]?[WB])?`)} AS numberLike,
      ${matching(String.raw`[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)([eE][-+]?\d+)?`)} AS commaDecimals,
      ${matching(String.raw`[-+]?\d+,\d+([eE][-+]?\d+)?`)} AS commaNumbers,
      count(*) FILTER (contains(cell, '.')) AS pointed,
      ${matching(String.raw`[-+]?[1-9]\d{0,2}(\.\d{3})+`)} AS pointedThousands
    FROM (SELECT DISTINCT name, cell FROM ${relation} UNPIVOT (cell FOR name IN (${names.map(identifier).join(', ')})))
    WHERE ${present('cell')} IS NOT NULL GROUP BY name`);
  const empty = {
    present: 0,
    whole: 0,
    numbers: 0,
    numberLike: 0,
    commaDecimals: 0,
    commaNumbers: 0,
    pointed: 0,
    pointedThousands: 0,
  };
  return new Map([...names.map((name) => [name, empty] as const), ...rows.map((row) => [row.name, row] as const)]);
}
