import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Mapped, Table } from '../format';

const MISSING = String.raw`|--?|–|—|\?|\\n|na|#?n/a|[-+]?nan|nil|null|\(null\)|none|undefined|unknown|missing`;

/** A name without its case, spaces and marks. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
}

/** The first column that goes by one of some names, tried in order, whatever its case, spaces and underscores. */
export function findColumn(header: Iterable<string>, names: string): string | undefined {
  const columns = new Map([...header].reverse().map((column) => [plainName(column), column]));
  return names.split(' ').flatMap((name) => columns.get(plainName(name)) ?? [])[0];
}

/** A cell that should hold a number or a time, with the usual words for a missing value as NULL. */
export function present(cell: string): string {
  // DuckDB would make a join of a long IN, and run it even for rows that never reach this expression.
  return `CASE WHEN NOT regexp_full_match(${cell}, ${literal(MISSING)}, 'i') THEN ${cell} END`;
}

/** `value`, which is NULL where it cannot read a cell of `column`; that raises an error which names the cell. */
export function orRefuse(value: string, table: Table, column: string, expected: string): string {
  if (table.lenient) return value;
  const cell = table.types.get(column) === 'VARCHAR' ? identifier(column) : `${identifier(column)}::VARCHAR`;
  const message = `${literal(`${placeOf(table, column)} holds "`)} || ${cell} || ${literal(`", which is not ${expected}.`)}`;
  return `coalesce(${value}, CASE WHEN ${present(cell)} IS NOT NULL THEN error(${message}) END)`;
}

export function placeOf(table: Table, column: string): string {
  return `In ${table.input.path}, column ${column}`;
}

/** Counts of a column's distinct cells. */
interface Profile {
  present: number;
  whole: number;
  numbers: number;
  /** With a unit or separators too, as in `1,200 W`. */
  numberLike: number;
  /** Several numbers, as in `64 32`. */
  lists: number;
  /** Numbers that can only have a point, or only a comma, for their decimal mark. */
  pointOnly: number;
  commaOnly: number;
  /** Numbers such as `1,310` and `1.310`, which can have either. */
  eitherComma: number;
  eitherPoint: number;
  /** Those of them that end in 0. */
  padded: number;
  commaNumbers: number;
  grouped: number;
  /** With no decimals under each mark. */
  wholeWithPoint: number;
  wholeWithComma: number;
}

type Mark = '.' | ',';

/** What separates thousands beside a decimal mark. */
const separators = (mark: Mark): string => String.raw`[${mark === '.' ? ',' : '.'}'’\pZ]`;
const groups = (mark: Mark): string => String.raw`[-+]?[1-9]\d{0,2}(${separators(mark)}\d{3}){1,5}`;
const written = (mark: Mark): string => String.raw`(${groups(mark)}|[-+]?\d+)([${mark}]\d+)?([eE][-+]?\d+)?`;
const fits = (cell: string, pattern: string): string => `regexp_full_match(${cell}, ${literal(pattern)})`;

