import { needingTable } from '../../engine/deferred';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { findClockOffset } from '../checks/clockOffset';
import { impossibleReadings } from '../checks/impossible';
import { NEAR_MISSES } from '../checks/nearMisses';
import { countMatches } from './counts';
import type { JoinOptions, TraceFacts } from './options';
import { telemetryWindow } from './spans';

export const REPORT = 'report';

/** Findings by subject. Within a subject they exclude each other; those marked rare are listed only when found. */
const FINDINGS: [subject: string, finding: string, detail: string, rare?: true][] = [
  ['jobs', 'matched', 'Has at least one sample.'],
  [
    'jobs',
    'outside the window',
    'Ran before or after the telemetry, or not wholly inside it where the rule asks for that.',
  ],
  ['jobs', 'between two samples', 'Ran between two samples of its nodes: a short job, or a gap.'],
  ['jobs', 'node without telemetry', 'Its nodes have no samples, or none until later or since earlier.'],
  ['jobs', 'never ran', 'Did not start, or was given no nodes.'],
  ['jobs', 'no nodes listed', 'The record does not say where it ran.', true],
  ['jobs', 'no end time', 'Has no end, yet is not known to be running.', true],
  ['jobs', 'ends before it starts', 'Its end is earlier than its start.', true],
  ['allocations', 'matched', 'Has at least one sample within it.', true],
  ['allocations', 'earlier sample', 'Has none within it, and takes the latest before it.', true],
  [
    'allocations',
    'no sample',
    'Has no sample. With the option tolerance, a short one takes the latest before it.',
    true,
  ],
  ['allocations', 'no job', 'Its job is unknown, so it is not in the model.', true],
  ['allocations', 'no node', 'Names no node, so it is not in the model.', true],
  ['allocations', 'no start time', 'Has no start, so it is not in the model.', true],
  ['allocations', 'no end time', 'Has no end, yet is not known to be running, so it is not in the model.', true],
  ['allocations', 'ends before it starts', 'Its end is earlier than its start, so it is not in the model.', true],
  ['nodes', 'on both sides', 'Has jobs and samples.'],
  ['nodes', 'jobs only', 'Has jobs but no samples.'],
  ['nodes', 'samples only', 'Has samples but no jobs.'],
  ['samples', 'matched', 'Belongs to at least one job.'],
  ['samples', 'idle', 'No joined job was on its node.'],
  ['samples', 'no node or time', 'Lacks a node or a time.', true],
];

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

  const known = FINDINGS.map(
    ([subject, finding, detail, rare], position) =>
      `(${position}, ${[subject, finding, detail].map(literal).join(', ')}, ${!!rare})`,
  );
  const earlier =
    options.tolerance === undefined
      ? ''
      : ` An allocation with none takes the latest up to ${options.tolerance} s before it.`;
  const allocations = Object.entries(matched.allocations).map(
    ([finding, count]) => `\n  UNION ALL SELECT 'allocations', ${literal(finding)}, ${count}, NULL`,
  );
  const rule = `A sample is a job's when start <= time ${options.end === 'included' ? '<=' : '<'} end${options.jobs === 'inside' ? ', for jobs wholly inside the telemetry' : ''}.${earlier}`;
  const { seconds, sentence } = await findClockOffset(db, facts.watts);
  const remarks: Remark[] = [
    seconds ? [-2, 'check', 'clock offset', seconds, sentence] : [105, 'method', 'alignment', null, sentence],
    ...(await impossibleReadings(db, facts.roleColumns)).map(([count, detail]): Remark => [
      102,
      'check',
      'impossible readings',
      count,
      detail,
    ]),
    [103, 'method', 'rule', null, rule],
    [104, 'method', 'clock', null, facts.clock],
  ];
  if (matched.repeats > 0) {
    const detail = 'Have the node and time of another sample. Each is joined, and energy takes the highest power.';
    remarks.push([101, 'check', 'repeated samples', matched.repeats, detail]);
  }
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
