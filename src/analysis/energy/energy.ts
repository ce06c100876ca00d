import { needingTable } from '../../engine/deferred';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { HOUR } from '../join/match';
import type { JoinOptions } from '../join/options';
import { pieces, segments, WEIGHT_PER_CORE } from '../join/sharing';
import { heldSamples } from './held';

export const ENERGY = 'energy';
export const COVERAGE = 'coverage';

const WATT_MICROSECONDS_PER_KWH = 1000 * HOUR;

/** The columns that go with an amount of energy: what it cost, what it emitted, and how it was split. */
export function priced(kwh: string, { price, grid_factor, split }: JoinOptions): string[] {
  const times = (factor: number | undefined): string =>
    factor === undefined ? 'NULL::DOUBLE' : `${kwh} * ${factor}::DOUBLE`;
  return [`${times(price)} AS cost`, `${times(grid_factor)} AS co2_kg`, `${literal(split)} AS energy_split`];
}

export async function createEnergy(db: Runner, options: JoinOptions): Promise<void> {
  const hours = await needingTable(db, ENERGY, 'hpcnb.node_energy', {
    node: 'VARCHAR',
    hour: 'TIMESTAMP',
    meter_kwh: 'DOUBLE',
    jobs_kwh: 'DOUBLE',
    unallocated_kwh: 'DOUBLE',
    observed_seconds: 'DOUBLE',
  });
  await db.run(`
    CREATE OR REPLACE TABLE hpcnb.job_coverage (run_id INTEGER, coverage DOUBLE);
    CREATE OR REPLACE TABLE hpcnb.job_energy (run_id INTEGER, kwh DOUBLE);
    CREATE OR REPLACE VIEW node_energy AS SELECT *, ${priced('meter_kwh', options).join(', ')} FROM (${hours})`);
}

/** Integrates samples over the time that jobs held their nodes. */
export class Meter {
  /** Whether the last energy pass saw every sample, so that it also gives coverage. */
  private sawEverySample = false;
  /** Divides an hour, so that no slot lies in two. */
  private readonly slot: number;

  constructor(
    private readonly options: JoinOptions,
    private readonly watts: string | undefined,
    bucket: number,
  ) {
    this.slot = Math.min(bucket, HOUR);
  }

  async fillEnergy(db: Runner): Promise<void> {
    if (!this.watts) return;
    db.announce('Adding up energy');
    await this.observe(db, this.watts);
    const kwh = `/ ${WATT_MICROSECONDS_PER_KWH}`;
    await db.run(`CREATE OR REPLACE TABLE hpcnb.segment_energy AS
      SELECT node, segment, hour, amount * ${this.allocatedPart()} ${kwh} AS kwh
      FROM hpcnb.observed JOIN hpcnb.segments USING (node, segment) LEFT JOIN (SELECT node, cores FROM hpcnb.hardware) USING (node)`);
    await db.run(`CREATE OR REPLACE TABLE hpcnb.job_energy AS
      SELECT run_id, sum(share * kwh) AS kwh
      FROM (${pieces('hpcnb.held_spans', 'hpcnb.segments', this.options.split)})
      JOIN (SELECT node, segment, sum(kwh) AS kwh FROM hpcnb.segment_energy GROUP BY ALL) USING (node, segment)
      GROUP BY run_id`);
    // Rounding takes out what the order of additions leaves on a node that is never idle.
    await db.run(`CREATE OR REPLACE TABLE hpcnb.node_energy AS
      SELECT node, make_timestamp(hour * ${HOUR}) AS hour, amount ${kwh} AS meter_kwh, coalesce(kwh, 0) AS jobs_kwh,
        round(meter_kwh - jobs_kwh, 12) + 0 AS unallocated_kwh, micros / 1e6 AS observed_seconds
      FROM (FROM hpcnb.observed WHERE segment IS NULL)
      LEFT JOIN (SELECT node, hour, sum(kwh) AS kwh FROM hpcnb.segment_energy GROUP BY ALL) USING (node, hour)
      ORDER BY 1, 2;
      DROP TABLE hpcnb.segment_energy`);
    const { complete } = await db.row<{ complete: boolean }>(
      `SELECT count(*) = count(*) FILTER (isfinite(${this.watts})) AS complete FROM hpcnb.samples`,
    );
    this.sawEverySample = complete;
  }

