import { verdict, type CheckReport, type Finding } from '../../protocol/check';
import { counted } from '../../protocol/counted';
import { element } from '../dom';

export function reportView(report: CheckReport): HTMLElement[] {
  const tables = report.tables.map(({ name, rows }) => `${name}: ${counted(rows, 'row')}`);
  return [
    element(
      'p',
      { role: 'status' },
      element('b', {}, verdict(report)),
      ' ',
      element('span', { class: 'hp-quiet' }, tables.join('; ')),
    ),
    ...report.findings.map(findingView),
    ...report.notes.map((note) => element('p', { class: 'hp-quiet' }, note)),
  ];
}

function findingView({ table, kind, message, examples }: Finding): HTMLElement {
  const cell = (text: string | null): HTMLElement =>
    element('td', { class: text === null ? 'hp-quiet' : undefined }, text ?? 'NULL');
  return element(
    'div',
    { class: 'hp-finding' },
    element('p', {}, element('b', {}, `${table}, ${kind}: `), message),
    examples &&
      element(
        'table',
        {},
        element('tr', {}, ...examples.columns.map((name) => element('th', {}, name))),
        ...examples.rows.map((row) => element('tr', {}, ...row.map(cell))),
      ),
  );
}
