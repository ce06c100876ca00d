import type { PrometheusOptions } from './options';
import { READY, UNAME, type Rule } from './ready';

export interface Query {
  /** For messages, for its folder, and for a result that names no metric. */
  name: string;
  promql: string;
  /** Whether the user wrote it. */
  given: boolean;
  alias?: string | undefined;
}

const SELECTOR = /^([a-z_:][\w:]*)\s*(\{(?:[^"'}]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*\})?$/i;

/** The user's queries, or else those of the ready mappings. */
export function queriesFor({ queries, labels = {} }: PrometheusOptions, step: number): Query[] {
  // Prometheus shows a sample again at every step for five minutes, which would count as observed time.
  const fresh = (selector: string): string => `${selector} and time() - timestamp(${selector}) < ${step}`;
  if (queries) {
    return queries.map(({ name: alias, query }) => {
      const metric = SELECTOR.exec(query.trim())?.[1];
      const name = alias ?? metric;
      if (!name) throw new Error(`The query ${query} needs a name for its column, as in "queries: {power: ${query}}".`);
      return { name, alias, given: true, promql: metric ? fresh(query.trim()) : query };
    });
  }
  return [...READY, { metric: UNAME }].map((rule: Rule) => {
    const { metric, column = metric, where = {}, combine } = rule;
    const matchers = [
      ...Object.entries(where).map(([label, pattern]) => `${label}=~${JSON.stringify(pattern)}`),
      ...Object.entries({ ...labels, ...(combine === 'busy' && { mode: 'idle' }) }).map(
        ([label, value]) => `${label}=${JSON.stringify(value)}`,
      ),
    ];
    const selector = matchers.length > 0 ? `${metric}{${matchers.join(',')}}` : metric;
    return { name: column, given: false, promql: rule.onServer?.(selector, fresh(selector)) ?? fresh(selector) };
  });
}
