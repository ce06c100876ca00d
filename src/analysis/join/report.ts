import { needingTable } from '../../engine/deferred';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { clockOffset } from '../checks/clockOffset';
import { impossibleReadings } from '../checks/impossible';
import { NEAR_MISSES } from '../checks/nearMisses';
import { countMatches } from './counts';
import { FINDINGS } from './findings';
import type { JoinOptions, TraceFacts } from './options';
import { telemetryWindow } from './spans';

export const REPORT = 'report';

/** A row of the report that is no count of a subject. The lower positions come first, and findings take 0 to 99. */
type Remark = [position: number, subject: string, finding: string, count: number | null, detail: string];

export async function createReport(db: Runner): Promise<void> {
  const findings = await needingTable(db, REPORT, 'hpcnb.findings', {
    subject: 'VARCHAR',
    finding: 'VARCHAR',
    count: 'BIGINT',
    detail: 'VARCHAR',
  });
  const jobs = await needingTable(db, REPORT, 'hpcnb.job_findings', {
    run_id: 'INTEGER',
    job_id: 'VARCHAR',
    finding: 'VARCHAR',
  });
  await db.run(`CREATE OR REPLACE VIEW join_report AS ${findings}; CREATE OR REPLACE VIEW job_matches AS ${jobs}`);
}

export async function fillReport(db: Runner, options: JoinOptions, facts: TraceFacts, bucket: number): Promise<void> {
  db.announce('Checking the join');
  const matched = await countMatches(db, options, facts, bucket);
  await db.define(`CREATE OR REPLACE TABLE hpcnb.sampled_nodes AS
SELECT node, min(timestamp) AS first, max(timestamp) AS last, count(timestamp) AS timed, count(*) AS samples
FROM hpcnb.samples GROUP BY node`);
  await findJobs(db);

  const known = FINDINGS.map(
    ([subject, finding, detail, rare], position) =>
      `(${position}, ${[subject, finding, detail].map(literal).join(', ')}, ${!!rare})`,
  );
  const allocations = Object.entries(matched.allocations).map(
    ([finding, count]) => `\n  UNION ALL SELECT 'allocations', ${literal(finding)}, ${count}, NULL`,
  );
  const remarks = await remarksOn(db, options, facts, matched.repeats);
  await db.define(`CREATE OR REPLACE TABLE hpcnb.findings AS
WITH sample_counts AS (
  SELECT sum(samples) AS total, coalesce(sum(timed) FILTER (node IS NOT NULL), 0) AS usable,
    ${matched.samples} AS matched
  FROM hpcnb.sampled_nodes),
counts(subject, finding, count, examples) AS (
  SELECT 'jobs', finding, count(*), CASE WHEN finding <> 'matched' THEN min_by(job_id, run_id, 3) END FROM hpcnb.job_findings GROUP BY finding
  UNION ALL
  SELECT 'nodes', finding, count(*), CASE WHEN finding <> 'on both sides' THEN min(node, 5) END FROM (
    SELECT node, CASE WHEN samples IS NULL THEN 'jobs only' WHEN used THEN 'on both sides' ELSE 'samples only' END AS finding
    FROM (SELECT DISTINCT node, true AS used FROM hpcnb.allocations) FULL JOIN hpcnb.sampled_nodes USING (node)
    WHERE node IS NOT NULL) GROUP BY finding
  UNION ALL
  SELECT 'samples', unnest(['matched', 'idle', 'no node or time']), unnest([matched, usable - matched, total - usable]), NULL FROM sample_counts${allocations.join('')})
SELECT subject, finding, count::BIGINT AS count, detail FROM (
  SELECT position, subject, finding, coalesce(count, 0) AS count, concat(detail,
    ' ' || CASE WHEN count > len(examples) THEN 'For example: ' ELSE 'Namely: ' END || array_to_string(examples, ', ') || '.') AS detail
  FROM (VALUES ${known.join(',\n    ')}) known(position, subject, finding, detail, rare)
  LEFT JOIN counts USING (subject, finding) WHERE count > 0 OR NOT rare
  UNION ALL
  SELECT 100, 'check', 'node count differs', count(*) AS jobs, 'The host list does not have as many nodes as the record says. For example: ' || min(job_id) || '.'
  FROM (SELECT run_id, count(${facts.stacking ? 'DISTINCT node' : '*'}) AS listed FROM hpcnb.allocations
    SEMI JOIN (FROM hpcnb.jobs WHERE node_count IS NOT NULL) USING (run_id) GROUP BY run_id)
  JOIN (SELECT run_id, job_id, node_count FROM hpcnb.jobs) USING (run_id) WHERE listed <> node_count HAVING jobs > 0
  UNION ALL SELECT -1, 'check', * FROM (${NEAR_MISSES})
  UNION ALL VALUES ${remarks.map(([position, subject, finding, count, detail]) => `(${position}, '${subject}', '${finding}', ${count}, ${literal(detail)})`).join(',\n    ')})
ORDER BY position, detail`);
}

