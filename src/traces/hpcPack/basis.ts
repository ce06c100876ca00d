import type { Runner } from '../../engine/runner';
import { coreIds } from './cores';

/** What the five tables are computed from. The scheduler's own tables know more than the common model. */
interface Basis {
  /** SQL for the `JobId` of a row of `jobs` or `allocations`. */
  jobId: string;
  /** A query for the rows of `jobs` that JobInfo lists, with `requeues`. */
  jobs: string;
  /** A query for `hpcnb.pack_holdings` with the `core_ids` of each row. */
  numbered(db: Runner): Promise<string> | string;
  /** A query for when nodes went on or off line: `NodeId`, `moment`, `online`. */
  nodeEvents: string;
  taskBill: string;
}

/** In a trace that names no nodes, the one on which jobs hold their cores. */
export const NOWHERE = "''";

/** A run that was put back in the queue. Other states say so only if the job ran again. */
const REQUEUED = `coalesce(state = 'REQUEUED' OR (state IN ('PREEMPTED', 'NODE_FAIL') AND lead(run_id) OVER attempts IS NOT NULL), false)`;
/** A start may also be missing because it is unknown. */
const NEVER_RAN = `start_time IS NULL AND (state IN ('PENDING', 'CANCELLED', 'DEADLINE') OR host_list = '')`;
const RUNS = `SELECT *, count(*) FILTER (requeued) OVER (PARTITION BY job_id ORDER BY start_time, run_id) - requeued::INTEGER AS requeues
FROM (
  SELECT run_id, job_id, "user", submit_time, start_time, end_time, ${NEVER_RAN} AS never_ran, ${REQUEUED} AS requeued FROM hpcnb.jobs
  WINDOW attempts AS (PARTITION BY job_id ORDER BY start_time, run_id))`;

/** Any trace: each run is a job with one task. */
export const modelBasis: Basis = {
  jobId: 'run_id::BIGINT',
  jobs: RUNS,
  numbered: async (db) => `SELECT node, unnest(held, recursive := true), unnest(ids) AS core_ids FROM (
  SELECT *, ${await coreIds(db, '[[item.since, item.until, item.cores] FOR item IN held]')} AS ids
  FROM (SELECT node, list({JobId: JobId, since: since, until: until, cores: cores} ORDER BY since, until, JobId) AS held FROM hpcnb.pack_holdings
    WHERE node <> ${NOWHERE} GROUP BY node))`,
  nodeEvents: 'SELECT 0 AS NodeId, 0 AS moment, true AS online LIMIT 0',
  taskBill: `SELECT run_id::BIGINT AS JobId, run_id::BIGINT AS TaskId, (requeues + coalesce(retries, 0))::BIGINT AS RequeueCount,
  if(requeued, 0, coalesce(kept, unbilled)) AS Effected, if(requeued, coalesce(kept + lost, unbilled), coalesce(lost, 0)) AS Wasted
FROM (SELECT *, if(never_ran, 0, NULL)::DOUBLE AS unbilled FROM (${RUNS})) LEFT JOIN (
  SELECT JobId AS run_id, count_if(retried) AS retries, sum(if(retried, 0, cost)) / 1000 AS kept, sum(if(retried, cost, 0)) / 1000 AS lost
  FROM (SELECT *, cores * price::DOUBLE * (until - since) AS cost FROM hpcnb.pack_holdings JOIN hpcnb.pack_nodes USING (node))
  GROUP BY JobId) USING (run_id)`,
};

/** `has` says which of the scheduler's tables are loaded. */
export function schedulerBasis(has: (table: string) => boolean): Basis {
  const isUseKnown = has('AllocationHistory');
  const used = isUseKnown
    ? 'FROM hpcnb.pack_AllocationHistory WHERE TaskId <> 0'
    : 'SELECT 0 AS JobId, 0 AS TaskId, 0 AS TaskRequeueCount, 0 AS NodeId, 0 AS StartTime, 0 AS EndTime LIMIT 0';
  const tasks = has('Task')
    ? 'SELECT ParentJobId AS JobId, Id AS TaskId, RequeueCount FROM Task'
    : `SELECT JobId, TaskId, max(TaskRequeueCount) AS RequeueCount FROM (${used}) GROUP BY ALL`;
  const bill = (test: string): string =>
    `coalesce(sum(cost) FILTER (TaskRequeueCount ${test} RequeueCount), ${isUseKnown ? 0 : 'NULL'})::DOUBLE`;
  return {
    jobId: 'job_id::BIGINT',
    jobs: `SELECT *, coalesce(RequeueId, count(*) OVER (PARTITION BY job_id) - 1) AS requeues FROM hpcnb.jobs
QUALIFY row_number() OVER (PARTITION BY job_id ORDER BY start_time DESC, run_id DESC) = 1`,
    numbered: () => 'FROM hpcnb.pack_holdings',
    nodeEvents: has('NodeHistory')
      ? 'SELECT NodeId, EventTime AS moment, Event = 3 AS online FROM hpcnb.pack_NodeHistory WHERE Event IN (3, 4)'
      : modelBasis.nodeEvents,
    taskBill: `SELECT JobId, TaskId, RequeueCount, ${bill('=')} AS Effected, ${bill('<>')} AS Wasted
FROM (
  SELECT JobId, TaskId, coalesce(RequeueCount, max(TaskRequeueCount) OVER (PARTITION BY TaskId)) AS RequeueCount, TaskRequeueCount, cost
  FROM (${tasks}) FULL JOIN (
    SELECT JobId, TaskId, TaskRequeueCount,
      price::DOUBLE * (coalesce(EndTime, greatest(StartTime, (SELECT max(until) FROM hpcnb.pack_holdings))) - StartTime) / 1000 AS cost
    FROM (${used}) LEFT JOIN hpcnb.pack_nodes USING (NodeId)) USING (JobId, TaskId))
GROUP BY ALL`,
  };
}
