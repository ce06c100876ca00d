import type { Ask } from '../../protocol/channel';
import type { TableApi, TableOutput } from '../../protocol/table';
import { previewRows } from '../../protocol/tableRows';

/** Shows a table in `container` and gives a function that removes it. Without `ask`, only the rows that it carries. */
export function mountTable(container: HTMLElement, output: TableOutput, ask?: Ask<TableApi>): () => void {
  const table = container.appendChild(document.createElement('table'));
  table.setAttribute('role', 'grid');
  table.ariaReadOnly = String(!ask);
  const rows = previewRows(output);
  for (const cells of [output.columns.map(({ name }) => name), ...rows]) {
    const row = table.insertRow();
    for (const text of cells) row.insertCell().textContent = text ?? 'NULL';
  }
  if (rows.length !== output.rowCount) table.createCaption().textContent = `The first ${rows.length} rows`;
  return () => table.remove();
}
