import { difference } from 'es-toolkit';
import type { Output } from '../../protocol/outputs';
import type { Cell } from '../file/cells';
import { sqlLast } from '../file/parts';
import type { Digest } from '../provenance/digest';
import type { FileState } from './files';
import type { Learned, Node, NotebookCell } from './node';

/** What one part of a cell gave. */
export interface Result {
  key: string;
  outputs: Output[];
  digests: Digest[];
  inputs: FileState[];
  /** The fingerprint of the files that it wrote. */
  written: string;
  parameter?: Node['step']['parameter'];
  /** Whether it comes from an earlier session. */
  restored?: boolean;
}

interface Shown extends Cell {
  results: Result[];
  /** The key of the part that failed. */
  failed?: string | undefined;
}

/**
 * How a cell's outputs stand to a run from the top. They are `edited` or `stale` if the cell or what it reads has
 * changed, and `unsure` if it reads something whose changes cannot be seen.
 */
export type Standing = 'fresh' | 'restored' | 'failed' | 'edited' | 'stale' | 'unsure';

/** What each cell shows, and under which keys that was computed. */
export class ShownCells {
  private readonly cells = new Map<string, Shown>();
  /** Each cell's results, by their key and what they wrote. */
  private readonly indexes = new Map<string, Map<string, Result>>();
  private hasChanged = true;

  constructor(private readonly release: (output: Output) => void) {}

  get isEmpty(): boolean {
    return this.cells.size === 0;
  }

  resultsOf(id: string): Result[] {
    return this.cells.get(id)?.results ?? [];
  }

  digestsOf(id: string): Digest[] {
    return this.resultsOf(id).flatMap(({ digests }) => digests);
  }

  outputsOf(id: string): Output[] {
    const all: Output[] = [];
    const outputs = sqlLast((output) => all.push(output));
    for (const output of this.resultsOf(id).flatMap((result) => result.outputs)) outputs.show(output);
    outputs.end();
    return all;
  }

  resultOf({ cell, key, written }: Node): Result | undefined {
    return this.indexes.get(cell.id)?.get(key + written);
  }

  /**
   * Whether a node may give something else now, though its key is the same. Between sessions the clock moves, and
   * others can write to an attached file. A write outside the session is not to be repeated on a doubt.
   */
  isUnsure(node: Node): boolean {
    return node.unwatched || (!node.repeatable && !node.external && !!this.resultOf(node)?.restored);
  }

  /** `nodes` are the cell's own, if they are known. A cell that has not run has no standing. */
  standing({ id, kind, text }: NotebookCell, nodes: Node[] | undefined): Standing | undefined {
    const shown = this.cells.get(id);
    if (!shown) return undefined;
    if (shown.kind !== kind || shown.text !== text) return 'edited';
    if (!nodes) return 'stale';
    const undone = nodes.find((node) => !this.resultOf(node));
    if (undone) return undone.key === shown.failed ? 'failed' : 'stale';
    if (nodes.some((node) => this.isUnsure(node))) return 'unsure';
    return shown.results.some(({ restored }) => restored) ? 'restored' : 'fresh';
  }

  set({ id, kind, text }: NotebookCell, results: Result[], failed?: string): void {
    this.forget(id, results);
    this.cells.set(id, { kind, text, results, failed });
    this.indexes.set(id, new Map(results.toReversed().map((result) => [result.key + result.written, result])));
  }

  /** The user has cleared a cell's outputs. A cell that had none is as it was. */
  clear(id: string): void {
    if (this.outputsOf(id).length > 0 || this.cells.get(id)?.failed) this.forget(id);
  }

  /** Whether there is anything new to save since this was last asked. */
  takeChanges(): boolean {
    const { hasChanged } = this;
    this.hasChanged = false;
    return hasChanged;
  }

  private forget(id: string, except: Result[] = []): void {
    const old = this.resultsOf(id);
    this.hasChanged ||= old.length !== except.length || old.some((result, index) => result !== except[index]);
    for (const result of difference(old, except)) result.outputs.forEach(this.release);
    this.cells.delete(id);
    this.indexes.delete(id);
  }

  keepOnly(cells: NotebookCell[]): void {
    const ids = new Set(cells.map(({ id }) => id));
    for (const id of [...this.cells.keys()]) if (!ids.has(id)) this.forget(id);
  }

  /** As text for `restore`, if any cell has run. */
  save(cells: NotebookCell[], learned: [string, Learned][]): string | undefined {
    const shown = cells.flatMap(({ id }) => this.cells.get(id) ?? []).filter(({ failed }) => !failed);
    return shown.length === 0 ? undefined : JSON.stringify({ shown, learned });
  }

  /** Gives each cell what a cell with its text showed, and returns what had been learned. */
  restore(saved: string | undefined, cells: NotebookCell[]): [string, Learned][] {
    this.hasChanged = false;
    if (!saved) return [];
    const { shown, learned } = JSON.parse(saved) as { shown: Shown[]; learned: [string, Learned][] };
    for (const cell of cells.filter(({ id }) => !this.cells.has(id))) {
      const index = shown.findIndex(({ kind, text }) => kind === cell.kind && text === cell.text);
      const [found] = index < 0 ? [] : shown.splice(index, 1);
      if (found)
        this.set(
          cell,
          found.results.map((result) => ({ ...result, restored: true })),
        );
    }
    this.hasChanged = false;
    return learned;
  }
}
