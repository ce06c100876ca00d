import type { Runner } from '../../engine/runner';
import { selectList } from '../../engine/sql';
import type { NodeSource } from '../format';
import { Names } from './names';

/** Makes `nodes`: every node that any side names. */
export async function createNodes(db: Runner, sources: NodeSource[]): Promise<void> {
  const names = new Names('node_', ['node', 'cores', 'gpus'], sources);
  const described = sources.map(({ fields, others, from }) => {
    const columns = [`${fields.node} AS node`, `${fields.cores}::INTEGER AS cores`, `${fields.gpus}::INTEGER AS gpus`];
    return `SELECT ${selectList([...columns, ...names.select(others)])}\nFROM ${from}`;
  });
  const none = 'SELECT NULL::VARCHAR AS node, NULL::INTEGER AS cores, NULL::INTEGER AS gpus LIMIT 0';
  await db.define(`CREATE TABLE hpcnb.hardware AS\n${described.join('\nUNION BY NAME\n') || none}`);
  await db.define(`CREATE VIEW hpcnb.nodes AS
FROM (SELECT node FROM hpcnb.hardware UNION SELECT DISTINCT node FROM hpcnb.allocations UNION SELECT DISTINCT node FROM hpcnb.samples)
LEFT JOIN hpcnb.hardware USING (node)
WHERE node IS NOT NULL ORDER BY node`);
}
