import type { Task } from '../../engine/runner';
import type { Output } from '../../protocol/outputs';
import { LostCheckpoint, type Shelf } from '../kept/shelf';
import { sqlLast, type Show } from '../file/parts';
import type { Node, NotebookCell } from './node';
import type { Performer, Turn } from './performer';
import { plan, type PlanState } from './plan';
import type { Result, ShownCells } from './shown';

/** How a host shows a cell running. It passes on a failure of `work`. */
export type Visit = (cell: NotebookCell, work: (task: Task, show: Show) => Promise<void>) => Promise<void>;

/**
 * How much of a cell to run: `all` of it, what is `stale`, or that and whatever a result of an earlier session cannot
 * stand for, when outputs are to be `reused` from there.
 */
export type Extent = 'all' | 'stale' | 'reused';

export interface RequestContext {
  shown: ShownCells;
  shelf: Shelf | undefined;
  /** The nodes of the cells as they were when the request was made, with the files as they are now. */
  graph(): Promise<Node[]>;
  held(): PlanState['held'];
  performer(): Promise<Performer>;
}

/** A part that has run this often for one request is being undone by something unseen. */
const MOST_TURNS = 3;

/** One request to run a cell. Running reveals things, so it plans again after each cell. Nodes go by their index. */
export class RunRequest {
  /** What is to run even if nothing needs it. */
  private readonly due = new Set<number>();
  private readonly turns = new Map<number, number>();
  private readonly lostFiles = new Set<string>();

  constructor(
    private readonly context: RequestContext,
    private nodes: Node[],
  ) {}

  /** Gives the nodes as they are afterwards. */
  async run(target: NotebookCell, extent: Extent, visit: Visit): Promise<Node[]> {
    for (const [index, node] of this.nodes.entries())
      if (node.cell === target && (await this.isAsked(node, extent))) this.due.add(index);
    let isShown = false;
    for (;;) {
      const planned = await this.plan(target);
      const [first = -1] = planned.keys();
      const cell: NotebookCell | undefined = this.nodes[first]?.cell ?? (isShown ? undefined : target);
      if (!cell) return this.nodes;
      isShown ||= cell === target;
      await visit(cell, (task, show) => this.runCell(cell, planned, task, show));
    }
  }

  private async isAsked(node: Node, extent: Extent): Promise<boolean> {
    if (extent !== 'reused') return extent === 'all' || this.context.shown.isUnsure(node);
    const { part, checkpoint, repeatable, external } = node;
    const isLost = part.kind === 'checkpoint' && checkpoint && !(await this.context.shelf?.find(checkpoint.key));
    return !repeatable || external || !!isLost;
  }

  /** The nodes to run, in order, each with the checkpoint to read in its place if there is one. */
  private async plan(target: NotebookCell): Promise<Map<number, string | undefined>> {
    const { nodes, turns, due } = this;
    const { shelf, shown } = this.context;
    const isDone = (node: Node): boolean => shown.resultOf(node) !== undefined;
    const wanted = nodes.filter(
      (node, index) => !turns.has(index) && (due.has(index) || (node.cell === target && !isDone(node))),
    );
    if (wanted.length === 0) return new Map();
    const files = new Map<Node, string>();
    for (const node of nodes) {
      const file = node.checkpoint && (await shelf?.find(node.checkpoint.key));
      if (file && !this.lostFiles.has(file)) files.set(node, file);
    }
    const chosen = plan(nodes, wanted, { held: this.context.held(), isDone, restorable: new Set(files.keys()) });

    const planned = new Map<number, string | undefined>();
    for (const [index, node] of nodes.entries()) {
      if (!chosen.has(node) || (turns.get(index) ?? 0) >= MOST_TURNS) continue;
      planned.set(index, files.get(node));
      // Once its table is made, nothing would need it.
      if (node.part.kind === 'checkpoint') due.add(index);
    }
    return planned;
  }

  /** Runs the parts of a cell that are `planned`, and shows again what the others gave. */
  private async runCell(
    cell: NotebookCell,
    planned: Map<number, string | undefined>,
    task: Task,
    show: Show,
  ): Promise<void> {
    const { shown, shelf } = this.context;
    const results: Result[] = [];
    const outputs = sqlLast(show);
    let failed: string | undefined;
    let goesOn = true;
    try {
      for (const index of this.nodes.keys()) {
        const node = this.nodes[index] as Node;
        if (node.cell !== cell) continue;
        if (planned.has(index)) {
          const result: Result = { key: 'unfinished', outputs: [], digests: [], inputs: [], written: '' };
          results.push(result);
          failed = node.key;
          const keep = (output: Output): void => (result.outputs.push(output), outputs.show(output));
          goesOn = await this.runNode(
            index,
            { file: planned.get(index), isSkipped: !goesOn, show: keep },
            result,
            task,
          );
          failed = undefined;
        } else {
          const earlier = shown.resultOf(node);
          if (earlier) results.push(earlier);
          for (const output of earlier?.outputs ?? []) outputs.show(output, earlier?.restored);
        }
      }
      outputs.end();
    } catch (error) {
      if (task.signal?.aborted || error instanceof LostCheckpoint) failed = 'unfinished';
      if (!(error instanceof LostCheckpoint)) throw error;
      this.lostFiles.add(error.path);
      await shelf?.remove(error.path);
    } finally {
      shown.set(cell, results, failed);
    }
  }

  /** Fills in `result`, and says whether the cell is to go on. */
  private async runNode(
    index: number,
    turn: Omit<Turn, 'node' | 'refresh'>,
    result: Result,
    task: Task,
  ): Promise<boolean> {
    task.signal?.throwIfAborted();
    const performer = await this.context.performer();
    const refresh = async (): Promise<Node> => (this.nodes = await this.context.graph())[index] as Node;
    const { node, goesOn } = await performer.perform(task, { ...turn, node: this.nodes[index] as Node, refresh });
    this.turns.set(index, (this.turns.get(index) ?? 0) + 1);
    const { key, inputs, written, step } = node;
    const digests = await performer.digests(task, node, result.outputs);
    Object.assign(result, { key, digests, inputs, written, parameter: step.parameter });
    return goesOn;
  }
}
