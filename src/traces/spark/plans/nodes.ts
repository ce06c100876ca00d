import { cpuName, type Metric, type Plan } from './plan';

/** An operator, as Spark's own page of a query draws it. */
export interface PlanNode {
  nodeID: number;
  nodeName: string;
  description: string;
  /** The code generation group that it is in. */
  groupID: number | undefined;
  /** Its place in lists, where a group's members come before the group. */
  listed: number;
  /** The piece of the plan between exchanges that it is in. An exchange is in the piece that feeds it. */
  fragment: number;
  metrics: Metric[];
}

/** Numbers the operators as Spark does; the log has no ids. They are given in the order of lists. */
export function planNodes(root: Plan): PlanNode[] {
  const nodes: PlanNode[] = [];
  const identity = identities();
  const remembered = new Set<number>();
  const isRemembered = (plan: Plan | undefined): boolean => !!plan && remembered.has(identity(plan));
  let fragments = 0;

  const add = (plan: Plan, groupID: number | undefined, fragment: number): number => {
    const { nodeName, simpleString: description, metrics } = plan;
    return nodes.push({ nodeID: nodes.length, nodeName, description, groupID, listed: 0, fragment, metrics }) - 1;
  };
  const visit = (plan: Plan | undefined, group: number | undefined, fragment: number): void => {
    if (!plan) return;
    const name = cpuName(plan);
    const [first] = plan.children;
    if (name.startsWith('WholeStageCodegen')) return visit(first, add(plan, undefined, fragment), fragment);
    if (name === 'InputAdapter' || name === 'TableCacheQueryStage') return visit(first, undefined, fragment);
    if (name === 'BroadcastQueryStage' || name === 'ShuffleQueryStage')
      return isRemembered(first) ? undefined : visit(first, undefined, fragment);
    if (name === 'ReusedSubquery') return visit(first, group, fragment);
    if (name === 'ReusedExchange' && isRemembered(first)) return;
    const isSubquery = name === 'Subquery' || name === 'SubqueryBroadcast';
    if (isSubquery && isRemembered(plan)) return;

    const isBorder = /Exchange|Subquery/.test(name);
    if (isBorder) remembered.add(identity(plan));
    const [ownGroup, ownFragment] = [isSubquery ? undefined : group, isBorder ? ++fragments : fragment];
    add(plan, ownGroup, ownFragment);
    for (const child of plan.children) visit(child, ownGroup, ownFragment);
  };
  visit(root, undefined, 0);

  const place = ({ groupID, nodeID }: PlanNode): number => (groupID === undefined ? nodeID : groupID - 0.5);
  return nodes.sort((a, b) => place(a) - place(b)).map((node, listed) => ({ ...node, listed }));
}

/** Gives equal numbers to subtrees with equal names, descriptions and children. */
function identities(): (plan: Plan) => number {
  const byContent = new Map<string, number>();
  const byPlan = new Map<Plan, number>();
  return function identity(plan: Plan): number {
    let number = byPlan.get(plan);
    if (number === undefined) {
      const content = JSON.stringify([plan.nodeName, plan.simpleString, plan.children.map(identity)]);
      number = byContent.get(content) ?? byContent.size;
      byContent.set(content, number);
      byPlan.set(plan, number);
    }
    return number;
  };
}
