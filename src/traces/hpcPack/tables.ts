import type { OnDemandTable } from '../../engine/onDemand';
import type { Runner } from '../../engine/runner';
import dataset from './hpc-pack.trace.yaml';
import type { Trace } from '../load';
import { derivedView, workTable } from '../derived';
import type { Queries } from './queries';

export interface HpcPackOptions {
  /** What a core-second costs on the nodes whose names fit a pattern. The first that fits counts; otherwise 1. */
  core_prices?: [pattern: string, price: number][] | undefined;
}

/** HPC Pack's five tables, for a trace that does not come with them. */
export function hpcPackTables(trace: Trace, options: HpcPackOptions): OnDemandTable[] {
  const query = (name: keyof Queries) => async (db: Runner) =>
    (await (await import('./queries')).queries(db, trace, options))[name]();
  const nodes = {
    meaning: 'The number, size and price that HPC Pack tables give a node.',
    columns: ['node', 'NodeId', 'NodeSize', 'price'],
  };
  return [
    ...dataset.tables.map(({ name, meaning = '', columns }) =>
      derivedView(
        name,
        { meaning: `${meaning}.`, columns: columns.map((column) => column.name) },
        query(name as keyof Queries),
      ),
    ),
    derivedView('node_prices', nodes, () => 'FROM hpcnb.pack_nodes SEMI JOIN hpcnb.nodes USING (node)'),
    ...(['pack_holdings', 'pack_nodes', 'pack_cores'] as const).map((name) => workTable(name, query(name))),
  ];
}
