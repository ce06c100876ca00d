import type { View } from 'vega';
import type { TimeRange } from '../../protocol/chart';
import type { Figure } from '../../protocol/explorer';
import { inkOf } from '../chart/theme';
import { createView } from '../chart/view';

/** The axis labels and padding beside a plot, in pixels. */
const MARGINS = 112;
const NARROWEST = 240;

/** A Vega view of a figure that fills the width of `container`. It has run, and is not drawn yet. */
export function runFigure(container: HTMLElement, figure: Figure, zoom: TimeRange | null): Promise<View> {
  const width = Math.max(NARROWEST, container.clientWidth - MARGINS);
  const stretch = width / Math.max(...Object.values(figure.widths));
  return createView({ ...figure, data: structuredClone(figure.data) }, { ink: inkOf(container), zoom, stretch });
}

/** Draws a view in place of what `container` holds, with no blank moment between. */
export async function showFigure(container: HTMLElement, view: View): Promise<void> {
  const holder = document.createElement('div');
  await view.renderer('canvas').initialize(holder).runAsync();
  container.replaceChildren(holder);
}
