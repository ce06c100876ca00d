import { clamp } from 'es-toolkit';
import { element } from '../dom';
import type { Plot, Point } from './plot';
import { part, shifted, zoomed, type Sight } from './sight';

export interface Navigator {
  readonly sight: Sight;
  /** Goes to a sight. While `moving`, more is likely to follow. */
  go(sight: Partial<Sight>, moving?: boolean): void;
  click(point: Point): void;
  hover(point: Point | undefined, event: MouseEvent): void;
}

/** A press that moves less than this many pixels is a click. */
const SLOP = 4;

const KEYS: Record<string, (sight: Sight) => Partial<Sight>> = {
  ArrowLeft: ({ time }) => ({ time: shifted(time, -0.25) }),
  ArrowRight: ({ time }) => ({ time: shifted(time, 0.25) }),
  ArrowUp: ({ places }) => ({ places: shifted(places, -0.5) }),
  ArrowDown: ({ places }) => ({ places: shifted(places, 0.5) }),
  '+': (sight) => zoomed(sight, 'time', 0.5),
  '=': (sight) => zoomed(sight, 'time', 0.5),
  '-': (sight) => zoomed(sight, 'time', 2),
};

/** Dragging the map pans it. Dragging with Shift, or on a strip or the labels, picks a part to zoom to. */
export function listenForGestures(surface: HTMLElement, plot: Plot, navigator: Navigator): void {
  const band = plot.overlay.appendChild(element('div', { class: 'hpcnb-explorer-band', hidden: '' }));
  let drag: { from: Point; sight: Sight; picks: boolean; moved: boolean } | undefined;

  /** The fractions of the map between two points. A strip gives every node, and the labels all the time. */
  const picked = (from: Point, to: Point): { x: [number, number]; y: [number, number] } => {
    const between = (a: number, b: number): [number, number] => [
      clamp(Math.min(a, b), 0, 1),
      clamp(Math.max(a, b), 0, 1),
    ];
    return {
      x: from.region === 'labels' ? [0, 1] : between(from.x, to.x),
      y: from.region === 'strips' ? [0, 1] : between(from.y, to.y),
    };
  };
  const panned = (from: Point, to: Point, { time, places }: Sight): Sight => ({
    time: shifted(time, from.x - to.x),
    places: shifted(places, from.y - to.y),
  });

  surface.addEventListener('pointerdown', (event) => {
    const from = plot.locate(event);
    if (event.button !== 0 || from.region === 'outside') return;
    surface.setPointerCapture(event.pointerId);
    drag = { from, sight: navigator.sight, picks: event.shiftKey || from.region !== 'map', moved: false };
  });
  surface.addEventListener('pointermove', (event) => {
    const [to, box] = [plot.locate(event), plot.overlay.getBoundingClientRect()];
    if (!drag) return navigator.hover(to, event);
    drag.moved ||= Math.hypot((to.x - drag.from.x) * box.width, (to.y - drag.from.y) * box.height) > SLOP;
    if (!drag.moved) return;
    navigator.hover(undefined, event);
    if (!drag.picks) return navigator.go(panned(drag.from, to, drag.sight), true);
    const { x, y } = picked(drag.from, to);
    band.hidden = false;
    Object.assign(band.style, {
      left: `${x[0] * 100}%`,
      top: `${y[0] * 100}%`,
      width: `${(x[1] - x[0]) * 100}%`,
      height: `${(y[1] - y[0]) * 100}%`,
    });
  });
  surface.addEventListener('pointerup', (event) => {
    if (!drag) return;
    const [{ from, sight, picks, moved }, to] = [drag, plot.locate(event)];
    if (!moved) return navigator.click(from);
    if (!picks) return navigator.go(panned(from, to, sight));
    const { x, y } = picked(from, to);
    // A band with no height or width leaves that axis as it is.
    navigator.go({
      ...((x[1] - x[0]) * plot.overlay.clientWidth > SLOP && { time: part(sight.time, ...x) }),
      ...((y[1] - y[0]) * plot.overlay.clientHeight > SLOP && { places: part(sight.places, ...y) }),
    });
  });
  surface.addEventListener('lostpointercapture', () => {
    drag = undefined;
    band.hidden = true;
  });

  // The plain wheel scrolls the notebook. A pinch arrives as the wheel with Ctrl.
  const onWheel = (event: WheelEvent): void => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    const { region, x, y } = plot.locate(event);
    const factor = 2 ** (clamp(event.deltaY, -60, 60) / 120);
    const { sight } = navigator;
    navigator.go(region === 'labels' ? zoomed(sight, 'places', factor, y) : zoomed(sight, 'time', factor, x), true);
  };
  surface.addEventListener('wheel', onWheel, { passive: false });

  surface.addEventListener('keydown', (event) => {
    const move = !event.ctrlKey && !event.metaKey && !event.altKey && KEYS[event.key];
    if (!move) return;
    event.preventDefault();
    event.stopPropagation();
    navigator.go(move(navigator.sight));
  });
}
