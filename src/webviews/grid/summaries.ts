import type { ColumnSummary } from '../../protocol/table';
import { counted } from '../../protocol/counted';
import { element } from '../dom';

/** So that columns which only fly past are not summarised, and rows come first. */
const SETTLE_MS = 250;

/** Column summaries, fetched one at a time for the columns on screen. A string is why there is none. */
export class Summaries {
  /** Replaced when the rows change, so that a late answer about the old ones is lost with it. */
  known = new Map<number, ColumnSummary | string>();
  private wanted: number[] = [];
  private running: { column: number; controller: AbortController } | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly fetch: (column: number, signal: AbortSignal) => Promise<ColumnSummary>,
    private readonly onChange: () => void,
  ) {}

  want(columns: number[]): void {
    if (columns.join() === this.wanted.join()) return;
    this.wanted = columns;
    if (this.running && !columns.includes(this.running.column)) this.running.controller.abort();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      void this.next();
    }, SETTLE_MS);
  }

  /** For when the view has other rows. */
  forget(): void {
    this.known = new Map();
    this.want([]);
  }

  private async next(): Promise<void> {
    const column = this.wanted.find((each) => !this.known.has(each));
    if (this.running || this.timer || column === undefined) return;
    const controller = new AbortController();
    this.running = { column, controller };
    const summary = await this.fetch(column, controller.signal).catch((error: Error) => error.message);
    if (!controller.signal.aborted && !this.known.has(column)) this.known.set(column, summary);
    this.running = undefined;
    this.onChange();
    return this.next();
  }
}

/** Never 0% for some, or 100% for not all. */
export function share(part: number, whole: number): string {
  const percent = (100 * part) / (whole || 1);
  return part > 0 && percent < 1 ? '<1%' : part < whole && percent > 99 ? '>99%' : `${Math.round(percent)}%`;
}

export function histogram({ bars }: ColumnSummary): HTMLElement {
  const most = Math.max(1, ...bars.map(({ count }) => count));
  const drawn = bars.map(({ label, count }) => {
    const bar = element('i', { title: count > 0 ? `${label}: ${counted(count, 'row')}` : undefined });
    bar.style.height = count > 0 ? `max(2px, ${(100 * count) / most}%)` : '0';
    return bar;
  });
  return element('div', { class: 'hp-bars', 'aria-hidden': true }, ...drawn);
}

/** The lines under a column's name. From a sample, they are estimates and bounds. */
export function briefSummary(summary: ColumnSummary): HTMLElement[] {
  const { rows, nulls, distinct, min, max, sample } = summary;
  if (rows === 0) return [element('p', {}, sample ? 'No row was sampled.' : 'No rows.')];
  const [about, atMost, atLeast] = sample ? ['≈ ', '≤ ', '≥ '] : ['', '', ''];
  const line = (text: string): HTMLElement => element('div', { title: sample ? `${text}, in ${sample}` : text }, text);
  return [
    histogram(summary),
    line(`${about}${share(nulls, rows)} NULL`),
    line(`${atLeast}${distinct.toLocaleString('en')} distinct`),
    ...(min === null ? [] : [line(`min ${atMost}${min}`), line(`max ${atLeast}${max}`)]),
  ];
}
