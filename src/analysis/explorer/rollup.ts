import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import { coveredBy, HOUR, interval, MINUTE, SECOND, within, type Columns } from './grid';

/** The steps that are summed in advance, each from the one before. */
const LEVELS = [10 * MINUTE, HOUR];
/** How many metrics keep their sums. */
const KEPT = 3;
/** How many nodes are looked at to find the sampling interval. */
const PROBES = 6;

/** SQL for what is read of a sample: the metric as `value`, and the node's power as `watts`. */
export type Readings = { value?: string; watts?: string };

export interface Rollup {
  readings: Readings;
  /** By step, the coarsest first. */
  tables: { step: number; name: string }[];
  /** Milliseconds within which a node that is reporting has a sample. */
  interval: number;
  /** By node, the range of the metric's finest means, less the outer percent at each end. */
  ranges: Map<string, [number, number]>;
}

export function finiteMean(value: string): string {
  return `avg(${finite(value)})`;
}

export function finite(value: string): string {
  return `if(isfinite(${value}), ${value}, NULL)`;
}

/** A query for each node's means in each column, from the samples themselves. */
export function meansOfSamples(readings: Readings, columns: Columns): string {
  const means = Object.entries(readings).map(([name, value]) => `${finiteMean(value)} AS ${name}`);
  return `SELECT node, time_bucket(${interval(columns.step)}, timestamp) AS time,
  ${means.join(',\n  ')}
FROM samples
WHERE ${within('timestamp', coveredBy(columns))}
GROUP BY ALL`;
}

/** The rows of `meansOfSamples`, from the coarsest sums that add up to the columns. */
export function meansOf({ readings, tables }: Rollup, columns: Columns): string {
  const table = tables.find(({ step }) => columns.step % step === 0);
  if (!table) return meansOfSamples(readings, columns);
  const means = Object.keys(readings).map((name) => `sum(${name}_sum) / nullif(sum(${name}_count), 0) AS ${name}`);
  return `SELECT node, time_bucket(${interval(columns.step)}, since) AS time, ${means.join(', ')}
    FROM ${table.name} WHERE ${within('since', coveredBy(columns))} GROUP BY ALL`;
}

/** Sums and counts by node and period, made when a metric is first shown. */
export class Rollups {
  /** The least recently used comes first. */
  private readonly made = new Map<string | null, Rollup>();
  private count = 0;

  constructor(private readonly watts: string | undefined) {}

  /** Undefined when there is neither a metric nor power to read. */
  async of(db: Runner, metric: string | null): Promise<Rollup | undefined> {
    const readings = {
      ...(metric !== null && { value: identifier(metric) }),
      ...(this.watts && { watts: this.watts }),
    };
    if (Object.keys(readings).length === 0) return undefined;
    const rollup = this.made.get(metric) ?? (await db.transaction(() => this.make(db, metric, readings)));
    this.made.delete(metric);
    this.made.set(metric, rollup);
    for (const [old, { tables }] of [...this.made].slice(0, -KEPT)) {
      this.made.delete(old);
      await db.run(tables.map(({ name }) => `DROP TABLE ${name}`).join('; '));
    }
    return rollup;
  }

  private async make(db: Runner, metric: string | null, readings: Readings): Promise<Rollup> {
    db.announce(`Summing up ${metric ?? 'power'}`);
    const tables: Rollup['tables'] = [];
    for (const step of LEVELS) {
      const finer = tables[0]?.name;
      const sums = Object.entries(readings).map(([name, value]) =>
        finer
          ? `sum(${name}_sum) AS ${name}_sum, sum(${name}_count)::INTEGER AS ${name}_count`
          : `sum(${finite(value)}::DOUBLE) AS ${name}_sum, count(${finite(value)})::INTEGER AS ${name}_count`,
      );
      const name = `rollup_${this.count++}`;
      await db.run(`CREATE TEMP TABLE ${name} AS
        SELECT node, time_bucket(${interval(step)}, ${finer ? 'since' : 'timestamp'}) AS since, ${sums.join(', ')}
        FROM ${finer ?? 'samples'} GROUP BY 1, 2`);
      tables.unshift({ step, name });
    }
    const [coarse = '', fine = ''] = tables.map(({ name }) => name);
    const intervals = [SECOND];
    for (const [name, value] of Object.entries(readings))
      intervals.push(await samplingInterval(db, coarse, name, value));
    return {
      readings,
      tables,
      interval: Math.max(...intervals),
      ranges: readings.value ? await rangesOf(db, fine) : new Map<string, never>(),
    };
  }
}

/** Allows for jitter, but not for gaps, which are over twice the median. */
async function samplingInterval(db: Runner, table: string, name: string, value: string): Promise<number> {
  const probes = await db.rows<{ node: string }>(
    `SELECT node FROM ${table} WHERE ${name}_count > 0 AND node IS NOT NULL GROUP BY node ORDER BY hash(node) LIMIT ${PROBES}`,
  );
  if (probes.length === 0) return 0;
  const { longest } = await db.row<{ longest: number | null }>(`
    SELECT max(usual) AS longest FROM (
      SELECT least(quantile_disc(step, 0.95), 2 * quantile_disc(step, 0.5)) AS usual FROM (
        SELECT node, epoch_ms(timestamp) - lag(epoch_ms(timestamp)) OVER (PARTITION BY node ORDER BY timestamp) AS step
        FROM samples WHERE ${isAmong(probes.map(({ node }) => node))} AND isfinite(${value}))
      WHERE step > 0 GROUP BY node)`);
  return longest ?? 0;
}

/** Names the nodes outright, which lets DuckDB skip the row groups of others. */
export function isAmong(nodes: string[]): string {
  return `node IN (${nodes.map(literal).join(', ')})`;
}

async function rangesOf(db: Runner, table: string): Promise<Rollup['ranges']> {
  const rows = await db.rows<{ node: string; ends: [number, number] }>(
    `SELECT node, quantile_disc(value_sum / value_count, [0.01, 0.99]) AS ends FROM ${table} WHERE value_count > 0 GROUP BY node`,
  );
  return new Map(rows.map(({ node, ends }) => [node, ends]));
}

/** The values that colours span for some nodes. It does not depend on the time shown, so a pan keeps the colours. */
export function domainOf({ ranges }: Rollup, nodes: string[]): [number, number] {
  const known = nodes.map((node) => ranges.get(node)).filter((range) => range !== undefined);
  // One broken sensor should not flatten the rest.
  const outliers = Math.floor(known.length / 100);
  const low = known.map(([low]) => low).sort((a, b) => a - b)[outliers] ?? 0;
  const high = known.map(([, high]) => high).sort((a, b) => b - a)[outliers] ?? 0;
  const tidy = (value: number): number => Number(value.toPrecision(12));
  return [tidy(low), tidy(low) < tidy(high) ? tidy(high) : low + (Math.abs(low) || 1)];
}
