import type { Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import type { JobSource, Mapped } from '../format';
import { findColumn } from '../input/cells';

const LIMITS = 'time_limit wallclock_req walltime_req req_walltime requested_walltime requested_time';
const NAME = 'time_limit_seconds';
/** Seconds, minutes and hours. */
const UNITS = [1, 60, 3600];

/** The time that jobs asked for. A table does not state its unit, but the jobs that timed out ran for about that long. */
export async function timeLimit(db: Runner, { from, fields, times, others }: JobSource): Promise<Mapped[]> {
  const names = others.map(({ name }) => name);
  const column = findColumn(names, LIMITS);
  const { start_time: start, end_time: end } = times;
  if (!column || findColumn(names, NAME) || !fields.state || !start || !end) return [];
  const number = `try_cast(${identifier(column)}::VARCHAR AS DOUBLE)`;
  // Slurm writes no limit as 0, or as one of the two largest 32-bit numbers.
  const limit = `CASE WHEN ${number} > 0 AND ${number} < 4294967294 THEN ${number} END`;
  const { ratio } = await db.row<{ ratio: number | null }>(
    `SELECT median(epoch((${end.sql}) - (${start.sql})) / ${limit}) AS ratio FROM ${from} WHERE ${fields.state} = 'TIMEOUT'`,
  );
  const unit = UNITS.find((seconds) => ratio !== null && ratio > 0.9 * seconds && ratio < 2 * seconds);
  return unit ? [{ name: NAME, sql: `(${limit} * ${unit})::BIGINT` }] : [];
}
