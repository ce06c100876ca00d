import { clamp } from 'es-toolkit';
import type { Ask } from '../../protocol/channel';
import type { ChartApi, ChartOutput, TimeRange } from '../../protocol/chart';
import { rangeText } from '../../protocol/elapsed';
import styles from './chart.css';
import { button as makeButton, element } from '../dom';
import { Picture } from './picture';
import { inkOf, watchLook } from './theme';
import { Tooltip } from './tooltip';
import { adjusted, dragToZoom } from './zoom';

/** Draws a chart in `container`, and returns the function that removes it. Without `ask` there is no host. */
export function mountChart(container: HTMLElement, output: ChartOutput, ask?: Ask<ChartApi>): () => void {
  const chart = new ChartView(container, output, ask);
  return () => chart.dispose();
}

/** A first guess at the room that axes and a legend take, in pixels. */
const MARGINS = 70;

class ChartView {
  private readonly plot = element('div', { class: 'hpcnb-chart-plot' });
  private readonly controls = element('div', { class: 'hpcnb-chart-controls' });
  private readonly status = element('span', { class: 'hpcnb-chart-status', role: 'status' });
  private readonly tooltip = new Tooltip(this.plot);
  private readonly root: HTMLElement;
  private readonly life = new AbortController();
  private picture: Picture | undefined;
  private zoom: TimeRange | null = null;
  private refining: AbortController | undefined;
  /** Vega must finish one change before it takes the next. */
  private queue = Promise.resolve();
  private waiting = 0;

  constructor(
    container: HTMLElement,
    private readonly overview: ChartOutput,
    private readonly ask: Ask<ChartApi> | undefined,
  ) {
    this.root = element(
      'div',
      { class: 'hpcnb-chart' },
      element('style', {}, styles),
      element('div', { class: 'hpcnb-chart-scroller' }, this.plot),
      this.controls,
      element('div', { class: 'hpcnb-chart-bar' }, ...this.buttons(), this.status),
      this.tooltip.box,
    );
    container.append(this.root);
    this.inTurn(() => this.show(overview));

    dragToZoom(
      this.plot,
      () => this.picture,
      (range) => this.zoomTo(range),
    );
    this.plot.addEventListener('dblclick', () => this.zoom && this.zoomTo(null));
    const adapt = async (): Promise<void> => {
      await this.picture?.change({ ink: inkOf(this.root) });
      await this.picture?.fit(this.room());
    };
    watchLook(this.root, () => this.inTurn(adapt), this.life.signal);
  }

  dispose(): void {
    this.life.abort();
    this.refining?.abort();
    this.root.remove();
    void this.queue.then(() => this.picture?.view.finalize());
  }

  private buttons(): HTMLElement[] {
    const button = (textContent: string, title: string, onclick: () => void): HTMLElement =>
      makeButton(textContent, onclick, { title, 'aria-label': title });
    const adjust = (factor: number, shift?: number) => (): void => {
      const range = this.picture && adjusted(this.picture, factor, shift);
      if (range) this.zoomTo(range);
    };
    const zooming = [
      button('+', 'Zoom in (or drag across the plot)', adjust(1 / 3)),
      button('−', 'Zoom out', adjust(3)),
      button('‹', 'Earlier', adjust(1, -0.5)),
      button('›', 'Later', adjust(1, 0.5)),
      button('All', 'Show all (or double-click)', () => this.zoomTo(null)),
    ];
    const saving = (['svg', 'png'] as const).map((format) =>
      button(format.toUpperCase(), `Save as ${format.toUpperCase()}`, () => this.attempt(this.save(format))),
    );
    return [...(this.overview.timeMarks.length ? zooming : []), ...saving];
  }

  /** An output that is hidden has no width yet. */
  private room(): number {
    return this.root.clientWidth || Infinity;
  }

  private async show(output: ChartOutput): Promise<void> {
    const guess = clamp((this.room() - MARGINS) / Math.max(...Object.values(output.widths), 1), 0.2, 1);
    const look = { ink: inkOf(this.root), zoom: this.zoom, stretch: this.picture?.stretch ?? guess };
    const picture = await Picture.create(output, look);
    await picture.fit(this.room());
    this.picture?.view.finalize();
    this.picture = picture;
    this.tooltip.follow(picture.view);
    await picture.showIn(this.plot, this.controls);
    this.describe(output);
  }

  private zoomTo(range: TimeRange | null): void {
    const { overview, ask } = this;
    this.zoom = range;
    this.refining?.abort();
    // Detail holds for its own range only, so the overview stands in until the next has come.
    this.inTurn(() => (this.picture?.output === overview ? this.picture.change({ zoom: range }) : this.show(overview)));
    if (!range || !overview.refinable) return this.inTurn(() => this.describe(overview));
    if (!ask)
      return this.inTurn(() => this.say('This is the overview, enlarged. Run the notebook to zoom into every sample.'));

    const { signal } = (this.refining = new AbortController());
    this.inTurn(() => this.say('Reading more detail…'));
    const refine = async (): Promise<void> => {
      const output = await ask('chartZoom', { id: overview.id, range }, signal);
      this.inTurn(() => (signal.aborted ? undefined : this.show(output)));
    };
    this.attempt(refine(), signal);
  }

  private async save(format: 'svg' | 'png'): Promise<void> {
    const base64 = await this.picture?.encode(format);
    if (base64 === undefined) return;
    if (this.ask) return void (await this.ask('chartSave', { format, base64 }));
    const type = format === 'svg' ? 'image/svg+xml' : 'image/png';
    element('a', { href: `data:${type};base64,${base64}`, download: `chart.${format}` }).click();
  }

  private inTurn(work: () => Promise<void> | void): void {
    this.queue = this.queue.then(() => (this.life.signal.aborted ? undefined : work())).catch(this.fail);
    this.attempt(this.queue);
  }

  /** Marks the chart as busy until `work` ends, and then shows its failure unless it was called off. */
  private attempt(work: Promise<void>, signal?: AbortSignal): void {
    this.root.ariaBusy = String(++this.waiting > 0);
    void work
      .catch((error: unknown) => signal?.aborted || this.inTurn(() => this.fail(error)))
      .finally(() => (this.root.ariaBusy = String(--this.waiting > 0)));
  }

  private readonly fail = (error: unknown): void =>
    this.say(error instanceof Error ? error.message : String(error), true);

  /** Ticks within one day do not name it, so a zoomed chart states its range. */
  private describe({ notes, elapsed }: ChartOutput): void {
    const range = this.zoom && rangeText(this.zoom, elapsed);
    this.say([...(range ? [`${range}.`] : []), ...notes].join(' '));
  }

  private say(text: string, isError = false): void {
    this.status.textContent = text;
    this.status.classList.toggle('hpcnb-chart-error', isError);
  }
}
