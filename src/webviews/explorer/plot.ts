import { clamp } from 'es-toolkit';
import type { View } from 'vega';
import { SIGNALS } from '../../protocol/chart';
import { PARTS, TENTHS, type Frame } from '../../protocol/explorer';
import { marksOf } from '../chart/scene';
import { element } from '../dom';
import { runFigure, showFigure } from './figure';
import type { Sight } from './sight';

/** A point of the plot. `x` and `y` run from 0 to 1 across the map. */
export interface Point {
  region: 'map' | 'labels' | 'strips' | 'outside';
  x: number;
  y: number;
}

/** The map and its strips on screen. */
export class Plot {
  readonly element = element('div', { class: 'hpcnb-explorer-figure' });
  /** Lies exactly over the map, within the parent of `element`. */
  readonly overlay = element('div', { class: 'hpcnb-explorer-map' });
  private view: View | undefined;
  private draws = 0;

  async draw(frame: Frame): Promise<void> {
    const draw = ++this.draws;
    const view = await runFigure(this.element, frame.figure, frame.view.time);
    if (frame.cells.length > 0) view.data(PARTS.picture, [picture(frame, view)]);
    if (draw !== this.draws) return void view.finalize();
    await showFigure(this.element, view);
    this.view?.finalize();
    this.view = view;

    const map = marksOf(view).find(({ mark }) => mark.name?.startsWith(PARTS.map));
    if (!map) return;
    Object.assign(this.overlay.style, {
      left: `${map.left}px`,
      top: `${map.top}px`,
      width: `${map.width}px`,
      height: `${map.height}px`,
    });
  }

  /** Moves what is drawn, until the frame for it comes. */
  preview({ time, places }: Sight): void {
    void this.view?.signal(SIGNALS.zoom, time).signal(PARTS.places, places).runAsync();
  }

  locate({ clientX, clientY }: MouseEvent): Point {
    const { left, top, width, height } = this.overlay.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (clientY - top) / height];
    const isOutside = x >= 1 || y >= 1 || (x < 0 && y < 0);
    return { x, y, region: isOutside ? 'outside' : x < 0 ? 'labels' : y < 0 ? 'strips' : 'map' };
  }

  dispose(): void {
    this.draws++;
    this.view?.finalize();
  }
}

/** The cells as an image with a pixel across for each, in the colours of the view's scale. A cell without a value stays clear. */
function picture({ grid, cells, states, hasBars, view: { metric, places } }: Frame, view: View): object {
  const [rowHeight, painted] = hasBars ? [10, TENTHS.metric] : [1, 1];
  const image = element('canvas', { width: grid.columns, height: grid.rows * rowHeight });
  const pixels = new ImageData(grid.columns, grid.rows);
  const colourOf = metric === null ? statePalette(view, states) : metricPalette(view);
  for (const [index, value] of cells.entries()) if (value !== null) pixels.data.set(colourOf(value), index * 4);
  const context = image.getContext('2d');
  for (let row = 0; row < grid.rows; row++) {
    for (let line = 0; line < painted; line++)
      context?.putImageData(pixels, 0, row * (rowHeight - 1) + line, 0, row, grid.columns, 1);
  }
  const [time, until] = [grid.start, grid.start + grid.columns * grid.step];
  return { image, time, until, top: places[0], bottom: places[0] + grid.rows * grid.nodesPerRow };
}

type Palette = (value: number) => Uint8ClampedArray;

const SHADES = 256;

function statePalette(view: View, states: string[]): Palette {
  return paletteOf(states.map(view.scale(PARTS.stateScale) as (state: string) => string));
}

function metricPalette(view: View): Palette {
  const scale = view.scale(PARTS.metricScale) as { (value: number): string; type: string; domain(): [number, number] };
  const [low, high] = scale.domain();
  const [toAxis, fromAxis] = scale.type.endsWith('log') ? [Math.log, Math.exp] : [Number, Number];
  const [first, size] = [toAxis(low), (toAxis(high) - toAxis(low)) / (SHADES - 1)];
  const shade = paletteOf(Array.from({ length: SHADES }, (_, index) => scale(fromAxis(first + index * size))));
  return (value) => shade(Math.round((toAxis(clamp(value, low, high)) - first) / size));
}

/** Lets a canvas turn CSS colours into bytes. */
function paletteOf(colours: string[]): Palette {
  const context = new OffscreenCanvas(colours.length, 1).getContext('2d', { willReadFrequently: true });
  if (!context) throw new Error('The map cannot be drawn without a canvas.');
  for (const [index, colour] of colours.entries()) {
    context.fillStyle = colour;
    context.fillRect(index, 0, 1, 1);
  }
  const { data } = context.getImageData(0, 0, colours.length, 1);
  return (index) => data.subarray(index * 4, index * 4 + 4);
}
