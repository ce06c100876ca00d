import type { Ask } from '../../protocol/channel';
import type { TableApi, TableOutput } from '../../protocol/table';
import { Grid } from './grid';

/** Shows a table in `container` and gives a function that removes it. Without `ask`, only the rows that it carries. */
export function mountTable(container: HTMLElement, output: TableOutput, ask?: Ask<TableApi>): () => void {
  const grid = new Grid(container, output, ask);
  return () => grid.dispose();
}
