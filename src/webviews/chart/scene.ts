import type { Bounds, View } from 'vega';

export interface Item {
  x?: number;
  y?: number;
  width?: number;
  height?: number;
  defined?: boolean;
  tooltip?: unknown;
  /** In a group: its marks. */
  items?: Mark[];
}

export interface Mark {
  name?: string;
  marktype: string;
  role: string;
  bounds: Bounds;
  items: Item[];
}

/** A mark, and the plot that holds it, in pixels from the picture's top left corner. */
export interface Placed {
  mark: Mark;
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

function rootOf(view: View): Mark {
  return (view.scenegraph() as unknown as { root: Mark }).root;
}

function paddingOf(view: View): { left: number; right: number; top: number } {
  return view.padding() as { left: number; right: number; top: number };
}

/** The width of the whole picture, with its axes and legends. */
export function widthOf(view: View): number {
  const { left, right } = paddingOf(view);
  return left + Math.ceil(rootOf(view).bounds.width()) + right;
}

/** The marks that draw data. */
export function marksOf(view: View): Placed[] {
  const within = (mark: Mark, left: number, top: number): Placed[] =>
    mark.items.flatMap(({ x = 0, y = 0, width = 0, height = 0, items = [] }) =>
      items.flatMap((child) => {
        if (child.marktype === 'group') return within(child, left + x, top + y);
        return child.role === 'mark' ? { mark: child, left: left + x, top: top + y, width, height } : [];
      }),
    );
  const [[x, y], { left, top }] = [view.origin(), paddingOf(view)];
  return within(rootOf(view), left + x, top + y);
}

export function isPath({ marktype }: Mark): boolean {
  return ['line', 'area', 'trail'].includes(marktype);
}

export function contains({ left, top, width, height }: Placed, { x, y }: Point): boolean {
  return x >= left && x <= left + width && y >= top && y <= top + height;
}

/** Where an event happened in the picture that `plot` holds. */
export function pointOf(event: MouseEvent, plot: HTMLElement): Point {
  const { left, top } = plot.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}
