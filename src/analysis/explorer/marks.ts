import { SIGNALS, type TimeRange } from '../../protocol/chart';
import { PARTS, type NodeRange } from '../../protocol/explorer';
import type { Lite } from './recipe';
import { NO_STATE } from './survey';

/* Pieces of Vega-Lite that the map and the details share. */

/** From Okabe and Ito's and Paul Tol's sets, which stay distinct under colour blindness. */
const STATE_COLOURS = new Map([
  ['COMPLETED', '#56b4e9'],
  ['RUNNING', '#009e73'],
  ['FAILED', '#d55e00'],
  ['TIMEOUT', '#e69f00'],
  ['CANCELLED', '#999999'],
  ['OUT_OF_MEMORY', '#cc79a7'],
  ['NODE_FAIL', '#aa3377'],
  [NO_STATE, '#bbbbbb'],
]);
const OTHER_COLOURS = ['#0072b2', '#ddcc77', '#44aa99', '#999933', '#7766cc'];

/** The heights, in pixels, that a label on an axis and on a bar need. */
export const LINE = { axis: 11, bar: 7.5 };

/** Keeps the plots in place while their labels change. */
const GUTTER = { minExtent: 76, maxExtent: 76, labelLimit: 72 };

/** About how many characters of a label fit across a plot. */
const CHARACTERS_ACROSS = 110;

/** The axes of a figure. In a live one their ranges are signals, so that the view can move it at once. */
export class Canvas {
  constructor(
    readonly time: TimeRange,
    readonly live: boolean,
    private readonly states: string[],
  ) {}

  /** Plots one above the other, of which the last labels the time. */
  stack(plots: Lite[]): Lite {
    return {
      spacing: 10,
      // Vega-Lite writes titles into a mark's description without quoting them, and a title can be a user's text.
      config: {
        aria: false,
        axisY: GUTTER,
        legend: { orient: 'bottom', direction: 'horizontal', offset: 8, layout: { direction: 'vertical', margin: 6 } },
      },
      resolve: { scale: { x: 'shared' } },
      vconcat: plots,
    };
  }

  x(field: string, last: boolean): Lite {
    const domain = this.live
      ? { expr: SIGNALS.zoom }
      : this.time.map((time) => new Date(time).toISOString().replace('.000', ''));
    const formats = { year: '%Y', month: '%b %Y', week: '%b %d', date: '%b %d', hours: '%H:%M', minutes: '%H:%M' };
    const axis = { title: null, grid: false, tickCount: 8, format: { ...formats, seconds: '%H:%M:%S' } };
    return { field, type: 'temporal', scale: { domain }, axis: last ? axis : null };
  }

  /** Nodes down the side. `labels` are by place. Those of racks hang from a tick where the rack starts. */
  y(places: NodeRange, labels: [place: number, text: string][], ofRacks = false): Lite {
    const domain = this.live ? { expr: PARTS.places } : places;
    const hanging = { labelBaseline: 'top', labelOffset: 2, tickSize: 5, labelPadding: 1 };
    const values = labels.map(([place]) => place);
    const labelExpr = `${JSON.stringify(labels.map(([, text]) => text))}[indexof(${JSON.stringify(values)}, datum.value)]`;
    return {
      field: 'top',
      type: 'quantitative',
      scale: { domain, reverse: true, nice: false, zero: false },
      axis: {
        title: null,
        values,
        labelExpr,
        labelOverlap: 'greedy',
        grid: false,
        ...(ofRacks ? hanging : { tickSize: 3 }),
      },
    };
  }

  state(): Lite {
    const order = [...STATE_COLOURS.keys()];
    const others = this.states.filter((state) => !STATE_COLOURS.has(state));
    const domain = [...order.filter((state) => this.states.includes(state)), ...others];
    const range = domain.map(
      (state) => STATE_COLOURS.get(state) ?? OTHER_COLOURS[others.indexOf(state) % OTHER_COLOURS.length],
    );
    return { field: 'state', type: 'nominal', scale: { domain, range }, legend: { title: null, columns: 6 } };
  }

  /** `explored_bars`. `lane` is the fewest places that hold a label. With `run`, the other jobs are fainter. */
  bars(y: Lite, { lane, last, run }: { lane: number; last: boolean; run?: number | undefined }): Lite[] {
    const data = { table: 'explored_bars' };
    const [from, to] = this.time;
    const boxes = {
      data,
      mark: { ...BLOCK, stroke: '#0007', strokeWidth: 0.4 },
      encoding: {
        x: this.x('start_time', last),
        x2: { field: 'end_time' },
        y,
        y2: { field: 'bottom' },
        color: this.state(),
        tooltip: [{ field: 'job_id', title: 'job' }, { field: 'state' }, { field: 'user' }],
        ...(run !== undefined && { opacity: { condition: { test: `datum.run_id == ${run}`, value: 1 }, value: 0.6 } }),
      },
    };
    const room = `min(datum.end_time, ${to}) - max(datum.start_time, ${from})`;
    const fits = `${room} > (length(datum.job_id) + 2) * ${Math.round((to - from) / CHARACTERS_ACROSS)}`;
    const labels = {
      data,
      transform: [
        { filter: `isValid(datum.job_id) && ${fits} && datum.bottom - datum.top >= ${lane.toPrecision(3)}` },
        { calculate: `max(datum.start_time, ${from})`, as: 'left' },
        { calculate: '(datum.top + datum.bottom) / 2', as: 'middle' },
      ],
      mark: { type: 'text', clip: true, align: 'left', dx: 4, dy: 0.5, fontSize: 9, color: 'black', tooltip: null },
      encoding: { x: this.x('left', last), y: { ...y, field: 'middle' }, text: { field: 'job_id' } },
    };
    return [boxes, labels];
  }
}

/** A rectangle that leaves no seam beside the next. */
export const BLOCK = { type: 'rect', clip: true, x2Offset: 0.8 };

export function caption(text: string): Lite {
  return { text, fontSize: 11, fontWeight: 400, offset: 3, frame: 'group' };
}

export function amount(field: string): Lite {
  return { field, type: 'quantitative', axis: { title: null, tickCount: 3, labelExpr: SHORT_NUMBER } };
}

/** 1.5k and 20G, but 0.5 and not 500m. */
export const SHORT_NUMBER = "format(datum.value, abs(datum.value) < 1000 ? '~r' : '~s')";
