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

  /** `count` consecutive rows from each of `starts`. The runs must not overlap. */
  runs(starts: number[], count: number, columns: number[]): string {
    const whole: Part[] = [];
    const selects: string[] = [];
    for (const part of this.dataset.parts) {
      for (const start of starts) {
        const [from, to] = [start - part.before, start + count - part.before];
        if (to <= 0 || from >= part.rows) continue;
        if (from <= 0 && to >= part.rows) whole.push(part);
        else
          selects.push(`${this.select([part], columns)} WHERE file_row_number >= ${from} AND file_row_number < ${to}`);
      }
    }
    // One scan of many small parts is planned much sooner than a scan for each.
    return this.union(whole.length > 0 ? [...selects, this.select(whole, columns)] : selects, columns);
  }

  /** The rows at `places`, which ascend. */
  at(places: number[], columns: number[]): string {
    const selects = this.dataset.parts.flatMap((part) => {
      const lines = places.map((place) => place - part.before).filter((line) => line >= 0 && line < part.rows);
      if (lines.length === 0) return [];
      // The bounds are tested while reading, so that the other columns are decoded only between them.
      return `${this.select([part], columns)}
        WHERE file_row_number BETWEEN ${lines[0]} AND ${lines.at(-1)} AND file_row_number IN (${lines.join(', ')})`;
    });
    return this.union(selects, columns);
  }

  private union(selects: string[], columns: number[]): string {
    return `(${selects.join(' UNION ALL ') || `${this.select(this.dataset.parts.slice(-1), columns)} WHERE false`})`;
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