/** A column's decimal mark, by its own cells or else by the other columns', and whether that is certain. */
function decimalMark(own: Profile, all: Profile[], delimiter: string | undefined): { mark: Mark; certain: boolean } {
  const shown = (profiles: Profile[]): Mark[] =>
    ([',', '.'] as const).filter((mark) =>
      profiles.some((each) => (mark === ',' ? each.commaOnly : each.pointOnly) > 0),
    );
  const [mark] = shown([own]);
  if (mark) return { mark, certain: true };
  // Semicolons are what spreadsheets write where the decimal mark is a comma.
  const usual = delimiter === ';' && own.eitherComma + own.eitherPoint > 0 ? ',' : '.';
  const isInDoubt = (usual === ',' ? own.eitherPoint : own.eitherComma) > 0;
  if (!isInDoubt) return { mark: usual, certain: true };
  const [others, rival] = shown(all.filter(({ present, numberLike }) => numberLike === present));
  if (others && !rival) return { mark: others, certain: true };
  // Beside `980`, nothing writes 1.31 as `1,310`.
  return { mark: usual, certain: own.whole > 0 && own.padded > 0 };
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
    const { mark, certain } = decimalMark(found, [...profiles.values()], table.input.text?.delimiter);
    const isNumeric = {
      numbers: true,
      metrics: found.numberLike * 2 >= found.present && found.lists === 0,
      // Here `101,102` may be a list.
      anything:
        found.present > 0 && found.numbers + (mark === ',' ? found.commaNumbers : 0) === found.present && certain,
    }[expect];
    if (!isNumeric) return { name, sql: cell };

    const isGrouped = certain && found.grouped > 0 && (mark === ',' || found.numbers < found.present);
    const wholes = found.whole + (isGrouped ? (mark === '.' ? found.wholeWithPoint : found.wholeWithComma) : 0);
    const bare = isGrouped
      ? `CASE WHEN ${fits(cell, written(mark))} THEN regexp_replace(${cell}, ${literal(separators(mark))}, '', 'g') ELSE ${cell} END`
      : cell;
    const digits = mark === ',' ? `CASE WHEN NOT contains(${bare}, '.') THEN replace(${bare}, ',', '.') END` : bare;
    const value =
      found.present > 0 && wholes === found.present
        ? `try_cast(${bare} AS BIGINT)`
        : `nullif(try_cast(${digits} AS DOUBLE), 'NaN'::DOUBLE)`;
    const doubt = certain ? '' : ': nothing shows whether its mark separates thousands or decimals';
    return { name, sql: orRefuse(value, table, name, `a plain number such as 1234${mark}5${doubt}`) };
  });
}

async function profile(db: Runner, relation: string, names: string[]): Promise<Map<string, Profile>> {
  if (names.length === 0) return new Map();
  const matches = (pattern: string): string => fits('cell', pattern);
  const tests: Record<keyof Profile, string> = {
    present: 'true',
    whole: matches(String.raw`[-+]?\d{1,18}`),
    numbers: String.raw`try_cast(cell AS DOUBLE) IS NOT NULL AND NOT regexp_matches(cell, '^0\d|_|^\d{19,}$')`,
    numberLike: `point OR comma OR ${matches(String.raw`[-+−]?(\d[\d,'’\pZ]*(\.\d*)?|\d[\d.]*,\d+|\.\d+)([eE][-+]?\d+)?(\pZ?[%°]\S*|\pZ\S+|[kMG]?[WB])?`)}`,
    lists: `NOT point AND ${matches(String.raw`\d+( \d+)+`)}`,
    pointOnly: 'point AND NOT comma',
    commaOnly: 'comma AND NOT point',
    eitherComma: "point AND comma AND contains(cell, ',')",
    eitherPoint: "point AND comma AND contains(cell, '.')",
    padded: `point AND comma AND ${matches(String.raw`.*[.,]\d\d0`)}`,
    commaNumbers: matches(String.raw`[-+]?\d+,\d+([eE][-+]?\d+)?`),
    grouped: matches(String.raw`[-+]?[1-9]\d{0,2}[,.'’\pZ]\d{3}(\D.*)?`),
    wholeWithPoint: `point AND ${matches(groups('.'))}`,
    wholeWithComma: `comma AND ${matches(groups(','))}`,
  };
  const counts = Object.entries(tests).map(([key, test]) => `count(*) FILTER (${test}) AS ${identifier(key)}`);
  const rows = await db.rows<Profile & { name: string }>(`
    SELECT name, ${counts.join(', ')}
    FROM (SELECT *, ${matches(written('.'))} AS point, ${matches(written(','))} AS comma
      FROM (SELECT DISTINCT name, cell FROM ${relation} UNPIVOT (cell FOR name IN (${names.map(identifier).join(', ')})))
      WHERE ${present('cell')} IS NOT NULL)
    GROUP BY name`);
  const empty = Object.fromEntries(Object.keys(tests).map((key) => [key, 0])) as Record<keyof Profile, number>;
  return new Map([...names.map((name) => [name, empty] as const), ...rows.map((row) => [row.name, row] as const)]);
}
