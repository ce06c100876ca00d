import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseNotebook } from '../../../src/notebook/file/parse';
import { cli } from '../../support/cli';
import { realDataTest, root, shared, tempFolder } from '../../support/files';
import { schedulerFiles } from '../../support/hpcPack.mjs';
import { openSession } from '../../support/session';

const TABLES = ['JobInfo', 'JobCost', 'TaskBill', 'NodeAllocation', 'ClusterUtility'];
const example = (...path) => shared('hpc-pack/worked-example', ...path);
const lines = (path) => readFileSync(path, 'utf8').trim().split(/\r?\n/);

/** Each query lists the rows that break one of the format's cross-checks. */
const CROSS_CHECKS = {
  'cost is what the cores were held for': `FROM (
      SELECT JobId, sum(PriceCurr * (next - TimeMs)) / 1000 AS cost FROM (SELECT *, lead(TimeMs) OVER (PARTITION BY JobId ORDER BY TimeMs) AS next FROM JobCost) GROUP BY JobId)
    FULL JOIN (SELECT JobId, sum(price * (EndTimeMs - StartTimeMs)) / 1000 AS held FROM NodeAllocation JOIN node_prices USING (NodeId) GROUP BY JobId) USING (JobId)
    LEFT JOIN (SELECT JobId, sum(Effected + Wasted) AS billed FROM TaskBill GROUP BY JobId) USING (JobId)
    WHERE (abs(coalesce(cost, 0) - held) < 1e-6 AND billed < held + 1e-6) IS NOT TRUE`,
  'steps join up, from 0 to 0': `FROM JobCost WINDOW job AS (PARTITION BY JobId ORDER BY TimeMs)
    QUALIFY (CoresPrev, PricePrev) <> (lag(CoresCurr, 1, 0) OVER job, lag(PriceCurr, 1, 0) OVER job) OR (lead(TimeMs) OVER job IS NULL AND PriceCurr <> 0)`,
  'usage is the allocations within the hour': `SELECT hour.Time FROM ClusterUtility hour, NodeAllocation GROUP BY hour.Time, Usage
    HAVING abs(Usage - sum(greatest(0, least(EndTimeMs, epoch_ms(hour.Time) + 3600000) - greatest(StartTimeMs, epoch_ms(hour.Time)))) / 3600000) > 1e-9`,
  'no core is booked twice': `WITH held AS MATERIALIZED (SELECT *, row_number() OVER () AS n FROM NodeAllocation)
    FROM held a JOIN held b USING (NodeId, CoreId) WHERE a.n < b.n AND a.StartTimeMs < b.EndTimeMs AND b.StartTimeMs < a.EndTimeMs`,
  'no core lies outside its node': 'FROM NodeAllocation WHERE CoreId >= NodeSize AND StartTimeMs < EndTimeMs',
  'every relationship holds': `SELECT JobId FROM (SELECT JobId FROM NodeAllocation UNION SELECT JobId FROM TaskBill UNION SELECT JobId FROM JobCost) ANTI JOIN JobInfo USING (JobId)
    UNION ALL SELECT JobId FROM NodeAllocation ANTI JOIN ClusterUtility USING ("Time") UNION ALL SELECT JobId FROM JobInfo GROUP BY JobId HAVING count(*) > 1`,
};

async function expectCrossChecks(rows) {
  for (const [name, query] of Object.entries(CROSS_CHECKS)) expect(await rows(query), name).toEqual([]);
}