/** Gives each job its finding. */
async function findJobs(db: Runner): Promise<void> {
  const { first, last } = await telemetryWindow(
    db,
    'SELECT unnest([first, last]) AS "timestamp" FROM hpcnb.sampled_nodes',
  );
  await db.define(`CREATE OR REPLACE TABLE hpcnb.job_findings AS
SELECT run_id, job_id, CASE
  WHEN run_id IN (FROM hpcnb.matched_runs) THEN 'matched'
  WHEN start_time IS NULL OR host_list = '' THEN 'never ran'
  WHEN end_time < start_time THEN 'ends before it starts'
  WHEN end_time IS NULL AND (state IN ('RUNNING', 'SUSPENDED')) IS NOT TRUE THEN 'no end time'
  WHEN run_id NOT IN (SELECT DISTINCT run_id FROM hpcnb.allocations) THEN 'no nodes listed'
  WHEN ${first} > ${last} THEN 'node without telemetry'
  WHEN run_id NOT IN (SELECT DISTINCT run_id FROM hpcnb.spans WHERE from_time <= ${last} AND until_time > ${first}) THEN 'outside the window'
  WHEN run_id IN (SELECT DISTINCT run_id FROM hpcnb.spans JOIN hpcnb.sampled_nodes USING (node) WHERE from_time <= last AND until_time > first)
    THEN 'between two samples'
  ELSE 'node without telemetry' END AS finding
FROM (SELECT run_id, job_id, start_time, end_time, state, host_list FROM hpcnb.jobs) ORDER BY run_id`);
}

async function remarksOn(db: Runner, options: JoinOptions, facts: TraceFacts, repeats: number): Promise<Remark[]> {
  const { samples } = await db.row<{ samples: number }>(
    'SELECT coalesce(sum(samples), 0) AS samples FROM hpcnb.sampled_nodes',
  );
  const { seconds, sentence } = await clockOffset(db, facts, samples);
  const impossible = await impossibleReadings(db, facts.roleColumns);
  const repeated = 'Have the node and time of another sample. Each is joined, and energy takes the highest power.';
  return [
    seconds ? [-2, 'check', 'clock offset', seconds, sentence] : [105, 'method', 'alignment', null, sentence],
    ...(repeats > 0 ? [[101, 'check', 'repeated samples', repeats, repeated] satisfies Remark] : []),
    ...impossible.map(([count, detail]): Remark => [102, 'check', 'impossible readings', count, detail]),
    [103, 'method', 'rule', null, ruleText(options)],
    [104, 'method', 'clock', null, facts.clock],
  ];
}

function ruleText({ end, jobs, tolerance }: JoinOptions): string {
  const inside = jobs === 'inside' ? ', for jobs wholly inside the telemetry' : '';
  const earlier =
    tolerance === undefined ? '' : ` An allocation with none takes the latest up to ${tolerance} s before it.`;
  return `A sample is a job's when start <= time ${end === 'included' ? '<=' : '<'} end${inside}.${earlier}`;
}
