import type { Resource } from './effects';
import type { Node } from './node';

export interface PlanState {
  /** The key of each resource that the session holds. */
  held: ReadonlyMap<Resource, { key: string }>;
  /** Whether a node's cell shows what it would give now. */
  isDone: (node: Node) => boolean;
  /** The nodes whose checkpoints are there to be read. */
  restorable: ReadonlySet<Node>;
}

/** What a node needs of the session. One that is restored needs nothing that its table was made from. */
export function needsOf(node: Node, isRestored: boolean): Node['needs'] {
  if (!isRestored) return node.needs;
  const stays = (resource: Resource): boolean => resource === 'session' || (!!node.guard && node.writes.has(resource));
  return new Map([...node.needs].filter(([resource]) => stays(resource)));
}

/** The nodes to run, in the notebook's order, for each of `wanted` to find what a run from the top would give it. */
export function plan(nodes: Node[], wanted: Node[], { held, isDone, restorable }: PlanState): Set<Node> {
  const planned = new Set<Node>();
  const visited = new Set<string>();
  const isUnkept = (node: Node): boolean => node.part.kind === 'checkpoint' && !isDone(node);
  const isOptional = (node: Node): boolean =>
    node.external || (node.part.kind === 'checkpoint' && !restorable.has(node));
  const add = (node: Node): void => {
    if (planned.has(node)) return;
    planned.add(node);
    if (node.guard) add(node.guard);
    if (!restorable.has(node)) node.after.filter((each) => !isDone(each)).forEach(add);
    for (const [resource, version] of needsOf(node, restorable.has(node)))
      if (version && (held.get(resource)?.key !== version.key || isUnkept(version.node))) add(version.node);
    if (visited.has(node.cell.id)) return;
    visited.add(node.cell.id);
    // A cell that runs is brought up to date, but writes no file or checkpoint that was not asked for.
    nodes.filter((each) => each.cell === node.cell && !isOptional(each) && !isDone(each)).forEach(add);
  };
  wanted.forEach(add);

  // Running one node can replace what the session holds for a later one.
  for (let count = -1; count !== planned.size;) {
    count = planned.size;
    const keys = new Map([...held].map(([resource, { key }]): [Resource, string | undefined] => [resource, key]));
    for (const node of nodes.filter((each) => planned.has(each))) {
      for (const [resource, version] of needsOf(node, restorable.has(node))) {
        if (version && keys.get(resource) !== version.key) add(version.node);
        keys.set(resource, version?.key);
      }
      for (const [resource, version] of node.writes) keys.set(resource, version?.key);
    }
  }
  return planned;
}
