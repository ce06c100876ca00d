import { columnOf, datum } from '../json';
import { groupsIn, type Dataset, type Mark, type Transform, type VegaSpec } from '../vega';

const ROW_WISE = ['filter', 'formula', 'timeunit', 'bin', 'fold', 'identifier'];
const GROUP_WISE = ['aggregate', 'joinaggregate', 'window', 'stack', 'quantile'];

/**
 * Vega computes a facet's data sets once for each cell, from that cell's rows. This computes them once for all
 * cells, grouped by the facet's fields, where DuckDB can take over. A cell then only picks its part.
 */
export function hoistFacets(spec: VegaSpec): void {
  for (const cell of [...groupsIn(spec)] as Mark[]) {
    const facet = cell.from?.facet;
    const local = cell.data ?? [];
    if (!facet || facet.name.startsWith('faceted_path_') || !spec.data.some(({ name }) => name === facet.data))
      continue;
    if (!local.flatMap((dataset) => dataset.transform ?? []).every(canHoist)) continue;

    const { groupby } = facet;
    const hoisted = (name: string): string => `${cell.name}_all_${name}`;
    const all: Dataset[] = [{ name: facet.name }, ...local];
    for (const { name, source, transform = [] } of all) {
      const isLocal = all.some((dataset) => dataset.name === source);
      spec.data.push({
        name: hoisted(name),
        source: isLocal ? hoisted(source as string) : (source ?? facet.data),
        transform: transform.map((step) =>
          GROUP_WISE.includes(step.type) ? { ...step, groupby: [...(step.groupby ?? []), ...groupby] } : step,
        ),
      });
    }
    const pick = { type: 'filter', expr: groupby.map(columnOf).map(matchesCell).join(' && ') };
    const read = JSON.stringify([cell.marks, cell.scales]);
    cell.data = all
      .filter(({ name }) => read.includes(`"data":"${name}"`))
      .map(({ name }) => ({ name, source: hoisted(name), transform: [pick] }));

    // The cells come from one row each, which holds what the facet sorts or sizes them by.
    const { ops, fields, as } = facet.aggregate ?? {};
    const keys = `${cell.name}_keys`;
    spec.data.push({ name: keys, source: facet.data, transform: [{ type: 'aggregate', groupby, ops, fields, as }] });
    Object.assign(facet, { name: `${keys}_row`, data: keys });
    if (as) facet.aggregate = { ...facet.aggregate, ops: as.map(() => 'max'), fields: as };
  }
}

function canHoist(transform: Transform): boolean {
  // A signal, such as that of a bin, belongs to one cell.
  return !('signal' in transform) && [...ROW_WISE, ...GROUP_WISE].includes(transform.type);
}

function matchesCell(name: string): string {
  const [own, cell] = [datum(name), `parent[${JSON.stringify(name)}]`];
  return `(isDate(${own}) ? +${own} === +${cell} : ${own} === ${cell})`;
}
