import type { Ask } from '../../protocol/channel';
import {
  fitted,
  SHORTEST,
  type ExplorerApi,
  type ExplorerOutput,
  type ExplorerView,
  type Frame,
  type Subject,
} from '../../protocol/explorer';
import { counted } from '../../protocol/counted';
import { rangeText } from '../../protocol/elapsed';
import { durationText } from '../../protocol/explorerText';
import chartCss from '../chart/chart.css';
import { watchLook } from '../chart/theme';
import { Tooltip } from '../chart/tooltip';
import { adoptStyles, element, fill } from '../dom';
import { DetailPanel } from './detail';
import css from './explorer.css';
import { listenForGestures, type Navigator } from './gestures';
import { Plot, type Point } from './plot';
import { probe } from './probe';
import { zoomed, type Sight } from './sight';
import { createToolbar } from './toolbar';

/** How long a movement must pause before its frame is asked for, in milliseconds. */
const PAUSE = 80;

const HELP = 'Drag to pan. Shift+drag or Ctrl+wheel to zoom. Click a job, a node or a rack.';
const OFFLINE =
  "This is the explorer's first view. It is not interactive in a report: run the notebook in VS Code to zoom and click.";

/** Draws the job-node explorer, and returns the function that removes it. Without `ask` it stays at its first view. */
export function mountExplorer(container: HTMLElement, output: ExplorerOutput, ask?: Ask<ExplorerApi>): () => void {
  adoptStyles(chartCss);
  adoptStyles(css);
  const explorer = new Explorer(container, output, ask);
  return () => explorer.dispose();
}

class Explorer implements Navigator {
  private readonly root = element('div', { class: 'hpcnb-explorer' });
  private readonly plot = new Plot();
  private readonly surface = element('div', { class: 'hpcnb-explorer-surface' }, this.plot.element, this.plot.overlay);
  private readonly tooltip = new Tooltip(this.surface);
  private readonly status = element('p', { role: 'status' });
  private readonly alert = element('p', { role: 'alert' });
  private readonly life = new AbortController();
  private details: DetailPanel | undefined;
  private reflect: ((view: ExplorerView) => void) | undefined;

