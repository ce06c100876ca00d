import type { Ask } from '../protocol/channel';
import type { ChartApi } from '../protocol/chart';
import type { ExplorerApi } from '../protocol/explorer';
import type { Output, OutputApi } from '../protocol/outputs';
import type { TableApi } from '../protocol/table';
import { mountChart } from './chart/chart';
import { adoptStyles, element, fill } from './dom';
import { mountExplorer } from './explorer/explorer';
import { mountTable } from './grid/table';
import css from './output.css';

/** Draws a cell's output, and gives the function that takes it down. Without `ask` there is no session behind it. */
export function mountOutput(container: HTMLElement, output: Output, ask?: Ask<OutputApi>): () => void {
  switch (output.kind) {
    case 'table':
      return mountTable(container, output, ask as Ask<TableApi> | undefined);
    case 'chart':
      return mountChart(container, output, ask as Ask<ChartApi> | undefined);
    case 'explorer':
      return mountExplorer(container, output, ask as Ask<ExplorerApi> | undefined);
    case 'note':
      fill(container, element('p', { class: 'hpcnb-note' }, output.text));
      break;
    case 'sql':
      fill(
        container,
        element(
          'details',
          { class: 'hpcnb-sql' },
          element('summary', {}, 'Show the SQL of this step'),
          element('pre', {}, output.text),
        ),
      );
  }
  adoptStyles(css);
  return () => container.replaceChildren();
}
