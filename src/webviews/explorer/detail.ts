import type { View } from 'vega';
import type { TimeRange } from '../../protocol/chart';
import type { JobDetail, JobEnergy, NodeDetail, Subject } from '../../protocol/explorer';
import { Tooltip } from '../chart/tooltip';
import { button, element, fill } from '../dom';
import { facts, jobFigures, jobTable, nodeTable } from './detailParts';
import { runFigure, showFigure } from './figure';
import type { Point } from './plot';

interface DetailSource {
  detail(subject: Subject, during: TimeRange | undefined, signal: AbortSignal): Promise<JobDetail | NodeDetail>;
  energy(run: number, signal: AbortSignal): Promise<JobEnergy>;
  insert(subject: Subject): void;
  zoomTo(time: TimeRange): void;
}

/** The panel below the map, for the job or node that was clicked. */
export class DetailPanel {
  readonly element = element('section', { class: 'hpcnb-explorer-detail', hidden: '' });
  /** The headline again, to show where the click was: the panel may be out of sight, and a view cannot scroll a notebook. */
  readonly card = element('div', { class: 'hpcnb-explorer-card', 'aria-hidden': true });
  private readonly figure = element('div', { class: 'hpcnb-explorer-figure' });
  private readonly tooltip = new Tooltip(this.figure);
  private shown: JobDetail | NodeDetail | undefined;
  private view: View | undefined;
  private request = new AbortController();

  constructor(private readonly source: DetailSource) {}

  readonly open = (subject: Subject, during?: TimeRange): void => {
    this.request.abort();
    const { signal } = (this.request = new AbortController());
    this.element.ariaBusy = 'true';
    fill(this.card);
    this.load(subject, during, signal).catch((error: Error) => {
      if (signal.aborted) return;
      fill(this.card, error.message);
      this.element.ariaBusy = 'false';
      this.element.hidden = false;
      this.element.querySelector('[role=alert]')?.remove();
      this.element.prepend(element('p', { role: 'alert' }, error.message));
    });
  };

  /** Shows the card above a point of the map, or hides it. */
  pinCard(point: Point | undefined): void {
    this.card.hidden = !point;
    if (!point) return;
    const across = `${Math.max(0, point.x) * 100}%`;
    Object.assign(this.card.style, {
      left: across,
      top: `${point.y * 100}%`,
      translate: `-${across} calc(-100% - 10px)`,
    });
  }

  close(): void {
    this.request.abort();
    this.view?.finalize();
    this.shown = undefined;
    this.element.hidden = true;
    fill(this.element);
    fill(this.card);
  }

  async redraw(): Promise<void> {
    const { shown } = this;
    if (!shown?.figure) return;
    const view = await runFigure(this.figure, shown.figure, null);
    if (shown !== this.shown) return void view.finalize();
    this.view?.finalize();
    this.view = view.addEventListener('click', (_event, item) => {
      const { run_id: run } = (item?.datum ?? {}) as { run_id?: number };
      if (run !== undefined) this.open({ run });
    });
    this.tooltip.follow(view);
    await showFigure(this.figure, view);
  }

  private async load(subject: Subject, during: TimeRange | undefined, signal: AbortSignal): Promise<void> {
    const detail = (this.shown = await this.source.detail(subject, during, signal));
    const isJob = detail.kind === 'job';
    const figures = isJob && jobFigures(detail, undefined);
    this.element.hidden = false;
    this.tooltip.box.hidden = true;
    fill(
      this.element,
      this.header(detail),
      figures,
      this.tooltip.box,
      facts(detail.record, 'record'),
      detail.figure !== null && this.figure,
      ...detail.notes.map((note) => element('p', {}, note)),
      isJob
        ? detail.nodes.length > 0 && nodeTable(detail, this.open)
        : detail.jobs.length > 0 && jobTable(detail, this.open),
    );
    this.fillCard(detail, undefined);
    await this.redraw();
    this.element.ariaBusy = 'false';
    if (!isJob || !figures) return;
    const energy = await this.source.energy(detail.run_id, signal);
    figures.replaceWith(jobFigures(detail, energy));
    this.fillCard(detail, energy);
  }

  private fillCard(detail: JobDetail | NodeDetail, energy: JobEnergy | undefined): void {
    const figures = detail.kind === 'job' && jobFigures(detail, energy);
    fill(this.card, element('strong', {}, titleOf(detail)), figures, element('p', {}, 'Details are below the map ↓'));
  }

  private header(detail: JobDetail | NodeDetail): HTMLElement {
    const isJob = detail.kind === 'job';
    const time = isJob && detail.time;
    const subject = isJob ? { run: detail.run_id } : { node: detail.node };
    return element(
      'header',
      {},
      element('h3', {}, titleOf(detail)),
      !!time && button('Zoom to its time', () => this.source.zoomTo(time)),
      detail.figure !== null && button('Insert as cells', () => this.source.insert(subject)),
      button('Close', () => this.close()),
    );
  }
}

function titleOf(detail: JobDetail | NodeDetail): string {
  return detail.kind === 'job' ? `Job ${detail.job_id} · ${detail.state}` : `Node ${detail.node}`;
}