describe("the scheduler's tables", () => {
  realDataTest("export as the original collector's rows, and the hour that it withholds", async () => {
    const out = join(tempFolder(), 'out');
    const { status, stderr } = await cli([
      'export',
      'hpc-pack',
      example('input'),
      '--out',
      out,
      '--set',
      'timezone=Asia/Shanghai',
    ]);
    expect(status, stderr).toBe(0);
    const withheld = { ClusterUtility: [`2018-09-01 12:00:00.0,4.0,${1 / 6},${1 / 24}`] };
    for (const name of TABLES)
      expect(lines(join(out, `${name}.csv`))).toEqual([
        ...lines(example('expected', `${name}.csv`)),
        ...(withheld[name] ?? []),
      ]);
    const original = JSON.parse(readFileSync(shared('hpc-pack/HpcDataset.json'), 'utf8').trim());
    expect(JSON.parse(readFileSync(join(out, 'HpcDataset.json'), 'utf8'))).toMatchObject({
      ...original,
      name: 'HpcVisualizationDataset',
    });
  });

  test('pass the cross-checks, with prices', async () => {
    const { step, rows } = await openSession(schedulerFiles(3, 40));
    await step({ load: { paths: '.', core_prices: { 1: 0.1, 3: 2.5 } } });
    await expectCrossChecks(rows);
  });

  test('count open cores, unsorted node events and a job that finished twice', async () => {
    const at = (clock) => `2024-01-01 ${clock}:00`;
    const { step, shown } = await openSession({
      'Node.csv': 'Id,NumCores\n1,2\n2,4\n',
      'NodeHistory.csv': `NodeId,Event,EventTime\n1,4,${at('10:30')}\n1,3,${at('11:30')}\n1,4,${at('10:15')}\n`,
      'JobHistory.csv': `Id,JobId,RequeueId,Event,SubmitTime,StartTime,EndTime\n1,7,0,1,${at('09:00')},${at('10:00')},${at('10:10')}\n2,7,1,1,${at('09:00')},${at('11:00')},${at('11:30')}\n`,
      'AllocationHistory.csv': `Id,NodeId,CoreId,JobId,TaskId,TaskRequeueCount,StartTime,EndTime
1,2,0,7,0,0,${at('10:00')},${at('10:10')}\n2,2,0,7,0,0,${at('11:00')},${at('11:30')}\n3,2,3,8,0,0,${at('10:10')},\n`,
    });
    await step('load: .');
    expect(
      await shown(
        'SELECT job_id, state, count(*) FROM jobs JOIN (SELECT run_id FROM allocations) USING (run_id) GROUP BY job_id, state, run_id ORDER BY 1',
      ),
    ).toEqual([
      ['7', null, '1'],
      ['7', null, '1'],
      ['8', 'RUNNING', '1'],
    ]);
    expect(await shown('SELECT JobId, RequeueCount, RunningTime FROM JobInfo ORDER BY 1')).toEqual([
      ['7', '1', '1800.0'],
      ['8', '0', null],
    ]);
    expect(await shown('SELECT Capacity, Usage FROM ClusterUtility ORDER BY "Time"')).toEqual([
      ['4.5', '1.0'],
      ['5.0', '1.0'],
    ]);
  });
});

describe("the scheduler's tables, in part or among others", () => {
  const files = (zone) => ({
    'JobHistory.csv': `Id,JobId,RequeueId,Event,SubmitTime,StartTime,EndTime\n1,7,2,1,2024-01-01 09:00:00${zone},2024-01-01 10:00:00${zone},2024-01-01 11:00:00${zone}\n`,
    'Task.csv': 'Id,ParentJobId,RequeueCount\n70,7,0\n',
    'AllocationHistory.csv': `Id,NodeId,CoreId,JobId,TaskId,TaskRequeueCount,StartTime,EndTime
1,1,3,7,0,0,2024-01-01 10:00:00${zone},2024-01-01 11:00:00${zone}\n2,1,3,7,70,0,2024-01-01 10:30:00${zone},\n`,
    'NodeHistory.csv': `NodeId,Event,EventTime\n1,4,2024-01-01 10:45:00${zone}\n`,
  });

  test.each([
    ['', '10'],
    ['Z', '19'],
  ])('put times that end in "%s" on one clock', async (zone, hour) => {
    const { step, shown } = await openSession(files(zone));
    await step({ load: { paths: '.', timezone: 'Asia/Tokyo' } });
    expect(await shown('SELECT hour("Time"), Capacity, Effected FROM ClusterUtility, TaskBill')).toEqual([
      [hour, '3.0', '1800.0'],
    ]);
  });

  test('are refused with the column that they lack', async () => {
    const { step } = await openSession({ ...files(''), 'Task.csv': 'Id,ParentJobId\n70,7\n' });
    await expect(step('load: .')).rejects.toThrow(/Task.csv is named for .* lacks RequeueCount/);
  });

  test('ask for the zone of node events that name none', async () => {
    const { step } = await openSession({ ...files('Z'), 'NodeHistory.csv': files('')['NodeHistory.csv'] });
    await expect(step('load: .')).rejects.toThrow(/NodeHistory.csv name no time zone/);
  });

  test('have no bill without allocations, and keep apart the jobs of another log', async () => {
    const { step, shown } = await openSession({
      ...files('Z'),
      'jobs.csv': 'job_id,start,end,node\n7_1,1704103200,1704103260,n1\n',
    });
    await step({ load: { paths: ['JobHistory.csv', 'Task.csv'] } });
    expect(
      await shown('SELECT job.RequeueCount, TaskId, Effected FROM JobInfo job JOIN TaskBill USING (JobId)'),
    ).toEqual([['2', '70', null]]);
    await step('load: .');
    expect(await shown('SELECT Effected FROM TaskBill ORDER BY 1')).toEqual([['60.0'], ['3600.0']]);
  });
});

