import { clamp } from '../dom';

/** Browsers cut elements off at some 17 to 33 million pixels, and at fewer when zoomed in. */
const MAX_HEIGHT = 4_000_000;

/**
 * How far down the rows a grid has scrolled. Where they are taller than an element can be, the scrollbar stands for
 * a share of the way, while the wheel and the keys still move by exact pixels.
 */
export class RowScroll {
  private offset = 0;
  private total = 0;
  private visible = 0;
  /** Where the scrollbar was last seen or put. */
  private bar = 0;

  constructor(
    private readonly scroller: HTMLElement,
    private readonly onMove: () => void,
  ) {
    scroller.addEventListener('scroll', () => {
      this.followBar();
      onMove();
    });
    scroller.addEventListener('wheel', (event) => this.wheel(event), { passive: false });
  }

  /** In pixels of rows. */
  get top(): number {
    return this.offset;
  }

  /** The height to give the content for rows of this total height. */
  static heightFor(total: number): number {
    return Math.min(total, MAX_HEIGHT);
  }

  resize(total: number, visible: number): void {
    if (total === this.total && visible === this.visible) return;
    this.total = total;
    this.visible = visible;
    this.moveTo(this.offset);
  }

  moveTo(top: number): void {
    this.offset = clamp(top, 0, this.total - this.visible);
    this.scroller.scrollTop = this.offset / this.scale;
    this.bar = this.scroller.scrollTop;
    this.onMove();
  }

  private get scale(): number {
    return this.total > MAX_HEIGHT ? (this.total - this.visible) / (MAX_HEIGHT - this.visible) : 1;
  }

  private followBar(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    if (scrollTop === this.bar) return;
    this.bar = scrollTop;
    const atEnd = scrollTop >= scrollHeight - clientHeight - 1;
    this.offset = clamp(atEnd ? Infinity : scrollTop * this.scale, 0, this.total - this.visible);
  }

  private wheel(event: WheelEvent): void {
    const { deltaX, deltaY, deltaMode, ctrlKey, shiftKey } = event;
    const canMove = deltaY < 0 ? this.offset > 0 : deltaY > 0 && this.offset < this.total - this.visible;
    // At either end, the wheel is left to scroll the notebook.
    if (this.scale === 1 || ctrlKey || shiftKey || !canMove) return;
    event.preventDefault();
    const unit = [1, 24, this.visible][deltaMode] ?? 1;
    this.scroller.scrollLeft += deltaX * unit;
    this.moveTo(this.offset + deltaY * unit);
  }
}