  /** What is drawn. */
  private frame: Frame;
  /** What the user has gone to, which may be ahead of `frame`. */
  private wanted: ExplorerView;
  private request: { view: ExplorerView; controller: AbortController } | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    container: HTMLElement,
    private readonly output: ExplorerOutput,
    private readonly ask: Ask<ExplorerApi> | undefined,
  ) {
    this.frame = output.frame;
    this.wanted = output.frame.view;
    const help = element('p', {}, ask ? HELP : OFFLINE);
    fill(this.root, this.alert, this.surface, this.tooltip.box, element('footer', {}, this.status, help));
    if (ask) this.connect(ask);
    else this.surface.addEventListener('pointermove', (event) => this.hover(this.plot.locate(event), event));
    container.append(this.root);
    watchLook(this.root, () => this.redraw(), this.life.signal);
    this.root.ariaBusy = 'true';
    this.redraw();
  }

  get sight(): Sight {
    return { time: this.wanted.time, places: this.wanted.places ?? [0, this.frame.nodeCount] };
  }

  go(sight: Partial<Sight>, moving = false): void {
    const { time, places } = { ...this.sight, ...sight };
    const within = {
      time: fitted(time, this.output.choices.period, SHORTEST),
      places: fitted(places, [0, this.frame.nodeCount], 1),
    };
    this.change(within, moving);
    // After the request has left, so that the host works meanwhile.
    this.plot.preview(within);
  }

  click(point: Point): void {
    const { action } = probe(this.frame, this.output.choices, point);
    // The frame under the pointer is about to be replaced.
    if (!action || this.wanted !== this.frame.view) return;
    if ('places' in action) return this.go({ places: action.places });
    this.tooltip.box.hidden = true;
    this.details?.open(action.subject, action.during);
    this.details?.pinCard(point);
  }

  hover(point: Point | undefined, event: MouseEvent): void {
    const { facts, action } =
      point && this.wanted === this.frame.view ? probe(this.frame, this.output.choices, point) : {};
    this.surface.style.cursor = this.ask && action ? 'pointer' : '';
    this.tooltip.show(facts, event);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.request?.controller.abort();
    this.life.abort();
    this.details?.close();
    this.plot.dispose();
    this.root.remove();
  }

  private connect(ask: Ask<ExplorerApi>): void {
    const { id, choices, frame: first } = this.output;
    const insert = (subject?: Subject): void =>
      void ask('explorerInsert', { id, view: this.frame.view, subject }).catch((error: Error) => this.fail(error));
    const { toolbar, reflect } = createToolbar(choices, first.view, first.states.length > 0, {
      change: (view) => this.change(view),
      zoom: (axis, factor) => this.go(zoomed(this.sight, axis, factor)),
      reset: () => this.change(first.view),
      insert,
    });
    this.reflect = reflect;
    this.details = new DetailPanel({
      detail: (subject, during, signal) =>
        ask('explorerDetail', { id, view: this.frame.view, subject, during }, signal),
      energy: (run, signal) => ask('explorerEnergy', { id, run }, signal),
      zoomTo: ([from, to]) => this.go({ time: [from - (to - from) / 10, to + (to - from) / 10] }),
      insert,
    });
    this.plot.overlay.append(this.details.card);
    this.surface.addEventListener('pointerleave', () => this.details?.pinCard(undefined));
    this.root.prepend(toolbar);
    this.root.append(this.details.element);
    Object.assign(this.surface, {
      tabIndex: 0,
      role: 'application',
      ariaLabel: 'Nodes over time. Arrows pan; plus and minus zoom.',
    });
    listenForGestures(this.surface, this.plot, this);
  }

  private change(view: Partial<ExplorerView>, moving = false): void {
    this.wanted = { ...this.wanted, ...view };
    this.root.ariaBusy = 'true';
    this.details?.pinCard(undefined);
    this.tooltip.box.hidden = true;
    // Only the first frame of a metric takes long enough to be worth stopping.
    if (this.request && this.request.view.metric !== this.wanted.metric) this.request.controller.abort();
    if (this.wanted.metric !== this.frame.view.metric)
      this.status.textContent = `Reading ${this.wanted.metric ?? 'job states'}…`;
    clearTimeout(this.timer);
    if (moving) this.timer = setTimeout(() => void this.fetch(), PAUSE);
    else void this.fetch();
  }

  /** Asks for one frame at a time, and always for the latest view. */
  private async fetch(): Promise<void> {
    if (this.request || !this.ask || this.wanted === this.frame.view) return;
    const { view, controller } = (this.request = { view: this.wanted, controller: new AbortController() });
    try {
      this.frame = await this.ask('explorerFrame', { id: this.output.id, view }, controller.signal);
      this.alert.textContent = '';
    } catch (error) {
      if (!controller.signal.aborted) this.fail(error as Error);
    }
    if (this.life.signal.aborted) return;
    // After a failure this goes back to the last frame.
    if (this.wanted === view) this.wanted = this.frame.view;
    await this.draw().catch((error: Error) => this.fail(error));
    this.request = undefined;
    await this.fetch();
  }

  private redraw(): void {
    Promise.all([this.draw(), this.details?.redraw()]).catch((error: Error) => this.fail(error));
  }

  private async draw(): Promise<void> {
    const { frame } = this;
    await this.plot.draw(frame);
    if (this.wanted !== frame.view) return this.plot.preview(this.sight);
    this.reflect?.(frame.view);
    this.status.textContent = statusOf(frame);
    this.root.ariaBusy = 'false';
  }

  private fail({ message }: Error): void {
    this.alert.textContent = message;
  }
}

function statusOf({ view, grid, nodeCount, jobCount, hasBars, cells, states, figure }: Frame): string {
  const shown = view.places[1] - view.places[0];
  const cell = `${durationText(grid.step)}${grid.nodesPerRow > 1 ? ` of ${grid.nodesPerRow} nodes` : ''}`;
  return [
    rangeText(view.time, figure.elapsed),
    `${shown < nodeCount ? `${shown.toLocaleString('en')} of ` : ''}${counted(nodeCount, 'node')}`,
    states.length > 0 && `${counted(jobCount, 'job')}${hasBars || jobCount === 0 ? '' : ' (bars when zoomed in)'}`,
    cells.length > 0 && `a cell is the ${view.metric === null ? 'main state' : 'mean'} over ${cell}`,
  ]
    .filter(Boolean)
    .join(' · ');
}
