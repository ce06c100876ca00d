import { needingTable } from '../../engine/deferred';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { eachBatch } from '../../engine/stored';
import { HOUR } from '../join/match';
import { batchesOf, type JoinOptions, type TraceFacts } from '../join/options';
import { segments, sumByJob, weighed, WEIGHT_PER_CORE } from '../join/sharing';
import { onNodes, stays } from '../join/spans';
import { holdSamples, inSlots, overlaps, releaseSamples } from './held';
import { holdObserved } from './observed';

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
  private readonly batches: string[];
  private readonly spans: string;

  constructor(
    private readonly options: JoinOptions,
    private readonly facts: TraceFacts,
    bucket: number,
  ) {
    this.slot = HOUR / 2 ** Math.max(0, Math.round(Math.log2(HOUR)) - bucket);
    this.batches = batchesOf(facts);
    this.spans = weighed('hpcnb.held_spans', !!facts.stacking);
  }

  async fillEnergy(db: Runner): Promise<void> {
    const { watts, jobEnergy } = this.facts;
    await db.run('DELETE FROM hpcnb.job_energy; DELETE FROM hpcnb.node_energy');
    if (watts) await this.integratePower(db, watts);
    if (jobEnergy)
      await db.run(`INSERT INTO hpcnb.job_energy FROM (${jobEnergy}) ANTI JOIN hpcnb.job_energy USING (run_id)`);
  }

  private async integratePower(db: Runner, watts: string): Promise<void> {
    const message = 'Adding up energy';
    const last = await holdSamples(db, message, watts, this.facts.sampleBatches ?? this.batches);
    await eachBatch(db, message, this.batches, async (nodes) => {
      await this.observe(db, nodes, last);
      await this.addEnergy(db);
    });
    await releaseSamples(db);
    const { complete } = await db.row<{ complete: boolean }>(
      `SELECT count(*) = count(*) FILTER (isfinite(${watts})) AS complete FROM hpcnb.samples`,
    );
    this.sawEverySample = complete && this.facts.ownTimes.length < 2;
  }

  async fillCoverage(db: Runner): Promise<void> {
    const message = 'Measuring coverage';
    if (this.facts.stacking) return this.coverStays(db, message);
    db.announce(message);
    if (!(this.sawEverySample && db.connection.deferred.isFilled(ENERGY))) {
      await this.observe(db, 'true', await holdObserved(db, message, this.facts));
      await releaseSamples(db);
    }
    const seen =
      '(SELECT segments.*, micros::BIGINT AS amount FROM hpcnb.observed JOIN hpcnb.segments USING (node, segment))';
    await db.run(`CREATE OR REPLACE TABLE hpcnb.job_coverage AS
      SELECT run_id, coalesce(amount, 0) / nullif(allocated, 0) AS coverage
      FROM (SELECT run_id, sum(greatest(0, epoch_us(until_time) - epoch_us(from_time))) AS allocated FROM hpcnb.held_spans GROUP BY run_id)
      LEFT JOIN (${sumByJob(this.spans, seen)}) USING (run_id)`);
  }

  /** Stacked allocations cut each other into too many segments, so each job's own time is laid over the samples. */
  private async coverStays(db: Runner, message: string): Promise<void> {
    const last = await holdObserved(db, message, this.facts);
    await db.run('CREATE OR REPLACE TABLE hpcnb.covered (run_id INTEGER, allocated HUGEINT, seen HUGEINT)');
    await eachBatch(db, message, this.batches, (nodes) =>
      db.run(`CREATE OR REPLACE TABLE hpcnb.covered AS
        WITH stay AS MATERIALIZED (${stays(`(${heldSpans(nodes, last)})`)})
        SELECT run_id, sum(allocated) AS allocated, sum(seen) AS seen FROM (
          FROM hpcnb.covered
          UNION ALL SELECT run_id, epoch_us(until_time) - epoch_us(from_time), 0 FROM stay
          UNION ALL SELECT run_id, 0, overlap FROM (${overlaps('stay', 'run_id', nodes, this.slot)}))
        GROUP BY run_id`),
    );
    await releaseSamples(db);
    await db.run(`CREATE OR REPLACE TABLE hpcnb.job_coverage AS SELECT run_id, seen / allocated AS coverage FROM hpcnb.covered;
      DROP TABLE hpcnb.covered`);
  }

  /**
   * Makes `hpcnb.observed`: by node and hour, how long the held value was observed and its integral, within each
   * segment that has jobs and (where `segment` is NULL) in all.
   */
  private async observe(db: Runner, nodes: string, last: string): Promise<void> {
    this.sawEverySample = false;
    await db.run(`CREATE OR REPLACE TABLE hpcnb.held_spans AS ${heldSpans(nodes, last)};
      CREATE OR REPLACE TABLE hpcnb.segments AS ${segments(this.spans)}`);
    await db.run(`CREATE OR REPLACE TABLE hpcnb.observed AS
      SELECT node, segment, hour, sum(overlap) AS micros, sum(overlap * value::DOUBLE) AS amount
      FROM (${overlaps('(FROM hpcnb.segments WHERE jobs > 0)', 'segment', nodes, this.slot)})
      GROUP BY ALL
      UNION ALL
      SELECT node, NULL, hour, sum(until - since), sum((until - since) * value::DOUBLE)
      FROM (${inSlots(onNodes('hpcnb.held', nodes), this.slot)}) GROUP BY node, hour`);
  }

  /** Adds what has been observed to the jobs' and the nodes' energy. */
  private async addEnergy(db: Runner): Promise<void> {
    const kwh = `/ ${WATT_MICROSECONDS_PER_KWH}`;
    await db.run(`CREATE OR REPLACE TABLE hpcnb.segment_energy AS
      SELECT segments.*, hour, amount * ${this.allocatedPart()} ${kwh} AS amount
      FROM hpcnb.observed JOIN hpcnb.segments USING (node, segment) LEFT JOIN (SELECT node, cores FROM hpcnb.hardware) USING (node)`);
    await db.run(`CREATE OR REPLACE TABLE hpcnb.job_energy AS
      SELECT run_id, sum(kwh) AS kwh FROM (
        FROM hpcnb.job_energy UNION ALL FROM (${sumByJob(this.spans, 'hpcnb.segment_energy', this.options.split)}))
      GROUP BY run_id`);
    // Rounding takes out what the order of additions leaves on a node that is never idle.
    await db.run(`INSERT INTO hpcnb.node_energy
      SELECT node, make_timestamp(hour * ${HOUR}) AS hour, amount ${kwh} AS meter_kwh, coalesce(kwh, 0) AS jobs_kwh,
        round(meter_kwh - jobs_kwh, 12) + 0 AS unallocated_kwh, micros / 1e6 AS observed_seconds
      FROM (FROM hpcnb.observed WHERE segment IS NULL)
      LEFT JOIN (SELECT node, hour, sum(amount) AS kwh FROM hpcnb.segment_energy GROUP BY ALL) USING (node, hour)
      ORDER BY 1, 2;
      DROP TABLE hpcnb.segment_energy`);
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

/** A query for the spans in their allocations' own times. A running one lasts as long as the telemetry does. */
function heldSpans(nodes: string, last: string): string {
  return `SELECT allocation, run_id, node, cores, gpus, start_time AS from_time, coalesce(end_time, ${last}) AS until_time
    FROM hpcnb.spans WHERE ${nodes}`;
}
