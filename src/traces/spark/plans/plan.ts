import { isPlainObject, pickBy } from 'es-toolkit';

/** A plan as Spark logs it. */
export interface Plan {
  nodeName: string;
  simpleString: string;
  children: Plan[];
  metadata: Record<string, string>;
  metrics: Metric[];
}

export interface Metric {
  name: string;
  accumulatorId: number;
  metricType: string;
}

/** The walks are recursive. */
const DEEPEST = 1000;
/** The operator that stands for all that lies deeper. */
export const CUT_OFF = `Over ${DEEPEST} operators deep`;

const text = (value: unknown): string => (typeof value === 'string' ? value : '');
const objects = (value: unknown): Record<string, unknown>[] =>
  Array.isArray(value) ? value.filter(isPlainObject) : [];

/** What is usable of a log's plan, whatever it holds, so that one log cannot fail the tables of the others. */
export function asPlan(json: unknown, depth = 0): Plan {
  const [plan = {}] = objects([depth > DEEPEST ? { nodeName: CUT_OFF } : json]);
  const [metadata = {}] = objects([plan.metadata]);
  return {
    nodeName: text(plan.nodeName),
    simpleString: text(plan.simpleString),
    metadata: pickBy(metadata, (value) => typeof value === 'string') as Plan['metadata'],
    metrics: objects(plan.metrics).flatMap(({ name, accumulatorId, metricType }) =>
      Number.isSafeInteger(accumulatorId)
        ? { name: text(name), accumulatorId: Number(accumulatorId), metricType: text(metricType) }
        : [],
    ),
    children: objects(plan.children).map((child) => asPlan(child, depth + 1)),
  };
}

export const cpuName = ({ nodeName }: Plan): string => nodeName.replace(/^Gpu/, '');

/** Every entry of a plan, parents first, with repeated subtrees each time. */
export function entriesOf(root: Plan): Plan[] {
  const entries: Plan[] = [];
  const visit = (plan: Plan): void => {
    entries.push(plan);
    plan.children.forEach(visit);
  };
  visit(root);
  return entries;
}
