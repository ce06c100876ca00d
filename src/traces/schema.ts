import type { Role } from './roles';

export interface ColumnSchema {
  name: string;
  /** As written in SQL. */
  type: string;
  meaning: string;
  unit?: string;
  role?: Role;
}

export interface TableSchema {
  /** The table's own name, which is also that of its file. */
  name: string;
  /** In file order. */
  columns: readonly ColumnSchema[];
}
