import { union, xor } from 'es-toolkit';
import type { TableColumn } from '../../protocol/table';
import type { Cell } from '../../protocol/tableRows';
import { clamp } from '../dom';

/** What a user has done to the columns. */
export interface ColumnChoices {
  pinned: number[];
  hidden: Set<number>;
  widths: Map<number, number>;
}

const PADDING = 20;
const HEADER_TOOLS = 22;
const MIN_WIDTH = 48;
const SUMMARY_WIDTH = { time: 180, other: 130 };
const MAX_FITTED = { oneLine: 360, wrapped: 640 };
/** Of the monospace font in which text with line breaks shows. */
const CHARACTER_WIDTH = 7.3;

/** The order and widths of the columns. A column widens to fit the values that have shown, until it is resized. */
export class Columns {
  /** Left to right. */
  shown: number[] = [];
  /** Counts the changes. */
  revision = 0;
  roomForSummaries = false;
  private readonly fitted: number[];
  private readonly preformatted = new Set<number>();
  private readonly ruler = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;

  constructor(
    readonly all: TableColumn[],
    private readonly font: string,
    private readonly wraps: boolean,
    readonly choices: ColumnChoices = { pinned: [], hidden: new Set(), widths: new Map() },
  ) {
    this.ruler.font = `600 ${font}`;
    this.fitted = all.map(({ name, type }) =>
      Math.min(
        MAX_FITTED.oneLine,
        Math.max(this.measure(name) + HEADER_TOOLS, Math.min(140, this.measure(type) * 0.85)),
      ),
    );
    this.ruler.font = this.font;
    this.change();
  }

  get pinnedCount(): number {
    return this.choices.pinned.filter((column) => !this.choices.hidden.has(column)).length;
  }

  width(column: number): number {
    const forSummary = SUMMARY_WIDTH[this.all[column]?.kind === 'time' ? 'time' : 'other'];
    const least = this.roomForSummaries ? forSummary : MIN_WIDTH;
    return this.choices.widths.get(column) ?? Math.max(least, Math.ceil(this.fitted[column] ?? 0));
  }

  /** How far a column of sentences may narrow, so that a small table fits its space. */
  leastWidth(column: number): number {
    const yields = this.wraps && this.all[column]?.kind === 'text' && !this.preformatted.has(column);
    return Math.min(this.width(column), yields && !this.choices.widths.has(column) ? 240 : Infinity);
  }

  isPreformatted(column: number): boolean {
    return this.preformatted.has(column);
  }

  fit(column: number, cells: Cell[]): void {
    const texts = cells.map((cell) => cell ?? 'NULL');
    if (this.wraps && texts.some((text) => text.includes('\n'))) this.preformatted.add(column);
    const longest = texts.flatMap((text) => (this.wraps ? text.split('\n') : text)).sort((a, b) => b.length - a.length);
    const needed = this.preformatted.has(column)
      ? Math.min(160, longest[0]?.length ?? 0) * CHARACTER_WIDTH + PADDING
      : Math.min(
          MAX_FITTED[this.wraps ? 'wrapped' : 'oneLine'],
          Math.max(0, ...longest.slice(0, 8).map((text) => this.measure(text))),
        );
    if (needed <= (this.fitted[column] ?? 0)) return;
    this.fitted[column] = needed;
    this.revision++;
  }

  /** Without a width, the column fits its values again. */
  resize(column: number, width?: number): void {
    if (width === undefined) this.choices.widths.delete(column);
    else this.choices.widths.set(column, clamp(Math.round(width), MIN_WIDTH, 4000));
    this.revision++;
  }

  togglePin(column: number): void {
    this.choices.pinned = xor(this.choices.pinned, [column]);
    this.change();
  }

  /** One column always stays. */
  setHidden(columns: number[], hidden: boolean): void {
    for (const column of columns) this.choices.hidden[hidden ? 'add' : 'delete'](column);
    if (this.choices.hidden.size === this.all.length) this.choices.hidden.delete(columns[0] ?? 0);
    this.change();
  }

  private change(): void {
    const { pinned, hidden } = this.choices;
    this.shown = union(pinned, [...this.all.keys()]).filter((column) => !hidden.has(column));
    this.revision++;
  }

  /** Digits are all as wide as 0 on screen. */
  private measure(text: string): number {
    return this.ruler.measureText(text.slice(0, 200).replace(/\d/g, '0')).width + PADDING;
  }
}
