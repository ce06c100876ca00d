import { isEqual, sum, sumBy } from 'es-toolkit';
import type { View } from 'vega';
import type { ChartOutput } from '../../protocol/chart';
import { isPath, marksOf, widthOf } from './scene';
import { PRINT_INK } from './theme';
import { createView, setLook, type Look } from './view';

/** SVG stays sharp and selectable, but slows down with an element for each of many marks. */
const MAX_SVG_ITEMS = 4000;
const MIN_STRETCH = 0.02;
const MIN_PLOT_WIDTH = 60;
/** About 300 dots per inch. */
const PNG_SCALE = 3;

/** One output, laid out for a width. */
export class Picture {
  private constructor(
    readonly view: View,
    readonly output: ChartOutput,
    private look: Look,
  ) {}

  static async create(output: ChartOutput, look: Look): Promise<Picture> {
    return new Picture(await createView(output, look), output, look);
  }

  get stretch(): number {
    return this.look.stretch;
  }

  /** Replaces what `plot` and `controls` hold. */
  async showIn(plot: HTMLElement, controls: HTMLElement): Promise<void> {
    const items = sumBy(marksOf(this.view), ({ mark }) => (isPath(mark) ? 1 : mark.items.length));
    await this.view
      .renderer(items > MAX_SVG_ITEMS ? 'canvas' : 'svg')
      .initialize(plot, controls)
      .hover()
      .runAsync();
  }

  async change(changes: Partial<Look>): Promise<void> {
    const look = { ...this.look, ...changes };
    if (isEqual(look, this.look)) return;
    this.look = look;
    await setLook(this.view, this.output, this.look).runAsync();
  }

  /** Stretches the open widths until the picture fills `available`. Its width is close to linear in them. */
  async fit(available: number): Promise<void> {
    const widths = Object.values(this.output.widths);
    const least = Math.max(
      MIN_STRETCH,
      ...widths.map((width) => (width > MIN_PLOT_WIDTH ? MIN_PLOT_WIDTH / width : 0)),
    );
    const plots = new Map(marksOf(this.view).map(({ left, width }) => [left, width]));
    let slope = sum([...plots.values()]) / this.stretch || available;
    for (let tries = 0; widths.length && tries < 4; tries++) {
      const [before, width] = [this.stretch, widthOf(this.view)];
      const stretch = Math.max(least, Math.min(1, before + (available - 4 - width) / slope));
      if (stretch === before || (width <= available && width >= available - 12)) return;
      await this.change({ stretch });
      const measured = (widthOf(this.view) - width) / (stretch - before);
      if (measured > 0) slope = measured;
    }
  }

  /** The picture as it is shown, but dark on white, in base64. */
  async encode(format: 'svg' | 'png'): Promise<string> {
    const view = await createView(this.output, { ...this.look, ink: PRINT_INK });
    const { signals } = this.output.spec as { signals: { name: string; bind?: object }[] };
    for (const { name, bind } of signals) if (bind) view.signal(name, this.view.signal(name));
    await view.background('#ffffff').runAsync();
    try {
      if (format === 'png') return (await view.toImageURL('png', PNG_SCALE)).replace(/^.*,/, '');
      return btoa(
        Array.from(new TextEncoder().encode(await view.toSVG()), (byte) => String.fromCharCode(byte)).join(''),
      );
    } finally {
      view.finalize();
    }
  }
}
