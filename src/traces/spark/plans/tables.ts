import { appendFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { OnDemandTable } from '../../../engine/onDemand';
import type { Runner } from '../../../engine/runner';
import { fileList, literal } from '../../../engine/sql';
import { detail } from '../sql';
import { planNodes } from './nodes';
import { asPlan } from './plan';
import { planReads } from './reads';
import { isBookkeeping, planShape } from './shape';

const OF_QUERY = { appIndex: 'INTEGER', sqlID: 'BIGINT' };
const TABLES = {
  spark_nodes: {
    ...OF_QUERY,
    nodeID: 'INTEGER',
    nodeName: 'VARCHAR',
    description: 'VARCHAR',
    groupID: 'INTEGER',
    listed: 'INTEGER',
    fragment: 'INTEGER',
    metrics: 'STRUCT(name VARCHAR, accumulatorId BIGINT, metricType VARCHAR)[]',
  },
  spark_reads: {
    ...OF_QUERY,
    nodeID: 'INTEGER',
    format: 'VARCHAR',
    location: 'VARCHAR',
    pushedFilters: 'VARCHAR',
    schema: 'VARCHAR',
  },
  spark_plans: { ...OF_QUERY, shape: 'VARCHAR', bookkeeping: 'BOOLEAN' },
};

/** Adaptive execution replaces a query's plan as it runs. Only the last one counts. */
const LAST_PLANS = `SELECT appIndex, sqlID, plan
FROM hpcnb.spark_parsed JOIN (
  SELECT appIndex, ${detail('BIGINT', 'executionId')} AS sqlID, max(position) AS position
  FROM hpcnb.spark_events WHERE kind IN ('SQLExecutionStart', 'SQLAdaptiveExecutionUpdate') GROUP BY ALL) USING (appIndex, position)
WHERE plan IS NOT NULL`;

export const PLAN_TABLES: OnDemandTable[] = Object.keys(TABLES).map((name) => ({ name, create: createPlanTables }));

/** Walks the plans here, since an operator's id depends on all those before it. */
async function createPlanTables(db: Runner): Promise<void> {
  db.announce('Reading the plans of queries');
  const names = Object.keys(TABLES) as (keyof typeof TABLES)[];
  const fileOf = (name: string): string => join(db.database.scratch, `${name}.json`);
  for (const name of names) await writeFile(fileOf(name), '');
  let longest = 2 ** 24;
  await db.stream(LAST_PLANS, async (result) => {
    for await (const chunk of result) {
      for (let row = 0; row < chunk.rowCount; row++) {
        db.task.signal.throwIfAborted();
        const [appIndex, sqlID, text] = chunk.getRowValues(row);
        const query = { appIndex, sqlID: Number(sqlID) };
        const plan = asPlan(JSON.parse(String(text)));
        const nodes = planNodes(plan);
        const rows = {
          spark_nodes: nodes,
          spark_reads: planReads(plan, nodes),
          spark_plans: [{ shape: planShape(plan), bookkeeping: isBookkeeping(plan) }],
        };
        longest = Math.max(longest, Buffer.byteLength(String(text)));
        for (const name of names)
          await appendFile(
            fileOf(name),
            rows[name].map((each) => `${JSON.stringify({ ...query, ...each })}\n`).join(''),
          );
      }
    }
  });
  for (const [name, types] of Object.entries(TABLES)) {
    const columns = Object.entries(types).map(([column, type]) => `${literal(column)}: ${literal(type)}`);
    await db.run(`CREATE OR REPLACE TABLE hpcnb.${name} AS FROM read_json(${fileList([fileOf(name)])},
      format = 'newline_delimited', maximum_object_size = ${longest}, hive_partitioning = false, columns = {${columns.join(', ')}})`);
    await rm(fileOf(name));
  }
}
