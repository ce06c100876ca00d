import { setImmediate } from 'node:timers/promises';
import { dependencies, version as productVersion } from '../../../package.json';
import { Parameters } from '../steps/parameters';
import { isStep } from '../file/parts';
import type { Settings } from '../steps/options';
import { isUrl, type Fingerprints } from './files';
import type { Resource } from './effects';
import { Effort } from './limits';
import type { FileUse } from './fileUse';
import { hashOf } from './hash';
import type { Learned, Node, NotebookCell } from './node';
import type { Analysed } from './partEffects';
import { Scope } from './scope';
import { stepFacts } from './stepFacts';

export interface GraphContext {
  folder: string;
  parameters?: ReadonlyMap<string, string> | undefined;
  settings?: Settings | undefined;
  learned: ReadonlyMap<string, Learned>;
  fingerprints: Fingerprints;
}

export interface Graph {
  nodes: Node[];
  nodesOf(cell: NotebookCell): Node[];
  /** For each resource, the ids of the cells that write it, and the keys that they give it. */
  claims: Map<Resource, Set<string | undefined>>;
}

const VERSIONS = hashOf(productVersion, dependencies);
/** After this many nodes, the editor gets a turn. */
const STRETCH = 1000;

/**
 * Follows a run from the top without running anything, and gives each part of each cell a key, made of its text, the
 * keys of what it reads and the fingerprints of its files. An output is stale when its key is no longer its part's.
 */
export async function buildGraph(
  cells: [NotebookCell, Analysed[]][],
  files: FileUse,
  context: GraphContext,
): Promise<Graph> {
  const written = cells.flatMap(([, parts]) => parts.flatMap(({ writes }) => writes.map(({ resource }) => resource)));
  const made = [...context.learned.values()].flatMap(({ made = [] }) => made);
  const builder = new Builder(new Set([...written, ...made]), files, context);
  const byCell = new Map<string, Node[]>();
  const graph: Graph = { nodes: [], nodesOf: ({ id }) => byCell.get(id) ?? [], claims: new Map() };
  for (const [cell, parts] of cells) {
    const first = graph.nodes.length;
    let guard: Node | undefined;
    for (const analysed of parts) {
      const node = await builder.add(graph.nodes.length, cell, analysed, guard);
      if (node.part.kind === 'needs') guard = node;
      for (const [resource, version] of node.writes)
        graph.claims.set(resource, (graph.claims.get(resource) ?? new Set()).add(cell.id).add(version?.key));
      if (graph.nodes.push(node) % STRETCH === 0) await setImmediate();
    }
    byCell.set(cell.id, graph.nodes.slice(first));
  }
  return graph;
}

class Builder {
  private readonly parameters: Parameters;
  private readonly effort = new Effort();
  private readonly scope: Scope;
  private readonly repeats = new Map<string, number>();

  constructor(
    known: ReadonlySet<Resource>,
    private readonly files: FileUse,
    private readonly context: GraphContext,
  ) {
    this.parameters = new Parameters(context.parameters);
    this.scope = new Scope(known, this.effort);
  }

  async add(index: number, cell: NotebookCell, analysed: Analysed, guard: Node | undefined): Promise<Node> {
    const { scope, files } = this;
    const { folder, settings, learned } = this.context;
    const { part, lazy, begins, attaches, uses } = analysed;
    const step = stepFacts(part, this.parameters, settings);
    const said = [analysed.source, step.source];
    // Every join makes the same tables, so what one has revealed holds for all.
    const subject = isStep(part, 'join') ? 'join' : isStep(part, 'load') ? hashOf(said, folder) : '';
    const revealed = learned.get(subject) ?? {};

    const { writes, outside } = scope.writesOf(analysed, revealed.made ?? [], guard !== undefined);
    const changed = writes.filter(({ form }) => !form).map(({ resource }) => resource);
    // What a transaction finds is settled before it, since a rollback would undo that.
    const { resources, ...reads } = scope.resolve(
      begins ? { ...analysed.reads, everything: true } : analysed.reads,
      changed,
    );
    const needs = scope.needs(resources);

    const paths = reads.paths.flatMap((parts) => scope.pathsOf(parts) ?? [undefined]);
    const { watches, inputs, blind, missing } = await files.read(paths, revealed.watches ?? []);
    const unseen = !lazy && (reads.unwatched || blind || (revealed.unwatched ?? step.given.some(isUrl)));
    if (unseen || watches.length + step.given.length > 0) this.effort.spend(files.writers.length);
    const after = [
      ...[...resources, ...outside].flatMap((resource) => scope.outside.get(resource) ?? []),
      ...(unseen ? files.writers : files.writersOf(watches, step.given)),
    ];
    const targets = step.outputs ?? analysed.outputs?.map((parts) => scope.pathsOf(parts)?.[0]);

    const versions = [...needs].flatMap(([resource, version]) => (version ? [[resource, version.key]] : []));
    const others = guard ? [guard, ...after] : after;
    const sources = [...[...needs.values()].flatMap((version) => version?.node ?? []), ...others];
    const volatile = unseen || (!lazy && reads.volatile);
    const unwatched = unseen || (!lazy && missing) || sources.some((source) => source.unwatched);
    const isOneOff = volatile || unwatched || !!attaches || !!uses || scope.inTransaction;
    const placed = hashOf([VERSIONS, said, versions, others.map(({ key }) => key)]);
    const base = volatile && writes.length > 0 ? this.distinct(placed) : placed;
    const state = [
      learned.get(base)?.nonce ?? [],
      ...inputs.map(({ path, fingerprint }) => [path, fingerprint]),
    ].flat();
    const node: Node = {
      index,
      cell,
      part,
      key: state.length > 0 ? hashOf(base, state) : base,
      base,
      subject,
      step,
      needs,
      writes: new Map(),
      guard,
      after,
      external: outside.length > 0 || targets !== undefined,
      ...(await files.written(targets)),
      inputs,
      volatile,
      repeatable: !isOneOff && sources.every(({ repeatable }) => repeatable),
      unwatched,
    };
    scope.advance(node, analysed, writes);
    for (const resource of outside) scope.outside.set(resource, node);
    if (targets) files.writers.push(node);
    if (isStep(part, 'load') || isStep(part, 'join')) scope.unknownJoin = isStep(part, 'join') && !revealed.made;
    if (isStep(part, 'load')) scope.offer(revealed.offered ?? []);
    if (part.kind === 'checkpoint' && node.repeatable) markCheckpoint(node, part.table);
    return node;
  }

  /** Tells apart nodes that are written alike and yet make different things. */
  private distinct(base: string): string {
    const count = (this.repeats.get(base) ?? 0) + 1;
    this.repeats.set(base, count);
    return hashOf(base, count);
  }
}

/** A checkpoint also stands for the statement that made its table, so that a run from the top does not compute it. */
function markCheckpoint(node: Node, table: string): void {
  const resource = `table:${table.toLowerCase()}`;
  const [old, kept] = [node.needs.get(resource), node.writes.get(resource)];
  node.checkpoint = { table, key: hashOf(resource, kept?.key) };
  const maker = old && old.key === kept?.key ? old.node : undefined;
  if (maker?.part.kind === 'statement' && /^CREATE\b/i.test(maker.part.statement.text) && maker.writes.size === 1)
    maker.checkpoint = node.checkpoint;
}
