import type { TableColumn } from '../../protocol/table';
import { literal } from '../sql';
import type { Runner } from '../runner';
import { columnAt, slot } from './table';

/**
 * The one formatter: DuckDB's cast, whose text casts back to the same value. Values never pass through
 * JavaScript's numbers or dates.
 */
export function exactText(value: string): string {
  return `CAST(${value} AS VARCHAR)`;
}

/** Text with a quote mark in front if a spreadsheet would take it for a formula. Plain numbers stay numbers. */
export function inertText(text: string): string {
  const formula = `regexp_matches(${text}, '^(\\s*[-=+@＝＋－＠]|[\\t\\r])')`;
  const number = `regexp_full_match(${text}, '-\\d+(\\.\\d+)?(e[-+]?\\d+)?')`;
  return `CASE WHEN ${formula} AND NOT ${number} THEN '''' || ${text} ELSE ${text} END`;
}

export interface Dialect {
  separator: string;
  spreadsheet: boolean;
}

/** One line of delimited text, without its line break. NULL is an empty field and empty text is `""`. */
export function delimitedLine(columns: readonly TableColumn[], chosen: number[], dialect: Dialect): string {
  const fields = chosen.map((index) => {
    const { kind } = columnAt(columns, index);
    return field(exactText(slot(index)), kind !== 'number' && kind !== 'time', dialect);
  });
  return `concat(${fields.join(`, ${literal(dialect.separator)}, `)})`;
}

export function delimitedHeader(columns: readonly TableColumn[], chosen: number[], dialect: Dialect): string {
  const names = chosen.map((index) => literal(columnAt(columns, index).name));
  const fields = `list_transform([${names.join(', ')}], lambda name: ${field('name', true, dialect)})`;
  return `array_to_string(${fields}, ${literal(dialect.separator)})`;
}

function field(exact: string, mayNeedQuotes: boolean, { separator, spreadsheet }: Dialect): string {
  const text = spreadsheet ? inertText(exact) : exact;
  if (!mayNeedQuotes) return text;
  const special = `${exact} = '' OR regexp_matches(${exact}, ${literal(`["\\r\\n${separator}]`)})`;
  return `CASE WHEN ${special} THEN '"' || replace(${text}, '"', '""') || '"' ELSE ${text} END`;
}

/** The columns of a query that selects only text. */
export function readText(db: Runner, query: string): Promise<(string | null)[][]> {
  return db.stream(query, async (result) => {
    const columns = (await result.getColumns()) as (string | null)[][];
    return Array.from({ length: result.columnCount }, (_, index) => columns[index] ?? []);
  });
}
