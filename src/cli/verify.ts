import { readFile } from 'node:fs/promises';
import type { ParsedCell } from '../notebook/file/cells';
import type { RunRecord } from '../notebook/provenance/record';
import { causes, difference, parseRecord } from '../notebook/provenance/verify';
import { counted } from '../protocol/counted';
import { PAGE_ROWS } from '../protocol/table';

/** Compares a run with the record of an earlier one. */
export class Verifier {
  /** The lines of the cells with a table that was compared by its first rows. */
  private readonly glanced: number[] = [];

  private constructor(
    private readonly notebook: string,
    private readonly earlier: RunRecord,
  ) {}

  static async read(notebook: string, path: string): Promise<Verifier> {
    const text = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
      throw new Error(
        `There is no record ${path}. Run the notebook without --verify first, or name one with --record.`,
      );
    });
    const record = parseRecord(text);
    if (!record) throw new Error(`${path} is neither the record of a run nor a report with one.`);
    return new Verifier(notebook, record);
  }

  get given(): RunRecord['given'] {
    return this.earlier.given;
  }

  /** Says how the last cell of a run so far differs, if it does. */
  check({ line }: ParsedCell, now: RunRecord): string | undefined {
    const how = difference(this.earlier, now, now.cells.length - 1);
    if (this.earlier.cells[now.cells.length - 1]?.outputs.some(({ isHead, whole }) => isHead && !whole))
      this.glanced.push(line);
    if (!how) return undefined;
    const changed = causes(this.earlier, now);
    const why =
      changed.length > 0
        ? `These have changed since: ${changed.join(', ')}.`
        : 'No input, parameter or cell above has changed.';
    return `${this.notebook}:${line}: This cell ${how}.\n${why}`;
  }

  conclude(now: RunRecord): string {
    const { cells, time } = this.earlier;
    if (cells.length > now.cells.length)
      throw new Error(
        `The record has ${counted(cells.length, 'cell')}, and ${this.notebook} only ${now.cells.length}.`,
      );
    const limits = this.glanced.map(
      (line) =>
        `\n${this.notebook}:${line}: The record has only the first ${PAGE_ROWS} rows of this cell's large table.`,
    );
    return `Verified: every cell shows what it did at ${time}.${limits.join('')}`;
  }
}
