import type { Runner } from '../../engine/runner';
import { identifier, textList } from '../../engine/sql';
import type { TimeRange } from '../../protocol/chart';
import { FILTERS, SHORTEST, type Choices, type Filters, type Metric } from '../../protocol/explorer';

/** What is found out about a trace once. */
export interface Survey extends Choices {
  /** SQL for a sample's node power in watts. */
  watts: string | undefined;
  /** The period of the samples, or without any, of the jobs. */
  home: TimeRange;
  /** Those of jobs that held a node. */
  states: string[];
  /** Whether every allocation has a core count. */
  knowsCores: boolean;
  /** Whether the allocations are so many that the model keeps them on disk. */
  isCrowded: boolean;
}

/** What loading has already found out. */
export type Known = Pick<Survey, 'watts' | 'elapsed' | 'isCrowded'>;

export const NO_STATE = 'no state';
export const STATE = `coalesce(state, '${NO_STATE}')`;

/** Metrics with these roles are listed first, and details show the first few. */
const LEADING_ROLES = ['power', 'cpu', 'memory', 'gpu'];

type Period = { first: number | null; last: number | null };

/** Also gives the connection the model under its usual names, whatever the notebook has since done with those. */
export async function surveyTrace(db: Runner, known: Known): Promise<Survey> {
  db.announce('Listing the nodes');
  for (const name of ['jobs', 'allocations', 'samples']) await db.run(`CREATE TEMP VIEW ${name} AS FROM hpcnb.${name}`);
  // The model's own `nodes` reads every sample each time.
  await db.run(`
    CREATE TEMP TABLE sampled AS SELECT node, min(timestamp) AS first, max(timestamp) AS last, count(timestamp) AS samples FROM samples GROUP BY node;
    CREATE TEMP TABLE nodes AS
      FROM (SELECT node FROM hpcnb.hardware UNION SELECT node FROM allocations UNION SELECT node FROM sampled)
      LEFT JOIN hpcnb.hardware USING (node) WHERE node IS NOT NULL`);

  // The last sample gets about as much room as the others.
  const sampled = await db.row<Period>(`
    SELECT epoch_ms(min(first)) AS first,
      epoch_ms(max(last)) + 1000 * greatest(1, round(median(epoch(last - first) / nullif(samples - 1, 0)))) AS last
    FROM sampled WHERE node IS NOT NULL`);
  const held = await db.row<Period & { knowsCores: boolean }>(`
    SELECT epoch_ms(min(start_time)) AS first, epoch_ms(greatest(max(start_time), max(end_time))) AS last,
      count(*) = count(cores) AS knowsCores
    FROM allocations`);
  const [home, ...others] = [sampled, held].flatMap(({ first, last }): TimeRange[] =>
    first === null || last === null ? [] : [[first, Math.max(last, first + SHORTEST)]],
  );
  if (!home) throw new Error('There is nothing to explore: the trace has no samples, and no job that held a node.');
  const edges = [home, ...others].flat();

  const distinct = (value: string): string =>
    `coalesce(list_sort(list(DISTINCT ${value}) FILTER (${value} IS NOT NULL)), [])`;
  const { states, ...filters } = await db.row<Filters & { states: string[] }>(`
    SELECT ${FILTERS.map((name) => `${distinct(identifier(name))} AS ${identifier(name)}`).join(', ')},
      ${distinct(STATE)} AS states
    FROM jobs SEMI JOIN allocations USING (run_id)`);
  const metrics = await db.rows<Metric>(`
    SELECT name, any_value(unit) AS unit FROM metrics WHERE name <> 'id' GROUP BY name
    ORDER BY min(list_position(${textList(LEADING_ROLES)}, role)), name`);
  return {
    metrics,
    filters,
    states,
    home,
    period: [Math.min(...edges), Math.max(...edges)],
    knowsCores: held.knowsCores,
    ...known,
  };
}
