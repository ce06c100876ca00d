import { exportCommand, isFreeText, shapeOf } from './fields';

/** In a mended line, these stand for a delimiter and a line break inside a value. */
export const [HELD_DELIMITER, HELD_BREAK] = ['\x1F', '\x1E'];

/** The most lines, and the most delimiters inside its values, that one record may have. */
export const MAX_PIECES = 1000;

/** Without these, a record cannot be placed. */
const ESSENTIAL = /^(JobID(Raw)?|Cluster|State|Submit|Start|End|NodeList)$/i;

/**
 * sacct quotes nothing, so a delimiter or a line break in a job's name breaks its line. This puts such records
 * together again, one to a line, by finding the only way in which the pieces fit the fields.
 */
export class Mender {
  /** The lines of records with values that could be divided in several ways, and are left blank. */
  readonly ambiguous: number[] = [];
  private readonly shapes: (RegExp | undefined)[];
  /** The record so far, which the next line may continue. */
  private lines: string[] = [];
  private pieces = 0;
  private start = 0;

  constructor(
    private readonly path: string,
    private readonly header: string[],
    private readonly delimiter: string,
    /** How many lines come before the first that is added. */
    private number = 0,
  ) {
    // The closing delimiter of `sacct -p` gives a last field with no name.
    this.shapes = header.map((field) => (isFreeText(field) ? undefined : field ? shapeOf(field) : /^$/));
  }

  /** Takes the next line, and gives the record that it shows to be complete, if any, with a line end. */
  add(line: string): string {
    this.number++;
    const count = this.count(line);
    if (!line.trim() && this.isComplete()) return '';
    const continues = this.lines.length > 0 && this.goesOnIn(line, count);
    const done = continues ? '' : this.finish();
    if (!continues) [this.start, this.pieces] = [this.number, 1];
    this.pieces += count - 1;
    if (this.lines.push(line) > MAX_PIECES || this.pieces - this.header.length > MAX_PIECES)
      throw this.refusal(`has over ${MAX_PIECES.toLocaleString('en')} line breaks or delimiters in its values`);
    return done;
  }

  /** Gives the last record. */
  finish(): string {
    const { lines, header, delimiter } = this;
    this.lines = [];
    if (lines.length === 0) return '';
    if (lines.length === 1 && this.pieces === header.length) return `${lines[0]}\n`;
    const cells = this.divide(lines.join('\n').split(delimiter));
    if (!cells) {
      const found = this.count(lines[0] ?? '');
      throw this.refusal(`has ${found} fields where ${header.length} are expected, and no job name explains that`);
    }
    const lost = header.find((field, index) => cells[index] === undefined && ESSENTIAL.test(field));
    if (lost) throw this.refusal(`has "${delimiter}" inside its values, so that its ${lost} cannot be told`);
    if (cells.includes(undefined)) this.ambiguous.push(this.start);
    const held = cells.map((cell = '') => cell.replaceAll(delimiter, HELD_DELIMITER).replaceAll('\n', HELD_BREAK));
    return `${held.join(delimiter)}\n`;
  }

  private goesOnIn(line: string, count: number): boolean {
    const { length } = this.header;
    const startsWell = (text = ''): boolean => this.shapes[0]?.test(text.split(this.delimiter, 1)[0] ?? '') ?? true;
    const areBothWhole = count === length && this.pieces === length && this.lines.length === 1;
    if (areBothWhole && (startsWell(line) || !startsWell(this.lines[0]))) return false;
    const free = this.shapes.indexOf(undefined);
    if (free < 0) return false;
    // The fields before the first free one show whether a line starts a record.
    const begins =
      free > 0 && line.split(this.delimiter, free).every((piece, index) => this.shapes[index]?.test(piece));
    if (!this.isComplete()) return !(begins && count >= length);
    return !this.shapes.at(-1) && count < length && !begins;
  }

  private isComplete(): boolean {
    return this.lines.length === 0 || !!this.divide(this.lines.join('\n').split(this.delimiter));
  }

  private count(line: string): number {
    const { delimiter } = this;
    let count = 1;
    for (let at = line.indexOf(delimiter); at >= 0; at = line.indexOf(delimiter, at + delimiter.length)) count++;
    return count;
  }

  /** Each field's value, or undefined for one that differs between the ways to divide the pieces. */
  private divide(pieces: string[]): (string | undefined)[] | undefined {
    const surplus = pieces.length - this.header.length;
    if (surplus < 0) return undefined;
    const from = reachable(this.shapes, pieces, surplus);
    const to = reachable(this.shapes.toReversed(), pieces.toReversed(), surplus).reverse();
    // For each boundary between fields, how many surplus pieces can lie before it.
    const taken = from.map((counts, index) => [...counts].filter((count) => to[index]?.has(surplus - count)));
    if (taken[0]?.length === 0) return undefined;
    return this.shapes.map((shape, index) => {
      const [before = [], after = []] = taken.slice(index, index + 2);
      if (!shape && (before.length > 1 || after.length > 1)) return undefined;
      const last = shape ? 0 : (after[0] ?? 0) - (before[0] ?? 0);
      const values = new Set(
        before.map((count) => pieces.slice(index + count, index + count + last + 1).join(this.delimiter)),
      );
      return values.size === 1 ? [...values][0] : undefined;
    });
  }

  private refusal(cause: string): Error {
    const fields = this.header.filter(Boolean);
    return new Error(
      `In ${this.path}, the record on line ${this.start} ${cause}. Remove it, or export again with: ` +
        `${exportCommand(fields)} --delimiter='^|^'`,
    );
  }
}

/** Before each field and after the last: the numbers of surplus pieces that the fields so far can have taken. */
function reachable(shapes: (RegExp | undefined)[], pieces: string[], surplus: number): Set<number>[] {
  let counts = [0];
  const sets = [new Set(counts)];
  for (const [index, shape] of shapes.entries()) {
    const [least = surplus + 1] = counts;
    counts = shape
      ? counts.filter((count) => shape.test(pieces[index + count] ?? ''))
      : Array.from({ length: surplus + 1 - least }, (_, more) => least + more);
    sets.push(new Set(counts));
  }
  return sets;
}
