import { isSupplied, needing, needingAlias } from '../../engine/deferred';
import type { Column, Runner } from '../../engine/runner';
import { identifier, isNumeric, selectList } from '../../engine/sql';
import { COVERAGE, ENERGY, priced } from '../energy/energy';
import { bucketed, matches } from './match';
import type { JoinOptions, TraceFacts } from './options';

export async function createJobSummary(
  db: Runner,
  sampleColumns: Column[],
  options: JoinOptions,
  { unchecked }: TraceFacts,
  bucket: number,
): Promise<void> {
  const metrics = sampleColumns.filter((column) => isNumeric(column) && column.name !== 'id');
  const statistics = metrics.flatMap(({ name, type }) => {
    const column = `reading.${identifier(name)}`;
    const value = unchecked && /^(FLOAT|DOUBLE)$/.test(type) ? `nullif(${column}, 'NaN'::${type})` : column;
    // DuckDB adds up runs of one group at a time, but not inside avg().
    return [
      `sum(${value}) / count(${value}) AS ${identifier(`${name}_mean`)}`,
      `max(${value}) AS ${identifier(`${name}_max`)}`,
    ];
  });
  const [coverage, energy] = [needingAlias(COVERAGE, 'value'), needingAlias(ENERGY, 'kwh')];
  await db.define(`CREATE OR REPLACE VIEW job_summary AS
SELECT run_id, job_id, coalesce(matched.samples, 0) AS samples, ${coverage} AS coverage, ${energy} AS energy_kwh,
  ${selectList([...(metrics.length > 0 ? ['matched.* EXCLUDE (run_id, samples)'] : []), ...priced(energy, options)])}
FROM (
  SELECT run_id, job_id,
    ${needing(COVERAGE, 'coverage')} AS ${coverage},
    ${needing(ENERGY, 'kwh')} AS ${energy}
  FROM (SELECT run_id, job_id FROM hpcnb.jobs)
  LEFT JOIN (FROM hpcnb.job_coverage WHERE ${isSupplied(COVERAGE)}) USING (run_id)
  LEFT JOIN (FROM hpcnb.job_energy WHERE ${isSupplied(ENERGY)}) USING (run_id))
LEFT JOIN (
SELECT ${selectList(['span.run_id', 'count(*) AS samples', ...statistics])}
FROM hpcnb.samples reading JOIN (${bucketed('hpcnb.spans', bucket)}) span
ON ${matches('reading', 'span', bucket)}
GROUP BY span.run_id) matched USING (run_id)`);
}