describe('the five tables', () => {
  test('of a trace with no nodes have cost and usage, and no capacity', async () => {
    const { step, shown } = await openSession({
      'log.swf': '; UnixStartTime: 1704103200\n1 0 0 1800 4 -1 -1 4 -1 -1 1 1 1 -1 -1 -1 -1 -1\n',
    });
    const outputs = await step({
      load: { paths: 'log.swf', core_prices: '*: 2' },
      export: { format: 'hpc-pack', to: 'out' },
    });
    expect(outputs.map(({ text }) => text)).toContain('The trace does not say enough to fill NodeAllocation.csv.');
    expect(await shown('SELECT Effected, Usage, Capacity, Utility FROM TaskBill, ClusterUtility')).toEqual([
      ['14400.0', '2.0', null, null],
    ]);
    expect(await shown('SELECT CoresCurr FROM JobCost ORDER BY TimeMs')).toEqual([['4'], ['0']]);
  });

  realDataTest('in part give no bill of 0, and hours that the allocations refer to', async () => {
    const { step, shown } = await openSession({ 'jobs.csv': 'job_id,start,end\n9,1704103200,1704103260\n' });
    await step({ load: { paths: example('expected/JobInfo.csv') } });
    expect(await shown('SELECT DISTINCT Effected FROM TaskBill')).toEqual([[null]]);
    await step({ load: { paths: example('expected/NodeAllocation.csv') } });
    expect(await shown('SELECT Usage FROM ClusterUtility WHERE hour("Time") = 9')).toEqual([['2.5']]);
    await expect(
      step({ load: { paths: [example('expected'), 'jobs.csv'] }, export: { format: 'hpc-pack', to: 'out' } }),
    ).rejects.toThrow('lack the jobs of the other files');
  });

  realDataTest.each([
    [undefined, '01:00'],
    ['Asia/Shanghai', '01:00'],
    ['Europe/London', '08:00'],
  ])('map onto the model, in the zone %s', async (timezone, clock) => {
    const { step, shown } = await openSession();
    await step({ load: { paths: example('expected'), timezone } });
    expect(
      await shown(
        `SELECT strftime(start_time, '%H:%M'), epoch(start_time - submit_time), cores, node_count, "user" FROM jobs WHERE job_id = '1'`,
      ),
    ).toEqual([[clock, '600.0', '3', '2', null]]);
    expect(
      await shown('SELECT job_id, sum(cores * epoch(end_time - start_time)) FROM allocations GROUP BY 1 ORDER BY 1'),
    ).toEqual([
      ['1', '12600.0'],
      ['2', '1800.0'],
      ['3', '600.0'],
    ]);
    expect(await shown('SELECT sum(Usage), sum(Capacity) FROM ClusterUtility')).toEqual([['4.0', '15.0']]);
  });

  test('of any trace pass the cross-checks, and keep its core-seconds', async () => {
    const job = fc.record({
      start: fc.nat(9000),
      length: fc.nat(5000),
      hosts: fc.subarray(['a1', 'a2', 'gpu1'], { minLength: 1 }),
      cores: fc.integer({ min: 3, max: 11 }),
      id: fc.nat(12),
    });
    for (const jobs of fc.sample(fc.array(job, { minLength: 10, maxLength: 30 }), { seed: 5, numRuns: 3 })) {
      const records = jobs.map(
        ({ id, start, length, hosts, cores }) => `${id},${1.7e9 + start},${1.7e9 + start + length},"${hosts}",${cores}`,
      );
      const { step, rows } = await openSession({
        'jobs.csv': ['job_id,start,end,node_list,cores', ...records].join('\n'),
      });
      await step({ load: { paths: 'jobs.csv', core_prices: 'gpu*: 0.3, *: 0.1' } });
      await expectCrossChecks(rows);
      expect(await rows('SELECT sum(EndTimeMs - StartTimeMs) / 1000 AS seconds FROM NodeAllocation')).toEqual([
        { seconds: jobs.reduce((sum, { length, cores }) => sum + length * cores, 0) },
      ]);
    }
  });

  test('bill an attempt that was retried as wasted, and a last one that failed as effected', async () => {
    const { step, shown } = await openSession({
      'batch_task.csv': 'M1,2,j_1,1,Failed,10,100,200,0.2',
      'batch_instance.csv': [
        'ins_1,M1,j_1,1,Failed,10,15,m_1,1,2,,,,',
        'ins_1,M1,j_1,1,Terminated,20,50,m_2,2,2,,,,',
        'ins_2,M1,j_1,1,Failed,10,100,m_1,1,1,,,,',
      ].join('\n'),
    });
    await step('load: .');
    expect(await shown('SELECT RequeueCount, Effected, Wasted FROM TaskBill')).toEqual([['1', '240.0', '10.0']]);
  });

  test('bill a requeued run as wasted, keep a formula as text, and load again', async () => {
    const { step, shown, folder } = await openSession({
      'jobs.csv':
        'job_id,user,state,start,end,node,cores\n5,=a,NODE_FAIL,1700000000,1700000010,n1,2\n5,=a,COMPLETED,1700000100,1700000130,gpu,2\n',
    });
    await step({ load: { paths: 'jobs.csv', core_prices: { gpu: 3 } }, export: { format: 'hpc-pack', to: 'out' } });
    expect(lines(join(folder, 'out/JobInfo.csv'))[1]).toContain(",'=a,");
    await step('load: out');
    expect(await shown('SELECT RequeueCount, Effected, Wasted FROM TaskBill ORDER BY JobId')).toEqual([
      ['0', '0.0', '20.0'],
      ['1', '180.0', '0.0'],
    ]);
    await step({ load: { paths: 'jobs.csv', core_prices: { gpus: 3 } } });
    await expect(shown('FROM JobCost')).rejects.toThrow('No node fits "gpus"');
  });
});

