import type { Task } from '../../engine/runner';
import type { Output } from '../../protocol/outputs';
import { LostCheckpoint, type Shelf } from '../kept/shelf';
import { sqlLast, type Show } from '../file/parts';
import type { Graph } from './graph';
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
  /** Of the cells as they were when the request was made, with the files as they are now. */
  graph(): Promise<Graph>;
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
    private graph: Graph,
  ) {}

  /** Gives the graph as it is afterwards. */
  async run(target: NotebookCell, extent: Extent, visit: Visit): Promise<Graph> {
    for (const node of this.graph.nodesOf(target)) if (await this.isAsked(node, extent)) this.due.add(node.index);
    let isShown = false;
    for (;;) {
      const planned = await this.plan(target);
      const [first = -1] = planned.keys();
      const cell: NotebookCell | undefined = this.graph.nodes[first]?.cell ?? (isShown ? undefined : target);
      if (!cell) return this.graph;
      isShown ||= cell.id === target.id;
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
    const { graph, turns, due } = this;
    const { shelf, shown } = this.context;
    const isDone = (node: Node): boolean => shown.resultOf(node) !== undefined;
    const wanted = [
      ...[...due].flatMap((index) => graph.nodes[index] ?? []),
      ...graph.nodesOf(target).filter((node) => !isDone(node)),
    ].filter(({ index }) => !turns.has(index));

    // Finding a checkpoint reads all of it. So each is taken to be there, and only those that are chosen are looked for.
    const files = new Map<string, string | undefined>();
    const isRestorable = ({ checkpoint }: Node): boolean =>
      !!shelf && !!checkpoint && (!files.has(checkpoint.key) || files.get(checkpoint.key) !== undefined);
    let chosen: Node[];
    let isSettled: boolean;
    do {
      chosen = plan(graph, wanted, { held: this.context.held(), isDone, isRestorable });
      isSettled = true;
      for (const { key } of chosen.flatMap(({ checkpoint }) => checkpoint ?? [])) {
        if (files.has(key)) continue;
        const file = await shelf?.find(key);
        files.set(key, file && !this.lostFiles.has(file) ? file : undefined);
        isSettled &&= files.get(key) !== undefined;
      }
    } while (!isSettled);

    const planned = new Map<number, string | undefined>();
    for (const { index, part, checkpoint } of chosen) {
      if ((turns.get(index) ?? 0) >= MOST_TURNS) continue;
      planned.set(index, checkpoint && files.get(checkpoint.key));
      // Once its table is made, nothing would need it.
      if (part.kind === 'checkpoint') due.add(index);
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
      for (const { index } of this.graph.nodesOf(cell)) {
        // Running one node can change the keys of those after it.
        const node = this.graph.nodes[index] as Node;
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
    const refresh = async (): Promise<Node> => (this.graph = await this.context.graph()).nodes[index] as Node;
    const { node, goesOn } = await performer.perform(task, { ...turn, node: this.graph.nodes[index] as Node, refresh });
    this.turns.set(index, (this.turns.get(index) ?? 0) + 1);
    const { key, inputs, written, step } = node;
    const digests = await performer.digests(task, node, result.outputs);
    Object.assign(result, { key, digests, inputs, written, parameter: step.parameter });
    return goesOn;
  }
}
