/** Offsets into a text, in UTF-16 units as JavaScript and VS Code count them. */
export interface Span {
  start: number;
  end: number;
}

/** A failure whose cause has a place in the text that was run. */
export class PlacedError extends Error {
  constructor(
    message: string,
    readonly span?: Span,
  ) {
    super(message);
  }
}

export class SqlError extends PlacedError {
  constructor(
    /** DuckDB's class of error, such as `Binder`, `Parser` or `IO`. */
    readonly kind: string,
    message: string,
    span?: Span,
  ) {
    super(message, span);
  }
}

interface DuckDBErrorJson {
  exception_type: string;
  exception_message: string;
  /** `[offset,length]` in UTF-8 bytes. */
  location?: string;
}

/** Reads an error that DuckDB raised for `sql` under `errors_as_json`. Any other error is returned as it is. */
export function toSqlError(error: unknown, sql: string): unknown {
  const json = error instanceof Error && /\{"exception_type":.*\}/s.exec(error.message)?.[0];
  if (!json) return error;
  const { exception_type: kind, exception_message: message, location } = JSON.parse(json) as DuckDBErrorJson;
  if (!location) return new SqlError(kind, message);
  const [offset, length] = JSON.parse(location) as [number, number];
  const bytes = Buffer.from(sql);
  const unitsBefore = (byte: number): number => bytes.toString('utf8', 0, byte).length;
  return new SqlError(kind, message, { start: unitsBefore(offset), end: unitsBefore(offset + length) });
}
