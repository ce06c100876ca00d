import { columnAt, slot } from '../results/table';
import { textList } from '../sql';
import { scanOf, type Dataset, type Part } from './dataset';
import { unwrapped } from './int96';

/** Subqueries for some columns of a dataset's rows. Each row has its `place`, which counts through all the parts. */
export class Scans {
  /** Why columns cannot be read. They come as NULL. */
  readonly problems = new Map<number, string>();
  private readonly slots: string;

  constructor(private readonly dataset: Dataset) {
    this.slots = dataset.columns.map((_, index) => slot(index)).join(', ');
  }

  all(columns: number[]): string {
    return `(${this.select(this.dataset.parts, columns)})`;
  }

  /** `count` consecutive rows from each of `starts`. */
  runs(starts: number[], count: number, columns: number[]): string {
    return this.union(columns, ({ before, rows }) =>
      starts
        .filter((start) => before < start + count && start < before + rows)
        .map((start) => `file_row_number >= ${start - before} AND file_row_number < ${start + count - before}`),
    );
  }

  /** The rows at `places`, which ascend. */
  at(places: number[], columns: number[]): string {
    return this.union(columns, ({ before, rows }) => {
      const lines = places.map((place) => place - before).filter((line) => line >= 0 && line < rows);
      // The bounds are tested while reading, so that the other columns are decoded only between them.
      const bounds = `file_row_number BETWEEN ${lines[0]} AND ${lines.at(-1)}`;
      return lines.length > 0 ? [`${bounds} AND file_row_number IN (${lines.join(', ')})`] : [];
    });
  }

  private union(columns: number[], conditionsOf: (part: Part) => string[]): string {
    const { parts } = this.dataset;
    const selects = parts.flatMap((part) =>
      conditionsOf(part).map((condition) => `${this.select([part], columns)} WHERE ${condition}`),
    );
    return `(${selects.join(' UNION ALL ') || `${this.select(parts.slice(-1), columns)} WHERE false`})`;
  }

  private select(parts: Part[], columns: number[]): string {
    const values = [...new Set(columns)].map((column) => {
      const name = slot(column);
      if (this.problems.has(column)) return `NULL::${columnAt(this.dataset.columns, column).type} AS ${name}`;
      return this.dataset.int96.has(column) ? `${unwrapped(name)} AS ${name}` : name;
    });
    const paths = parts.map(({ path }) => path);
    const befores = parts.map(({ before }) => before).join(', ');
    // Not `file_index`, which counts only the files that a filter on a partition leaves.
    const before = parts.length > 1 ? `[${befores}][list_position(${textList(paths)}, filename)]` : befores;
    const items = [`${before} + file_row_number AS place`, ...values];
    return `SELECT ${items.join(', ')} FROM ${scanOf(paths, this.dataset.options)} AS file(${this.slots})`;
  }
}
