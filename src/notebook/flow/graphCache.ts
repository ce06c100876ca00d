import { isEqual } from 'es-toolkit';
import { partsOf } from '../file/parts';
import { FileUse } from './fileUse';
import { buildGraph, type Graph, type GraphContext } from './graph';
import { refuseManyParts } from './limits';
import type { NotebookCell } from './node';
import { analyse, type Analysed } from './partEffects';

/** Gives a notebook's graph, and builds it again only if a cell, a file or what was learned has changed. */
export class GraphCache {
  /** By a cell's kind and text. */
  private analysed = new Map<string, Analysed[]>();
  private last: { cells: NotebookCell[]; learned: GraphContext['learned']; files: FileUse; graph: Graph } | undefined;

  constructor(private readonly context: GraphContext) {}

  async of(cells: NotebookCell[]): Promise<Graph> {
    const { last, context } = this;
    const isSame = last && hasSameCells(last.cells, cells) && isEqual(last.learned, context.learned);
    if (isSame && (await last.files.areUnchanged())) return last.graph;
    const [learned, files] = [new Map(context.learned), new FileUse(context.folder, context.fingerprints)];
    const graph = await buildGraph(this.analyse(cells), files, { ...context, learned });
    this.last = { cells, learned, files, graph };
    return graph;
  }

  private analyse(cells: NotebookCell[]): [NotebookCell, Analysed[]][] {
    const earlier = this.analysed;
    this.analysed = new Map();
    let count = 0;
    return cells.map((cell) => {
      const source = `${cell.kind}\n${cell.text}`;
      const known = earlier.get(source);
      const parts = known ? [] : partsOf(cell);
      count += (known ?? parts).length;
      refuseManyParts(count);
      const analysed = known ?? parts.map((part) => analyse(part, cell));
      this.analysed.set(source, analysed);
      return [cell, analysed];
    });
  }
}

function hasSameCells(a: NotebookCell[], b: NotebookCell[]): boolean {
  const isSame = ({ id, kind, text }: NotebookCell, index: number): boolean =>
    id === b[index]?.id && kind === b[index].kind && text === b[index].text;
  return a.length === b.length && a.every(isSame);
}
