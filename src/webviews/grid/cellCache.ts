import { sumBy } from 'es-toolkit';
import { PAGE_ROWS, type Page } from '../../protocol/table';
import { pageColumns, type Cell } from '../../protocol/tableRows';

/** In characters, with some for each cell. It bounds the view's memory, whatever the table's size. */
const BUDGET = 4_000_000;
const CELL_WEIGHT = 16;

interface Strip {
  cells: Cell[];
  cutRows: Set<number>;
  weight: number;
}

/** The cells that have been fetched, as a strip for each page and column. The oldest go first. */
export class CellCache {
  private readonly strips = new Map<string, Strip>();
  private weight = 0;

  has(page: number, column: number): boolean {
    return this.strips.has(`${page} ${column}`);
  }

  /** Undefined for a cell that has not been fetched. */
  get(row: number, column: number): Cell | undefined {
    return this.stripOf(row, column)?.cells[row % PAGE_ROWS];
  }

  isCut(row: number, column: number): boolean {
    return this.stripOf(row, column)?.cutRows.has(row % PAGE_ROWS) ?? false;
  }

  /** Gives the cells that it added, in the order of the page's columns. */
  add(page: number, content: Page): Cell[][] {
    const decoded = pageColumns(content);
    for (const [index, column] of content.columns.entries()) {
      const cells = decoded[index] ?? [];
      const cutRows = new Set(content.cut.filter((cut) => cut[1] === column).map(([row]) => row));
      const weight = CELL_WEIGHT + sumBy(cells, (cell) => CELL_WEIGHT + (cell?.length ?? 0));
      this.strips.set(`${page} ${column}`, { cells, cutRows, weight });
      this.weight += weight;
    }
    return decoded;
  }

  /** Drops strips until the rest fit the budget, but none of these pages and columns. */
  trim(pages: number[], columns: number[]): void {
    const kept = new Set(pages.flatMap((page) => columns.map((column) => `${page} ${column}`)));
    for (const [key, { weight }] of this.strips) {
      if (this.weight <= BUDGET) return;
      if (!kept.has(key) && this.strips.delete(key)) this.weight -= weight;
    }
  }

  private stripOf(row: number, column: number): Strip | undefined {
    return this.strips.get(`${Math.floor(row / PAGE_ROWS)} ${column}`);
  }
}
