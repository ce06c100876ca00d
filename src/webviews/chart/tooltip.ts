import type { View } from 'vega';
import { element } from '../dom';
import { contains, isPath, marksOf, pointOf, type Item, type Point } from './scene';

/** How near, in pixels, the pointer must be to a point of a line. */
const REACH = 24;
const OFFSET = 14;

/** Shows the values under the pointer, as text. */
export class Tooltip {
  readonly box = element('div', { class: 'hpcnb-chart-tooltip', role: 'tooltip', hidden: true });

  constructor(private readonly plot: HTMLElement) {
    plot.addEventListener('pointerleave', () => (this.box.hidden = true));
  }

  follow(view: View): void {
    // Vega's own tooltip would give a whole line the values of its first point.
    view.tooltip(() => undefined);
    view.addEventListener('pointermove', (event, item) => {
      const pointer = event as PointerEvent;
      const hit = item as (Item & { mark: Parameters<typeof isPath>[0] }) | null | undefined;
      const own = hit && !isPath(hit.mark) ? hit.tooltip : undefined;
      const reach = hit?.mark.marktype === 'area' ? Infinity : REACH;
      const near = nearestOnPath(view, pointOf(pointer, this.plot), reach, reach === Infinity ? hit?.mark : undefined);
      this.show(
        pointer.buttons ? undefined : (near?.distance ?? Infinity) < 4 ? near?.tooltip : (own ?? near?.tooltip),
        pointer,
      );
    });
  }

  show(content: unknown, { clientX, clientY }: MouseEvent): void {
    const { box } = this;
    box.hidden = content === undefined || content === null;
    if (box.hidden) return;
    const rows = typeof content === 'object' ? Object.entries(content as object) : [['', content]];
    box.replaceChildren(...rows.flat().map((text) => element('span', {}, String(text))));
    // It stays within the chart, since a notebook clips what leaves an output.
    const frame = (box.offsetParent as HTMLElement).getBoundingClientRect();
    const place = (at: number, size: number, room: number): string =>
      `${Math.max(0, at + OFFSET + size > room ? at - OFFSET - size : at + OFFSET)}px`;
    box.style.left = place(clientX - frame.left, box.offsetWidth, frame.width);
    box.style.top = place(clientY - frame.top, box.offsetHeight, frame.height);
  }
}

/** In an area, which is `only`, the nearest point is the one above or below the pointer. */
function nearestOnPath(
  view: View,
  pointer: Point,
  reach: number,
  only?: object,
): { tooltip: unknown; distance: number } | undefined {
  let nearest;
  for (const placed of marksOf(view)) {
    if (!isPath(placed.mark) || !contains(placed, pointer) || (only && placed.mark !== only)) continue;
    for (const { x = NaN, y = NaN, defined, tooltip } of placed.mark.items) {
      const distance = Math.hypot(placed.left + x - pointer.x, only ? 0 : placed.top + y - pointer.y);
      if (defined !== false && distance < (nearest?.distance ?? reach)) nearest = { tooltip, distance };
    }
  }
  return nearest;
}