  async fillCoverage(db: Runner): Promise<void> {
    db.announce('Measuring coverage');
    if (!(this.sawEverySample && db.connection.deferred.isFilled(ENERGY))) await this.observe(db, '1');
    await db.run(`CREATE OR REPLACE TABLE hpcnb.job_coverage AS
      SELECT run_id, coalesce(seen, 0) / nullif(allocated, 0) AS coverage
      FROM (SELECT run_id, sum(greatest(0, epoch_us(until_time) - epoch_us(from_time))) AS allocated FROM hpcnb.held_spans GROUP BY run_id)
      LEFT JOIN (
        SELECT run_id, sum(micros) AS seen FROM (${pieces('hpcnb.held_spans', 'hpcnb.segments', 'equal')})
        JOIN (SELECT node, segment, sum(micros) AS micros FROM hpcnb.observed GROUP BY ALL) USING (node, segment)
        GROUP BY run_id) USING (run_id)`);
  }

  /**
   * Makes `hpcnb.observed`: by node and hour, how long `value` was observed and its integral, within each segment
   * that has jobs and (where `segment` is NULL) in all.
   */
  private async observe(db: Runner, value: string): Promise<void> {
    this.sawEverySample = false;
    const { slot } = this;
    const slotOf = (micros: string): string => `floor((${micros}) / ${slot})::BIGINT`;
    const inSlots = (relation: string): string => `
      SELECT * REPLACE (greatest(since, slot * ${slot}) AS since, least(until, (slot + 1) * ${slot}) AS until),
        floor(slot / ${HOUR / slot})::BIGINT AS hour
      FROM (SELECT *, unnest(generate_series(${slotOf('since')}, ${slotOf('until - 1')})) AS slot FROM ${relation} WHERE since < until)`;

    await db.run(`CREATE OR REPLACE TABLE hpcnb.held AS ${heldSamples(value)}`);
    // A running job lasts as long as the telemetry does.
    await db.run(`CREATE OR REPLACE TABLE hpcnb.held_spans AS
      SELECT allocation, run_id, node, cores, gpus, start_time AS from_time,
        coalesce(end_time, (SELECT make_timestamp(max(until)) FROM hpcnb.held)) AS until_time
      FROM hpcnb.spans;
      CREATE OR REPLACE TABLE hpcnb.segments AS ${segments('hpcnb.held_spans')}`);
    await db.run(`CREATE OR REPLACE TABLE hpcnb.observed AS
      WITH reading AS NOT MATERIALIZED (${inSlots('hpcnb.held')}),
      busy AS (${inSlots(`(
        SELECT node, segment, greatest(epoch_us(from_time), first) AS since, least(epoch_us(until_time), last) AS until
        FROM hpcnb.segments JOIN (SELECT node, min(since) AS first, max(until) AS last FROM hpcnb.held GROUP BY node) USING (node)
        WHERE jobs > 0)`)})
      SELECT node, segment, hour, sum(overlap) AS micros, sum(overlap * value::DOUBLE) AS amount
      FROM (
        SELECT busy.node, segment, busy.hour, value, least(reading.until, busy.until) - greatest(reading.since, busy.since) AS overlap
        FROM reading JOIN busy ON reading.node = busy.node AND reading.slot = busy.slot
          AND reading.since < busy.until AND busy.since < reading.until)
      GROUP BY ALL
      UNION ALL
      SELECT node, NULL, hour, sum(until - since), sum((until - since) * value::DOUBLE) FROM reading GROUP BY node, hour;
      DROP TABLE hpcnb.held`);
  }

  /** The part of a segment's energy that goes to jobs at all. */
  private allocatedPart(): string {
    if (this.options.split !== 'capacity') return '1';
    const capacity = `coalesce(cores, ${this.options.node_cores ?? 'NULL'})`;
    const refuse = (text: string): string =>
      `error(replace(${literal(`Energy cannot be split by capacity: ${text}`)}, '%', node))`;
    return `CASE
      WHEN without_cores > 0 THEN ${refuse('a job on % has no core count.')}
      WHEN coalesce(${capacity}, 0) <= 0 THEN ${refuse('the cores of % are unknown. Give node_cores, or load a hardware table.')}
      ELSE least(1, core_weight / ${WEIGHT_PER_CORE} / ${capacity}) END`;
  }
}
