import { PARTS, TENTHS, type Grid, type Metric, type NodeRange } from '../../protocol/explorer';
import { metricText } from '../../protocol/explorerText';
import { amount, BLOCK, caption, LINE, SHORT_NUMBER, type Canvas } from './marks';
import type { Lite } from './recipe';

/** What decides how a map is drawn. */
export interface MapLook {
  grid: Grid;
  places: NodeRange;
  /** In pixels. */
  height: number;
  labels: [place: number, text: string][];
  metric: (Metric & { domain: [number, number] }) | undefined;
  hasRacks: boolean;
  hasBars: boolean;
  /** The caption of the allocation strip, if the trace has jobs. */
  allocation: string | undefined;
  hasPower: boolean;
}

const STRIP_HEIGHT = 44;
/** Without its darkest end, which would pass for a gap in a dark theme. */
const VIRIDIS = { name: 'viridis', extent: [0.12, 1] };

/** The map with the cluster's strips above it. */
export function mapChart(canvas: Canvas, look: MapLook): Lite {
  const { places, height, metric, hasBars, allocation, hasPower } = look;
  const y = canvas.y(places, look.labels, look.hasRacks);
  const lane = (LINE.bar * (places[1] - places[0])) / height;
  const layer = [
    ...(metric || !hasBars ? cells(canvas, y, look) : []),
    ...(hasBars ? canvas.bars(y, { lane, last: true }) : []),
  ];
  return {
    ...(canvas.live && { params: [{ name: PARTS.places, value: places }] }),
    ...canvas.stack([
      ...(allocation ? [allocationStrip(canvas, allocation)] : []),
      ...(hasPower ? [powerStrip(canvas)] : []),
      { name: PARTS.map, height, view: { fill: '#8882' }, layer },
    ]),
  };
}

function cells(canvas: Canvas, y: Lite, { grid, places, metric, hasBars }: MapLook): Lite[] {
  const box = { x: canvas.x('time', true), x2: { field: 'until' }, y, y2: { field: 'bottom' } };
  const colour = metric
    ? {
        fill: {
          field: 'value',
          type: 'quantitative',
          scale: { type: scaleType(metric.domain), domain: metric.domain, nice: false, scheme: VIRIDIS, clamp: true },
          legend: {
            title: metricText(metric),
            titleOrient: 'left',
            titleLimit: 320,
            gradientThickness: 10,
            labelExpr: SHORT_NUMBER,
          },
        },
      }
    : { color: canvas.state() };
  const tooltip = [{ field: 'time', type: 'temporal' }, { field: metric ? 'value' : 'state' }];
  const rectangles = { mark: { ...BLOCK, y2Offset: 0.5 }, encoding: { ...box, ...colour, tooltip } };
  if (!canvas.live) {
    const transform = [
      { calculate: `datum.time + ${grid.step}`, as: 'until' },
      { calculate: `min(datum.top + ${hasBars ? TENTHS.metric / 10 : grid.nodesPerRow}, ${places[1]})`, as: 'bottom' },
    ];
    return [{ data: { table: 'explored_cells' }, transform, ...rectangles }];
  }
  // Tens of thousands of rectangles take Vega too long, so the view paints them as one picture, by this layer's scale.
  const picture = { type: 'image', clip: true, aspect: false, smooth: false, aria: false };
  return [
    { data: { values: [] }, ...rectangles },
    { data: { name: PARTS.picture }, mark: picture, encoding: { ...box, url: { field: 'image' } } },
  ];
}

/** Nodes of different kinds can differ tenfold, which would leave the smaller ones all one colour. */
function scaleType([low, high]: [number, number]): 'log' | 'linear' {
  return low > 0 && high / low >= 8 && high / low <= 100 ? 'log' : 'linear';
}

function allocationStrip(canvas: Canvas, title: string): Lite {
  return strip(canvas, 'explored_allocation', title, BLOCK, {
    y: amount('high'),
    y2: { field: 'low' },
    color: canvas.state(),
  });
}

function powerStrip(canvas: Canvas): Lite {
  const mark = { ...BLOCK, color: '#7f86c2' };
  return strip(canvas, 'explored_power', 'Power of the nodes that reported it (kW)', mark, {
    y: amount('kw'),
    y2: { datum: 0 },
  });
}

function strip(canvas: Canvas, table: string, title: string, mark: Lite, encoding: Lite): Lite {
  return {
    title: caption(title),
    height: STRIP_HEIGHT,
    data: { table },
    mark,
    encoding: { x: canvas.x('time', false), x2: { field: 'until' }, ...encoding },
  };
}
