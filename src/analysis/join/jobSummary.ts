import { isSupplied, needing, needingAlias, needingTable } from '../../engine/deferred';
import type { Column, Runner } from '../../engine/runner';
import { identifier, isNumeric, selectList } from '../../engine/sql';
import { eachBatch } from '../../engine/stored';
import { COVERAGE, ENERGY, priced } from '../energy/energy';
import { bucketed, matches } from './match';
import { batchesOf, type JoinOptions, type TraceFacts } from './options';
import { onNodes, stays } from './spans';

export const STATISTICS = 'statistics';

/** Makes `job_summary`, and gives the way to fill in its statistics where they take several batches. */
export async function createJobSummary(
  db: Runner,
  sampleColumns: Column[],
  options: JoinOptions,
  facts: TraceFacts,
  bucket: number,
): Promise<(db: Runner) => Promise<void>> {
  const metrics = sampleColumns.filter((column) => isNumeric(column) && column.name !== 'id');
  const values = metrics.map(({ name, type }) => {
    const column = `reading.${identifier(name)}`;
    return facts.unchecked && /^(FLOAT|DOUBLE)$/.test(type) ? `nullif(${column}, 'NaN'::${type})` : column;
  });
  // DuckDB adds up runs of one group at a time, but not inside avg().
  const totals = values.flatMap((value, index) =>
    ['sum', 'count', 'max'].map((by) => `${by}(${value}) AS ${by}_${index}`),
  );
  const totalsOn = (nodes: string): string => {
    const spans = facts.stacking ? `(${stays(onNodes('hpcnb.spans', nodes))})` : 'hpcnb.spans';
    return `SELECT ${selectList(['span.run_id', 'count(*) AS samples', ...totals])}
FROM ${onNodes('hpcnb.samples', nodes)} reading JOIN (${bucketed(spans, bucket)}) span
ON ${matches('reading', 'span', bucket)}
GROUP BY span.run_id`;
  };
  const batches = batchesOf(facts);
  let matched = totalsOn('true');
  if (batches.length > 1) {
    const types = (await db.columns(matched)).map(({ name, type }) => [name, type] as const);
    matched = await needingTable(db, STATISTICS, 'hpcnb.job_totals', Object.fromEntries(types));
  }
  const statistics = metrics.flatMap(({ name }, index) => [
    `sum_${index} / count_${index} AS ${identifier(`${name}_mean`)}`,
    `max_${index} AS ${identifier(`${name}_max`)}`,
  ]);
  const [coverage, energy] = [needingAlias(COVERAGE, 'value'), needingAlias(ENERGY, 'kwh')];
  await db.define(`CREATE OR REPLACE VIEW job_summary WITH (DEFER_BINDING) AS
SELECT run_id, job_id, coalesce(matched.samples, 0) AS samples, ${coverage} AS coverage, ${energy} AS energy_kwh,
  ${selectList([...statistics, ...priced(energy, options)])}
FROM (
  SELECT run_id, job_id,
    ${needing(COVERAGE, 'coverage')} AS ${coverage},
    ${needing(ENERGY, 'kwh')} AS ${energy}
  FROM (SELECT run_id, job_id FROM hpcnb.jobs)
  LEFT JOIN (FROM hpcnb.job_coverage WHERE ${isSupplied(COVERAGE)}) USING (run_id)
  LEFT JOIN (FROM hpcnb.job_energy WHERE ${isSupplied(ENERGY)}) USING (run_id))
LEFT JOIN (
${matched}) matched USING (run_id)`);

  const merged = values.map(
    (_, at) => `, sum(sum_${at}) AS sum_${at}, sum(count_${at})::BIGINT AS count_${at}, max(max_${at}) AS max_${at}`,
  );
  return async (db) => {
    await db.run('DELETE FROM hpcnb.job_totals');
    await eachBatch(db, 'Summarising jobs', batches, (nodes) =>
      db.run(`CREATE OR REPLACE TABLE hpcnb.job_totals AS SELECT run_id, sum(samples)::BIGINT AS samples${merged.join('')}
        FROM (FROM hpcnb.job_totals UNION ALL ${totalsOn(nodes)}) GROUP BY run_id`),
    );
  };
}
