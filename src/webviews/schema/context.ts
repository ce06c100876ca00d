import type { Forms, Schema, Subject } from '../../protocol/schema';

/** What a pane draws, and how it acts. */
export interface Context {
  schema: Schema;
  forms: Forms;
  /** The place of the chosen table. */
  table: number;
  /** The columns whose further fields show, as `table.column`. */
  expanded: Set<string>;
  /** Changes a copy of the newest schema, and writes it to the file. */
  change: (edit: (schema: Schema) => unknown) => void;
  /** Like `change`, for an edit that takes an item out of a list, and so moves the items after it. */
  remove: Context['change'];
  /** Turns the preview to something. With `open`, a table's columns show too. */
  select: (subject: Subject, open?: boolean) => void;
  /** Like `select`, and turns the preview on. */
  preview: (subject: Subject) => void;
  redraw: () => void;
}
