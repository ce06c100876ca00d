import type { Runner } from '../../engine/runner';
import { identifier, readFiles } from '../../engine/sql';
import type { SampleSource } from '../format';
import type { Role } from '../roles';
import type { ColumnSchema } from '../schema/types';
import { assemble } from './assemble';
import { memoryOperands } from './batch';
import { planColumns } from './columns';
import { withWorkFolder } from './pointFile';
import { MEMORY_USED } from './ready';
import type { Placed, Points } from './series';

const NO_SAMPLES = '(SELECT NULL::VARCHAR AS hpcnb_node, NULL::TIMESTAMP AS hpcnb_time LIMIT 0)';

/** Makes the view `relation` of some series, with a column for each metric. `path` stands for their inputs in messages. */
export async function samplesFromSeries(
  db: Runner,
  { series, selects, notes }: Points<Placed>,
  path: string,
  relation: string,
): Promise<SampleSource> {
  const columns = planColumns(series, notes);
  const { files, nodes } = await withWorkFolder(db, (work) => assemble(db, selects, columns, work, notes));
  await db.define(`CREATE VIEW ${relation} AS FROM ${files.length > 0 ? readFiles(files) : NO_SAMPLES}`);
  const types = await db.types(`FROM ${relation}`);
  const described = [...columns, ...(memoryOperands(columns) ? [{ name: MEMORY_USED.metric, rule: MEMORY_USED }] : [])];
  const counts = described.map(({ name }) => `count(${identifier(name)})`);
  const { filled } = await db.row<{ filled: number[] }>(
    `SELECT [${counts.join(', ')}] AS filled, count(*) FROM ${relation}`,
  );

  const taken = new Set<Role | undefined>();
  const schema = described.map(({ name, rule: { meaning, unit, role } }, index): ColumnSchema => {
    const holds = role && !taken.has(role) && !!filled[index] && taken.add(role);
    return { name, type: 'DOUBLE', meaning, unit, ...(holds && { role }) };
  });
  const input = {
    path,
    files,
    header: [...types.keys()],
    ...(files.length > 0 && { parquetOptions: ', hive_partitioning = false' }),
  };
  return {
    holds: 'samples',
    table: { input, relation, types },
    from: relation,
    node: 'hpcnb_node',
    times: { timestamp: { sql: 'hpcnb_time', local: false } },
    others: described.map(({ name }) => ({ name, sql: identifier(name) })),
    schema,
    clean: true,
    ownTimes: true,
    matched: true,
    nodeGroups: nodes,
  };
}
