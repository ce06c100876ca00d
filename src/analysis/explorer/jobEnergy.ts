import { randomUUID } from 'node:crypto';
import type { Connection } from '../../engine/connection';
import type { Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import type { JobEnergy } from '../../protocol/explorer';
import { COVERAGE, ENERGY } from '../energy/energy';
import { createJoin } from '../join/join';
import type { JoinOptions, TraceFacts } from '../join/options';
import { isAmong } from './rollup';
import { checkedRun } from './view';

const LATEST = 'SELECT node FROM hpcnb.samples WHERE node IS NOT NULL ORDER BY timestamp DESC, node LIMIT 1';

const summaryOf = (run: number): string =>
  `SELECT energy_kwh, coverage, cost, co2_kg, energy_split FROM job_summary WHERE run_id = ${run}`;

/**
 * A job's energy and coverage. The session's `job_summary` takes a sort of every sample, so until that has been
 * done, the same view is made over a trace of only the job's nodes.
 */
export async function jobEnergy(
  session: Connection,
  signal: AbortSignal,
  run: number,
  options: JoinOptions,
  facts: TraceFacts,
): Promise<JobEnergy> {
  checkedRun(run);
  if (!facts.jobEnergy && ![ENERGY, COVERAGE].every((part) => session.deferred.isFilled(part))) {
    const connection = await session.database.connect();
    const catalog = identifier(`hpcnb_${randomUUID()}`);
    try {
      const energy = await connection.use({ signal }, (db) => onOwnNodes(db, catalog, run, options, facts));
      if (energy) return energy;
    } finally {
      await connection.use({}, (db) => db.run(`USE memory; DETACH DATABASE IF EXISTS ${catalog}`));
      await connection.close();
    }
  }
  return session.use({ signal }, (db) => db.row<JobEnergy>(summaryOf(run)));
}

/** Undefined where a node has only one reading, since all the other nodes decide how long that holds. */
async function onOwnNodes(
  db: Runner,
  catalog: string,
  run: number,
  options: JoinOptions,
  facts: TraceFacts,
): Promise<JobEnergy | undefined> {
  const { nodes, isOpen } = await db.row<{ nodes: string[] | null; isOpen: boolean | null }>(
    `SELECT list(DISTINCT node) AS nodes, bool_or(end_time IS NULL) AS isOpen FROM hpcnb.spans WHERE run_id = ${run}`,
  );
  // A running job lasts as long as the telemetry, which the node that reported last stands for.
  const latest = isOpen ? await db.rows<{ node: string }>(LATEST) : [];
  const held = nodes ? isAmong(nodes) : 'false';
  const read = nodes ? isAmong([...nodes, ...latest.map(({ node }) => node)]) : 'false';
  const ownTimes = facts.ownTimes.map((_, index) => `has_${index}`);
  const values = [
    `${facts.watts ?? 'NULL::DOUBLE'} AS watts`,
    ...facts.ownTimes.map((name, index) => `if(${identifier(name)} IS NULL, NULL, true) AS ${ownTimes[index]}`),
  ];
  await db.run(`ATTACH ':memory:' AS ${catalog}; USE ${catalog}; CREATE SCHEMA hpcnb;
    CREATE TABLE hpcnb.samples AS SELECT node, timestamp, ${values.join(', ')} FROM memory.hpcnb.samples WHERE ${read};
    CREATE TABLE hpcnb.allocations AS SELECT run_id, job_id, node, start_time, end_time, cores, gpus FROM memory.hpcnb.spans WHERE ${held};
    CREATE TABLE hpcnb.jobs AS SELECT run_id, job_id FROM memory.hpcnb.jobs WHERE run_id = ${run};
    CREATE TABLE hpcnb.hardware AS FROM memory.hpcnb.hardware`);
  const isLone = ['true', 'isfinite(watts)', ...ownTimes].map(
    (has) => `min(timestamp) FILTER (${has}) = max(timestamp) FILTER (${has})`,
  );
  const lone = await db.rows(`SELECT node FROM hpcnb.samples GROUP BY node HAVING ${isLone.join(' OR ')}`);
  if (lone.length > 0) return undefined;

  const own: TraceFacts = {
    ...facts,
    watts: facts.watts && 'watts',
    roleColumns: ['watts'],
    ownTimes,
    sampleBatches: undefined,
    stacking: facts.stacking && { batches: ['true'], leftOut: {} },
  };
  // The session's spans have already left out the jobs that its rule does.
  const join = await createJoin(db, { ...options, jobs: 'overlapping', tolerance: undefined }, own);
  db.connection.deferred.replace(join.deferred);
  return db.row<JobEnergy>(summaryOf(run));
}
