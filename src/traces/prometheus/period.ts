import type { Runner } from '../../engine/runner';
import type { Input, Source } from '../format';
import { inModelClock, reconcileClocks } from '../model/clocks';
import type { Period } from './store';

const MOST_STEPS = 10_000_000;

/** The instants to ask a server for: the multiples of `step` that span the options' period, or else the jobs'. */
export async function periodOf(db: Runner, input: Input, earlier: Source[], step: number): Promise<Period> {
  // Jobs on an unknown clock would be refused after the fetching, which would have been of the wrong period.
  const table = { input, relation: '', types: new Map<string, string>() };
  const times = { timestamp: { sql: '', local: false } };
  await reconcileClocks(db, [...earlier, { holds: 'samples', table, from: '', node: '', times, others: [] }]);

  const { from, until } = input.options ?? {};
  const jobs = from === undefined || until === undefined ? await jobPeriod(db, earlier) : {};
  const [start, end] = [from ?? jobs.start, until ?? jobs.end];
  if (typeof start !== 'number' || typeof end !== 'number')
    throw new Error(
      `Say which period to fetch from ${input.path}: load jobs beside it, or give the options from and until.`,
    );
  const first = Math.max(0, (from === undefined ? Math.floor : Math.ceil)(start / 1000 / step) * step);
  // A counter needs a reading after the last job's end. `until` itself is not included.
  const last = (Math.ceil(end / 1000 / step) - (until === undefined ? 0 : 1)) * step;
  if (last < first)
    throw new Error(
      `There is nothing to fetch from ${input.path}: the period from ${inWords({ first: start / 1000, last: end / 1000 })} holds no step.`,
    );
  if (Math.min(last, Date.now() / 1000) - first > MOST_STEPS * step)
    throw new Error(
      `The period from ${inWords({ first, last })} has over ${MOST_STEPS.toLocaleString('en')} steps. Give a later from, or a longer step.`,
    );
  return { first, last };
}

export function inWords({ first, last }: Period): string {
  const time = (seconds: number): string => new Date(seconds * 1000).toISOString().slice(0, 19).replace('T', ' ');
  return `${time(first)} to ${time(last)} UTC`;
}

/** In milliseconds. A running job counts up to the last time that the log gives. */
async function jobPeriod(db: Runner, sources: Source[]): Promise<{ start?: number | null; end?: number | null }> {
  const selects = sources.flatMap((source) => {
    if (source.holds !== 'jobs' && source.holds !== 'allocations') return [];
    const elapsed = (source.holds === 'jobs' && source.elapsed) || 'NULL';
    return `SELECT epoch_ms(${inModelClock(source.times.start_time, source)}), epoch_ms(${inModelClock(source.times.end_time, source)}),
      (${elapsed})::DOUBLE FROM ${source.from}`;
  });
  if (selects.length === 0) return {};
  return db.row(`SELECT min(began) AS start, max(coalesce(ended, began + 1000 * elapsed, began)) AS "end"
    FROM (${selects.join(' UNION ALL ')}) runs(began, ended, elapsed) WHERE began IS NOT NULL`);
}
