import type { JobDetail, JobEnergy, JobLink, NodeDetail, Subject } from '../../protocol/explorer';
import { counted } from '../../protocol/counted';
import { timeText } from '../../protocol/elapsed';
import { durationText } from '../../protocol/explorerText';
import { button, element } from '../dom';
import { numberText } from './numbers';

export type Open = (subject: Subject) => void;
type Content = Node | string;

export function facts(entries: [name: string, value: string][], kind: 'record' | 'figures'): HTMLElement {
  const items = entries.map(([name, value]) => element('div', {}, element('dt', {}, name), element('dd', {}, value)));
  return element('dl', { class: `hpcnb-explorer-${kind}` }, ...items);
}

/** A job's headline figures. `energy` is undefined until it has been worked out. */
export function jobFigures({ time, isOpen }: JobDetail, energy: JobEnergy | undefined): HTMLElement {
  const { coverage = null, cost = null, co2_kg = null, energy_split } = energy ?? {};
  // Rounded down, so that 100% means all of it.
  const percent = coverage === null ? '' : `${Math.floor(coverage * 1000 + 1e-6) / 10}%`;
  const entries: ([string, string] | false)[] = [
    ['Ran for', time && !isOpen ? durationText(time[1] - time[0]) : ''],
    [
      energy ? `Observed energy (split: ${energy_split})` : 'Observed energy',
      energy ? numberText(energy.energy_kwh, 'kWh') : '…',
    ],
    ['Coverage', energy ? percent : '…'],
    cost !== null && ['Cost', numberText(cost)],
    co2_kg !== null && ['CO₂', numberText(co2_kg, 'kg')],
  ];
  return facts(
    entries.filter((entry) => entry !== false),
    'figures',
  );
}

export function nodeTable({ nodes, metrics }: JobDetail, open: Open): HTMLElement {
  const rows = nodes.map(({ node, samples, means, maxima, neighbours, neighbourCount }) => {
    const more = neighbourCount - neighbours.length;
    const others = neighbours.map((job) => jobLink(job, open));
    return [
      link(node, () => open({ node })),
      numberText(samples),
      ...metrics.map(({ unit }, i) =>
        [means[i], maxima[i]]
          .map((value) => numberText(value, unit))
          .filter(Boolean)
          .join(' / '),
      ),
      element(
        'span',
        {},
        ...others,
        more > 0 && `and ${counted(more, 'other')}`,
        neighbourCount === 0 && 'no other job',
      ),
    ];
  });
  const caption =
    'Mean / maximum of the whole node while the job held it. On a shared node, that includes the other jobs.';
  return table(
    metrics.length > 0 ? caption : '',
    ['Node', 'Samples', ...metrics.map(({ name }) => name), 'Shared with'],
    rows,
  );
}

export function jobTable({ jobs, figure }: NodeDetail, open: Open): HTMLElement {
  const rows = jobs.map((job) => [
    jobLink(job, open),
    job.state,
    job.user ?? '',
    timeText(job.start_time, figure.elapsed),
    job.end_time === null ? '' : durationText(job.end_time - job.start_time),
    numberText(job.cores),
  ]);
  return table('', ['Job', 'State', 'User', 'Start', 'Ran for', 'Cores here'], rows);
}

function jobLink({ run_id, job_id, state }: JobLink, open: Open): HTMLElement {
  return link(job_id ?? `run ${run_id}`, () => open({ run: run_id }), state);
}

function link(text: string, follow: () => void, title?: string): HTMLElement {
  return button(text, follow, { class: 'hpcnb-explorer-link', title });
}

function table(caption: string, header: string[], rows: Content[][]): HTMLElement {
  const line = (tag: 'th' | 'td', cells: Content[]): HTMLElement =>
    element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
  const made = element(
    'table',
    {},
    element('thead', {}, line('th', header)),
    element('tbody', {}, ...rows.map((row) => line('td', row))),
  );
  return element(
    'div',
    {},
    caption && element('p', {}, caption),
    element('div', { class: 'hpcnb-explorer-table' }, made),
  );
}
