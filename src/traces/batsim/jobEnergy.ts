/** Times have six decimals, and some layouts give an end only as a sum of three. */
const ROUNDING = 'INTERVAL 10 MICROSECONDS';

/** Batsim gives a job all that its hosts drew, which is its own only if it shared none of them. */
export const JOB_ENERGY = `SELECT run_id, own.consumed_energy / 3.6e6 AS kwh
FROM batsim_jobs own JOIN hpcnb.runs ON hpcnb_key = own.simulation || ' ' || own.file_row
ANTI JOIN (
  SELECT run_id FROM hpcnb.allocations WHERE start_time < end_time
  WINDOW host AS (PARTITION BY node ORDER BY start_time, run_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
  QUALIFY start_time + ${ROUNDING} < max(end_time) OVER host OR lead(start_time) OVER host + ${ROUNDING} < end_time) USING (run_id)
WHERE own.consumed_energy IS NOT NULL`;
