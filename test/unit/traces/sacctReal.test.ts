import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { realDataTest, shared } from '../../support/files';
import { loaded } from '../../support/sacct';

const open = (path, options) => loaded({}, { paths: shared(path), ...options });
const read = (path) => readFileSync(shared(path), 'utf8');

const XDMOD =
  'JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,Eligible,Start,End,Elapsed,ExitCode,State,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Timelimit,NodeList,JobName';
const FOX =
  'JobID,JobIDRaw,User,Account,State,Start,End,AveCPU,AveDiskRead,AveDiskWrite,AveRSS,AveVMSize,ElapsedRaw,ExitCode,Layout,MaxRSS,MaxVMSize,MinCPU,ReqCPUS,ReqMem,ReqNodes,Reservation,Submit,Suspended,SystemCPU,TimelimitRaw,UserCPU,NodeList,Partition,AllocTRES,Priority,JobName';

realDataTest.each([
  ['slurm/xdmod/pozidriv.log', XDMOD, [11704, 11298, 105]],
  ['slurm/sonar-fox/sacct_output.txt', FOX, [122, 88, 19]],
  ['slurm/meta-gcm/invalid-utf8.txt', undefined, [2, 2, 2]],
  ['slurm/meta-gcm/midnight.txt', undefined, [306, 0, 0]],
  ['slurm/meta-gcm/running-steps-only.txt', undefined, [0, 0, 0]],
  ['slurm/sacct-json-sarc', undefined, [1, 1, 1]],
  ['ttu-nocona-2023-05-01', undefined, [4630, 6586, 701]],
])('%s has the jobs, allocations and nodes that were counted for it', async (path, columns, counts) => {
  const { shown } = await open(path, { columns });
  expect(await shown('SELECT (SELECT count(*) FROM jobs), count(*), count(DISTINCT node) FROM allocations')).toEqual([
    counts.map(String),
  ]);
});

realDataTest('memory and limits agree with what Sonar read from the same rows', async () => {
  const { rows } = await open('slurm/sonar-fox/sacct_output.txt', { columns: FOX });
  const theirs = JSON.parse(read('slurm/sonar-fox/sonar_sacct_output.json')).data.attributes.slurm_jobs;
  const ours = await rows('SELECT job_id, max_rss_bytes, requested_memory_bytes FROM jobs WHERE max_rss_bytes > 0');
  expect(ours.length).toBeGreaterThan(40);
  for (const job of ours) {
    const records = theirs.filter(({ job_id }) => String(job_id) === job.job_id);
    const most = (value) => 1024 * Math.max(...records.map((record) => value(record) ?? 0));
    expect(job.max_rss_bytes / most(({ sacct }) => sacct?.MaxRSS)).toBeCloseTo(1, 3);
    expect(job.requested_memory_bytes).toBe(most((record) => record.requested_memory_per_node));
  }
});

realDataTest("arrays have as many tasks as XDMoD's own test expects", async () => {
  const { rows } = await open('slurm/xdmod/job-arrays.log', { columns: XDMOD });
  const ids = read('slurm/xdmod/job-arrays.log').match(/^[^|]+/gm);
  const tasks = JSON.parse(read('slurm/xdmod/job-arrays.expected.json'));
  expect(new Set(await rows('SELECT job_id, array_tasks FROM jobs'))).toEqual(
    new Set(ids.map((job_id, index) => ({ job_id, array_tasks: tasks[index].length }))),
  );
});

realDataTest("records on several lines equal their publisher's repaired ones", async () => {
  const query = `SELECT * EXCLUDE (SubmitLine), replace(SubmitLine, chr(10), '\\n') FROM sacct`;
  const [broken, repaired] = await Promise.all(
    ['multiline.txt', 'multiline.expected.txt'].map((name) => open(`slurm/meta-gcm/${name}`)),
  );
  expect(await broken.rows(query)).toHaveLength(6);
  expect(await broken.rows(query)).toEqual(await repaired.rows(query));
});

realDataTest("slurmrestd's answers load together", async () => {
  const { shown } = await open('slurm/slurm-web', {
    paths: ['24.05-timeout', '25.11-pending', '25.11-running'].map((name) =>
      shared(`slurm/slurm-web/slurm-${name}.json`),
    ),
  });
  expect(
    await shown('SELECT job_id, state, epoch(start_time)::BIGINT, host_list, cpu_seconds FROM jobs ORDER BY 1'),
  ).toEqual([
    ['5748', 'RUNNING', '1762942475', 'cn1', null],
    ['5750', 'PENDING', null, '', null],
    ['649717', 'TIMEOUT', '1747754466', 'cn001', null],
  ]);
});

realDataTest('each whole Nocona folder loads, with the power that was counted for it', async () => {
  const first = await open('ttu-nocona-2021-08-11', { timezone: 'America/Chicago' });
  expect(await first.shown('SELECT (SELECT count(*) FROM jobs), count(power_consumption) FROM samples')).toEqual([
    ['964', '41040'],
  ]);
  const second = await open('ttu-nocona-2023-05-01');
  expect(await second.shown('SELECT count(DISTINCT node), count(power_w) FROM samples')).toEqual([['240', '127638']]);
  expect(second.notes).toContainEqual(expect.stringContaining('node-jobs.csv.gz has no metric'));
});
