import { clamp } from 'es-toolkit';
import type { TimeRange } from '../../protocol/chart';
import { element } from '../dom';
import type { Picture } from './picture';
import { contains, marksOf, pointOf, type Placed } from './scene';

/** A shorter drag, in pixels, is a click. */
const MIN_DRAG = 5;
const MIN_SPAN_MS = 10;

interface TimePlot extends Placed {
  scale: { invert(pixel: number): Date };
}

function timePlots({ view, output }: Picture): TimePlot[] {
  return marksOf(view).flatMap((placed) => {
    const time = output.timeMarks.find(({ mark }) => mark === placed.mark.name);
    return time ? { ...placed, scale: view.scale(time.scale) as TimePlot['scale'] } : [];
  });
}

function rangeOf({ scale }: TimePlot, from: number, to: number): TimeRange {
  return [+scale.invert(from), +scale.invert(to)].sort((a, b) => a - b) as TimeRange;
}

/** The range that is shown, scaled about its middle and then moved by a part of itself. */
export function adjusted(picture: Picture, factor: number, shift = 0): TimeRange | undefined {
  const [plot] = timePlots(picture);
  if (!plot) return undefined;
  const middle = plot.width * (0.5 + shift);
  return wideEnough(rangeOf(plot, middle - (plot.width * factor) / 2, middle + (plot.width * factor) / 2));
}

function wideEnough(range: TimeRange): TimeRange | undefined {
  return range[1] - range[0] >= MIN_SPAN_MS ? range : undefined;
}

/** Lets the reader drag across a plot to choose a range of time. */
export function dragToZoom(
  plot: HTMLElement,
  current: () => Picture | undefined,
  zoom: (range: TimeRange) => void,
): void {
  plot.addEventListener('pointerdown', (down) => {
    const picture = current();
    const start = pointOf(down, plot);
    const target = picture && down.button === 0 && timePlots(picture).find((placed) => contains(placed, start));
    if (!target) return;
    const brush = plot.appendChild(element('div', { class: 'hpcnb-chart-brush' }));
    const drag = new AbortController();
    const { signal } = drag;
    signal.addEventListener('abort', () => brush.remove());
    const ends = (event: PointerEvent): [number, number] => {
      const x = clamp(pointOf(event, plot).x, target.left, target.left + target.width);
      return [Math.min(start.x, x), Math.max(start.x, x)];
    };
    const move = (event: PointerEvent): void => {
      const [left, right] = ends(event);
      // Capturing sooner would take a click away from the chart's own selections.
      if (right - left >= MIN_DRAG) plot.setPointerCapture(event.pointerId);
      brush.style.cssText = `left: ${left}px; width: ${right - left}px; top: ${target.top}px; height: ${target.height}px`;
    };
    const up = (event: PointerEvent): void => {
      drag.abort();
      const [left, right] = ends(event);
      const range = wideEnough(rangeOf(target, left - target.left, right - target.left));
      if (range && right - left >= MIN_DRAG) zoom(range);
    };
    addEventListener('pointermove', move, { signal });
    addEventListener('pointerup', up, { signal });
    addEventListener('pointercancel', () => drag.abort(), { signal });
  });
}
