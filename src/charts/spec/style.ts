import type { Config } from 'vega-lite';
import { SIGNALS } from '../../protocol/chart';

/** The widths, in pixels, of a plot and of a category where the spec gives none. Odd, so that they are told from a user's. */
export const OPEN_WIDTH = 841;
export const OPEN_STEP = 57;

/** Okabe and Ito's colours, then some of Paul Tol's: both sets stay distinct under colour blindness. */
const PALETTE = '#0072b2 #e69f00 #009e73 #d55e00 #56b4e9 #cc79a7 #999999 #ddcc77 #882255 #44aa99 #999933 #aa4499';
const BLUE = '#2a86c4';

const ink = { expr: SIGNALS.ink };
const guide = { labelColor: ink, titleColor: ink, labelFontSize: 11, titleFontSize: 12, titleFontWeight: 400 } as const;

/** How charts look unless their own `config` says otherwise. */
export const STYLE: Config = {
  background: 'transparent',
  font: 'Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif',
  view: { continuousWidth: OPEN_WIDTH, continuousHeight: 240, discreteWidth: { step: OPEN_STEP }, stroke: null },
  range: {
    category: PALETTE.split(' '),
    ordinal: { scheme: 'viridis' },
    ramp: { scheme: 'viridis' },
    heatmap: { scheme: 'viridis' },
  },
  axis: {
    ...guide,
    titlePadding: 8,
    domainColor: ink,
    domainOpacity: 0.6,
    tickColor: ink,
    tickOpacity: 0.6,
    gridColor: ink,
    gridOpacity: 0.1,
  },
  axisTemporal: { labelSeparation: 8 },
  axisDiscrete: { labelOverlap: true },
  legend: guide,
  header: { ...guide, labelFontSize: 12 },
  title: { color: ink, subtitleColor: ink, anchor: 'start', fontSize: 14, fontWeight: 600, offset: 10 },
  mark: { color: BLUE, tooltip: true },
  // A round cap shows a lone sample between two gaps as a dot.
  line: { strokeWidth: 1.5, strokeCap: 'round', strokeJoin: 'round' },
  rule: { color: ink },
  text: { color: ink },
  boxplot: { median: { color: ink }, outliers: { size: 12, strokeWidth: 1 } },
  tooltipFormat: { numberFormat: ',.7~r', timeFormat: '%Y-%m-%d %H:%M:%S' },
};

export const TICK_FORMATS = {
  seconds: '%H:%M:%S',
  minutes: '%H:%M',
  hours: '%H:%M',
  date: '%b %d',
  week: '%b %d',
  month: '%b %d',
  quarter: '%b %d',
};
