import type { DuckDBBlobValue } from '@duckdb/node-api';
import { LONGEST_ELAPSED } from '../../protocol/elapsed';
import type { TableColumn } from '../../protocol/table';
import { identifier, literal } from '../sql';
import type { Column, Runner } from '../runner';
import { columnAt, slot } from './table';

const DAY_US = 86_400_000_000;

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** DuckDB 2.0.0 misprints three doubles, these powers of two: the first two come out doubled. */
const MISPRINTED = [81, 91, 807].map((power) => `'${2 ** power}'::DOUBLE`).join(', ');
const MISPRINTS = literal('4.835703278458517e.24|4.951760157141521e.27|A.070116948172427e.242');

/**
 * The one formatter: DuckDB's cast, whose text casts back to the same value. Values never pass through
 * JavaScript's numbers or dates.
 */
export function exactText(value: string, type: string): string {
  const text = `CAST(${value} AS VARCHAR)`;
  // The JSON writer has a correct printer of its own.
  const asJson = replaceTypes(type, /DOUBLE/, 'JSON');
  if (asJson === type) return text;
  const suspect = type === 'DOUBLE' ? `abs(${value}) IN (${MISPRINTED})` : `regexp_matches(${text}, ${MISPRINTS})`;
  return `CASE WHEN ${suspect} THEN CAST(CAST(${value} AS ${asJson}) AS VARCHAR) ELSE ${text} END`;
}

/** A TIMESTAMP as `elapsedText` writes it, and to the microsecond. */
export function elapsedSql(value: string): string {
  const length = `abs(epoch_us(${value}))`;
  const days = `nullif(${length} // ${DAY_US}, 0) || 'd '`;
  return `CASE WHEN abs(epoch_ms(${value})) < ${LONGEST_ELAPSED}
    THEN concat(if(epoch_us(${value}) < 0, '-', ''), ${days}, make_timestamp(${length})::TIME) ELSE ${value}::VARCHAR END`;
}

/** A value as a grid shows it. */
export function shownText(value: string, { type, elapsed }: Pick<TableColumn, 'type' | 'elapsed'>): string {
  return elapsed ? elapsedSql(value) : exactText(value, type);
}

export function columnText(columns: readonly TableColumn[], column: number): string {
  return shownText(slot(column), columnAt(columns, column));
}

/** A type with others in place of those that `names` matches, at any depth. */
export function replaceTypes(type: string, names: RegExp, replacement: string): string {
  const quotedOrType = new RegExp(String.raw`"[^"]*"|'[^']*'|\b(${names.source})(?=$|[,)[])`, 'g');
  return type.replace(quotedOrType, (text, name) => (name ? replacement : text));
}

const FORMULA = String.raw`(\s*[-=+@＝＋－＠]|[\t\r])`;

/** Text with a quote mark in front if a spreadsheet would take it for a formula. Plain numbers stay numbers. */
export function inertText(text: string): string {
  const formula = `regexp_matches(${text}, '^${FORMULA}')`;
  const number = `regexp_full_match(${text}, '-\\d+(\\.\\d+)?(e[-+]?\\d+)?')`;
  return `CASE WHEN ${formula} AND NOT ${number} THEN '''' || ${text} ELSE ${text} END`;
}

/** The same for the text of a column's value. A test of each of a thousand numbers would take DuckDB long to plan. */
export function inertValue(text: string, column: TableColumn): string {
  if (!isBare(column) || column.elapsed) return inertText(text);
  return `replace(replace(${text}, '-inf', '''-inf'), '-nan', '''-nan')`;
}

/** Whether a column's text is never empty, and holds no quote, separator or line break. */
function isBare({ kind, type }: TableColumn): boolean {
  return kind === 'number' || kind === 'time' || type === 'BOOLEAN';
}

/** A select-list item that keeps a column's name, and makes its text inert. */
export function inertColumn({ name, type }: Column): string {
  return type === 'VARCHAR' ? `${inertText(identifier(name))} AS ${identifier(name)}` : identifier(name);
}

/** Takes off the quote mark that `inertText` put on. */
export function originalText(text: string): string {
  return `regexp_replace(${text}, '^''${FORMULA}', '\\1')`;
}

interface Dialect {
  separator: string;
  spreadsheet: boolean;
}

/** One line of delimited text, without its line break. NULL is an empty field and empty text is `""`. */
export function delimitedLine(columns: readonly TableColumn[], chosen: number[], dialect: Dialect): string {
  const fields = chosen.map((index) => {
    const column = columnAt(columns, index);
    const text = dialect.spreadsheet ? shownText(slot(index), column) : exactText(slot(index), column.type);
    if (!isBare(column)) return field(text, dialect);
    return dialect.spreadsheet ? inertValue(text, column) : text;
  });
  return `concat(${fields.join(`, ${literal(dialect.separator)}, `)})`;
}

export function delimitedHeader(columns: readonly TableColumn[], chosen: number[], dialect: Dialect): string {
  const names = chosen.map((index) => literal(columnAt(columns, index).name));
  const fields = `list_transform([${names.join(', ')}], lambda name: ${field('name', dialect)})`;
  return `array_to_string(${fields}, ${literal(dialect.separator)})`;
}

function field(exact: string, { separator, spreadsheet }: Dialect): string {
  const text = spreadsheet ? inertText(exact) : exact;
  const special = `${exact} = '' OR regexp_matches(${exact}, ${literal(`["\\r\\n${separator}]`)})`;
  return `CASE WHEN ${special} THEN '"' || replace(${text}, '"', '""') || '"' ELSE ${text} END`;
}

/** The columns of a query that selects only text. It is read as bytes: DuckDB's client drops a leading byte order mark. */
export function readText(db: Runner, query: string): Promise<(string | null)[][]> {
  return db.whole(`SELECT encode(COLUMNS(*)) FROM (${query})`, async (result) => {
    const columns = (await result.getColumns()) as (DuckDBBlobValue | null)[][];
    return Array.from({ length: result.columnCount }, (_, index) =>
      (columns[index] ?? []).map((blob) => blob && decoder.decode(blob.bytes)),
    );
  });
}
