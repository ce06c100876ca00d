import { button, element } from '../dom';
import { copySelection, exportView } from './actions';
import type { Grid } from './grid';
import type { PanelContent } from './panel';

/** The ways to save the view and to copy the selection. */
export function exportPanel(grid: Grid): PanelContent {
  const group = (heading: string, ...buttons: HTMLElement[]): HTMLElement[] => [
    element('p', {}, heading),
    element('div', { class: 'hp-actions' }, ...buttons),
  ];
  const guard = "For a spreadsheet, text that would start a formula gets a ' in front. The other forms change nothing.";
  return {
    title: 'Export',
    body: [
      ...group(
        'Every row of this view, in the columns that show:',
        button('CSV for a spreadsheet', () => exportView(grid, 'spreadsheet')),
        button('Exact CSV', () => exportView(grid, 'csv')),
        button('Parquet', () => exportView(grid, 'parquet')),
      ),
      ...group(
        'The selected cells, with their header:',
        button('Copy for a spreadsheet', () => copySelection(grid, { header: true, spreadsheet: true })),
        button('Copy as exact CSV', () => copySelection(grid, { header: true, spreadsheet: false })),
      ),
      element('p', { class: 'hp-quiet' }, guard),
    ],
  };
}