// `vitest -u` writes the shipped tables again.
test('the notebook draws every chart from the shipped tables', async () => {
  const folder = join(root, 'notebooks/hpc-pack');
  for (const [name, text] of Object.entries(schedulerFiles(1, 90)))
    await expect(text).toMatchFileSnapshot(join(folder, 'scheduler', name));
  const { run } = await openSession({}, { folder });
  const { cells } = parseNotebook(readFileSync(join(folder, 'report.hpcnb')));
  const outputs = [];
  for (const { kind, text } of cells) outputs.push(...(await run(kind, text)));
  expect(outputs.filter(({ kind }) => kind === 'note')).toEqual([]);
  expect(outputs.filter(({ kind }) => kind === 'chart')).toHaveLength(
    cells.filter(({ kind }) => kind === 'yaml chart').length,
  );
});

test.each([
  ['Asia/Kolkata', ['10:10'], ['15:40']],
  ['Asia/Kathmandu', ['10:10', '11:50'], ['15:55', '17:35']],
  ['Europe/Berlin', ['10:10', '11:50'], ['11:10', '12:50']],
])("the notebook's Gantt chart is on the clock of %s", async (timezone, starts, local) => {
  const { cells } = parseNotebook(readFileSync(join(root, 'notebooks/hpc-pack/report.hpcnb')));
  const { query } = parse(cells.find(({ text }) => text.includes('Who held each core')).text).data;
  const jobs = starts.map((time, id) => `${id},2024-03-01T${time}:00Z,2024-03-01T13:00:00Z,n1`);
  const { step, shown } = await openSession({
    'jobs.csv': ['job_id,start_time,end_time,nodelist', ...jobs].join('\n'),
  });
  await step({ params: { timezone, shown_cores: 9 }, load: { paths: 'jobs.csv', timezone } });
  expect((await shown(`SELECT DISTINCT strftime(start, '%H:%M') FROM (${query}) ORDER BY 1`)).flat()).toEqual(local);
});
