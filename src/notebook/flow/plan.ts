import type { Resource } from './effects';
import type { Graph } from './graph';
import type { Node } from './node';

export interface PlanState {
  /** The key of each resource that the session holds. */
  held: ReadonlyMap<Resource, { key: string }>;
  /** Whether a node's cell shows what it would give now. */
  isDone: (node: Node) => boolean;
  /** Whether a node's checkpoint is there to be read. */
  isRestorable: (node: Node) => boolean;
}

/** What a node needs of the session. One that is restored needs nothing that its table was made from. */
export function needsOf(node: Node, isRestored: boolean): Node['needs'] {
  if (!isRestored) return node.needs;
  const stays = (resource: Resource): boolean => resource === 'session' || (!!node.guard && node.writes.has(resource));
  return new Map([...node.needs].filter(([resource]) => stays(resource)));
}

/** The nodes to run, in the notebook's order, for each of `wanted` to find what a run from the top would give it. */
export function plan(graph: Graph, wanted: Node[], { held, isDone, isRestorable }: PlanState): Node[] {
  const planned = new Set<Node>();
  const visited = new Set<string>();
  const isUnkept = (node: Node): boolean => node.part.kind === 'checkpoint' && !isDone(node);
  const isOptional = (node: Node): boolean => node.external || (node.part.kind === 'checkpoint' && !isRestorable(node));

  function* companions(node: Node): Generator<Node> {
    if (node.guard) yield node.guard;
    if (!isRestorable(node)) yield* node.after.filter((each) => !isDone(each));
    for (const [resource, version] of needsOf(node, isRestorable(node)))
      if (version && (held.get(resource)?.key !== version.key || isUnkept(version.node))) yield version.node;
    if (visited.has(node.cell.id)) return;
    visited.add(node.cell.id);
    // A cell that runs is brought up to date, but writes no file or checkpoint that was not asked for.
    yield* graph.nodesOf(node.cell).filter((each) => !isOptional(each) && !isDone(each));
  }

  /** Running one node can replace what the session holds for a later one. */
  function* replaced(ordered: Node[]): Generator<Node> {
    const keys = new Map<Resource, string | undefined>();
    for (const node of ordered) {
      for (const [resource, version] of needsOf(node, isRestorable(node))) {
        const key = keys.has(resource) ? keys.get(resource) : held.get(resource)?.key;
        if (version && key !== version.key) yield version.node;
        keys.set(resource, version?.key);
      }
      for (const [resource, version] of node.writes) keys.set(resource, version?.key);
    }
  }

  let ordered: Node[] = [];
  for (let added = new Set(wanted); added.size > 0;) {
    // A set also visits what is added to it.
    for (const node of added) {
      planned.add(node);
      for (const other of companions(node)) if (!planned.has(other)) added.add(other);
    }
    ordered = [...planned].sort((a, b) => a.index - b.index);
    added = new Set([...replaced(ordered)].filter((node) => !planned.has(node)));
  }
  return ordered;
}
