import { readFile } from 'node:fs/promises';
import { version } from '../../package.json';
import type { ParsedCell } from '../notebook/file/cells';
import type { Digest } from '../notebook/provenance/digest';
import type { RunRecord } from '../notebook/provenance/record';
import { causes, difference, parseRecord } from '../notebook/provenance/verify';
import { counted } from '../protocol/counted';
import { PAGE_ROWS } from '../protocol/table';

const GLANCED = `The record has only the first ${PAGE_ROWS} rows of this cell's large table. A run with --every-row records them all.`;

/** Compares a run with the record of an earlier one. */
export class Verifier {
  /** The lines of the cells with a table that was compared by its first rows. */
  private readonly glanced: number[] = [];
  private checked = 0;

  private constructor(
    private readonly notebook: string,
    private readonly earlier: RunRecord,
    /** Whether such a table is a failure. */
    private readonly needsEveryRow: boolean,
  ) {}

  static async read(notebook: string, path: string, needsEveryRow = false): Promise<Verifier> {
    const text = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
      throw new Error(
        `There is no record ${path}. Run the notebook without --verify first, or name one with --record.`,
      );
    });
    const record = parseRecord(text);
    if (!record) throw new Error(`${path} is neither the record of a run nor a report with one.`);
    return new Verifier(notebook, record, needsEveryRow);
  }

  get given(): RunRecord['given'] {
    return this.earlier.given;
  }

  /** Each version words its notes and reduces its charts in its own way. */
  private get isOfThisVersion(): boolean {
    return this.earlier.versions.hpcnb === version;
  }

  /** Says how the next cell differs, if it does. `record` gives that of the run so far. */
  check({ line }: ParsedCell, digests: Digest[], record: () => RunRecord): string | undefined {
    const isCompared = ({ kind }: Digest): boolean => kind === 'table' || this.isOfThisVersion;
    const then = this.earlier.cells[this.checked++]?.outputs.filter(isCompared);
    const how = difference(then, digests.filter(isCompared));
    if (!how && then?.some(({ isHead, whole }) => isHead && !whole)) {
      if (this.needsEveryRow) return `${this.notebook}:${line}: ${GLANCED}`;
      this.glanced.push(line);
    }
    if (!how) return undefined;
    const changed = causes(this.earlier, record());
    const why =
      changed.length > 0
        ? `These have changed since: ${changed.join(', ')}.`
        : 'No input, parameter or cell above has changed.';
    return `${this.notebook}:${line}: This cell ${how}.\n${why}`;
  }

  conclude(): string {
    const { cells, time, versions } = this.earlier;
    if (cells.length > this.checked)
      throw new Error(`The record has ${counted(cells.length, 'cell')}, and ${this.notebook} only ${this.checked}.`);
    const limits = this.glanced.map((line) => `\n${this.notebook}:${line}: ${GLANCED}`);
    if (!this.isOfThisVersion) limits.push(`\nThe record is of hpcnb ${versions.hpcnb}, so only tables were compared.`);
    return `Verified: every cell shows what it did at ${time}.${limits.join('')}`;
  }
}
