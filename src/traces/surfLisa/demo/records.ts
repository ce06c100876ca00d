import { literal } from '../../../engine/sql';

/** A query that gives `rows` in order. `types` maps each field to its SQL type. */
export function recordsQuery(rows: readonly object[], types: Record<string, string>): string {
  const json = (value: unknown): string => literal(JSON.stringify(value));
  return `SELECT unnest(from_json(${json(rows)}, ${json([types])}), max_depth := 2)`;
}
