import { sumBy } from 'es-toolkit';
import { counted } from './counted';

/** One way in which data departs from its schema. */
export interface Finding {
  kind: 'unreadable' | 'type' | 'range' | 'duplicate key' | 'orphan';
  table: string;
  /** A sentence, with the count in it. */
  message: string;
  /** Of the rows at fault, unless they cannot be read to be counted. */
  count?: number;
  /** The first such rows, as text. */
  examples?: { columns: string[]; rows: (string | null)[][] };
}

export interface CheckReport {
  tables: { name: string; format: string; rows: number }[];
  findings: Finding[];
  /** What was not checked, and what loading remarked on. None of it is a violation. */
  notes: string[];
}

export function verdict({ tables, findings }: CheckReport): string {
  const rows = sumBy(tables, (table) => table.rows);
  const found = findings.length > 0 ? counted(findings.length, 'violation') : 'No violations';
  return `${found} in ${counted(rows, 'row')} of ${counted(tables.length, 'table')}.`;
}
