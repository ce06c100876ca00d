/** A cell by its row, which is `HEADER` for the header, and its place among the columns that show. */
export interface Spot {
  row: number;
  index: number;
}

export const HEADER = -1;

/** A rectangle of cells, from the anchor to the active one. */
export class Selection {
  active: Spot = { row: 0, index: 0 };
  private anchor = this.active;
  /** Nothing is marked until the user has chosen something. */
  touched = false;

  get bounds(): { top: number; bottom: number; left: number; right: number } {
    const { active, anchor } = this;
    return {
      top: Math.max(0, Math.min(active.row, anchor.row)),
      bottom: Math.max(active.row, anchor.row),
      left: Math.min(active.index, anchor.index),
      right: Math.max(active.index, anchor.index),
    };
  }

  select(active: Spot, anchor = active): void {
    this.active = active;
    this.anchor = anchor;
    this.touched = true;
  }

  extendTo(active: Spot): void {
    this.select(active, this.anchor);
  }

  /** Pulls both corners inside a table that has shrunk. */
  confine(rows: number, columns: number): void {
    const inside = ({ row, index }: Spot): Spot => ({
      row: Math.min(row, rows - 1),
      index: Math.min(index, columns - 1),
    });
    this.active = inside(this.active);
    this.anchor = inside(this.anchor);
  }
}
