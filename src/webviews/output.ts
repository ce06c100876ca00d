import type { Ask } from '../protocol/channel';
import type { ChartApi } from '../protocol/chart';
import type { ExplorerApi } from '../protocol/explorer';
import type { Output, OutputApi } from '../protocol/outputs';
import type { TableApi } from '../protocol/table';
import { mountChart } from './chart/chart';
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
      container.replaceChildren(element('style', css), element('p', output.text, 'hpcnb-note'));
      break;
    case 'sql': {
      const details = element('details', '', 'hpcnb-sql');
      details.append(element('summary', 'Show the SQL of this step'), element('pre', output.text));
      container.replaceChildren(element('style', css), details);
    }
  }
  return () => container.replaceChildren();
}

function element(tag: string, textContent: string, className = ''): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent, className });
}
