import type { Domain, Scale, Transform, VegaSpec } from '../vega';
import { usesOf } from './uses';

const DISCRETE = ['band', 'point', 'ordinal'];
const CONTINUOUS = ['linear', 'log', 'pow', 'sqrt', 'symlog', 'utc'];
const SORT = 'hpcnb_sort';

/**
 * A scale can take its domain or its order from rows that no mark draws, as with `sort: -x`. This gives it a
 * data set with only the answer, which DuckDB can compute.
 */
export function summariseDomains(spec: VegaSpec): void {
  for (const scale of spec.scales ?? []) {
    const { domain } = scale;
    if (!domain || ![...DISCRETE, ...CONTINUOUS].includes(scale.type)) continue;
    const parts = domain.fields?.map((part) => (typeof part === 'string' ? { data: domain.data, field: part } : part));
    const sort = typeof domain.sort === 'object' && domain.sort.op ? domain.sort : undefined;
    // Over several fields, Vega can combine only these again.
    if (parts && sort && sort.op !== 'min' && sort.op !== 'max') continue;

    const summaries = (parts ?? [domain]).flatMap((part): Domain[] => {
      const { data, field } = part;
      if (!data || typeof field !== 'string' || (!sort && usesOf(spec, data).marks.length)) return [part];
      const name = `${data}_domain_${spec.data.length}`;
      spec.data.push({ name, source: data, transform: [summary(scale, field, sort)] });
      return (DISCRETE.includes(scale.type) ? [field] : ['min', 'max']).map((field) => ({ data: name, field }));
    });
    const order = sort ? { ...sort, field: SORT, op: parts ? sort.op : 'min' } : domain.sort;
    if (summaries.length > 1 || parts) scale.domain = { fields: summaries, sort: order };
    else if (domain.data) scale.domain = { ...summaries[0], sort: order };
  }
}

function summary({ type }: Scale, field: string, sort?: { op?: string; field?: string }): Transform {
  if (!DISCRETE.includes(type)) {
    return { type: 'aggregate', ops: ['min', 'max'], fields: [field, field], as: ['min', 'max'] };
  }
  return { type: 'aggregate', groupby: [field], ops: [sort?.op ?? 'count'], fields: [sort?.field ?? null], as: [SORT] };
}
