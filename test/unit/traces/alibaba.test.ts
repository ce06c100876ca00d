import fc from 'fast-check';
import { expect, test } from 'vitest';
import { itemsOf, layOut } from '../../support/charts';
import { realDataTest, shared, tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { runNotebook } from '../study/notebooks';

const real = (...names) => names.map((name) => shared('alibaba', name));

async function loaded(paths, files) {
  const session = await openSession(files);
  await session.step({ load: paths });
  return { ...session, values: async (sql) => (await session.rows(sql)).map(Object.values) };
}

realDataTest('machines, usage and instances have the figures of their sources', async () => {
  const { values, step } = await loaded(real('head', 'instances'));
  expect(await values('SELECT count(*), sum(cores), (SELECT count(*) FROM machine_meta) FROM nodes')).toEqual([
    [4034, 387_264, 17_592],
  ]);
  expect(
    await values(
      'SELECT count(*), count(mem_gps), round(avg(cpu_util_percent), 6), round(avg(disk_io_percent), 6) FROM samples',
    ),
  ).toEqual([[71_294, 15_865, 35.231113, 7.426329]]);
  expect(
    await values(
      'SELECT count(*), count(*) - count(container_id), round(avg(cpu_util_percent), 6) FROM container_usage',
    ),
  ).toEqual([[6831, 3503, 11.191334]]);
  expect(
    await values(
      "SELECT count(*), count_if(status = 'Failed' AND end_time IS NULL), count_if(was_retried), count_if(is_retry) FROM attempts",
    ),
  ).toEqual([[666, 157, 184, 7]]);
  expect(
    await values(
      `SELECT sum(seconds), round(sum(seconds * used_cores), 2), round(sum(seconds * planned_cores), 2) FROM attempts WHERE status = 'Terminated'`,
    ),
  ).toEqual([[18_206, 16_568.9, 13_814.5]]);

  // The one instance on a sampled machine starts 441 s after a sample, and ends before the next.
  const joined = 'SELECT instance_name, epoch(timestamp), cpu_util_percent FROM job_samples';
  expect(await values(joined)).toEqual([]);
  await step('join: {tolerance: 440}');
  expect(await values(joined)).toEqual([]);
  await step('join: {tolerance: 441}');
  expect(await values(joined)).toEqual([['ins_1022045565', 329_460, 20]]);
});

realDataTest('graphs follow the rule for cut names, and a copy with a header reads the same', async () => {
  const { values } = await loaded(real('dags'));
  expect(
    await values(
      'SELECT count(*), sum(tasks), sum(edges), sum(cut_names), sum(missing_parents), count_if(is_cyclic), max(longest_chain) FROM job_graphs',
    ),
  ).toEqual([[1412, 38_318, 43_597, 234, 0, 0, 54]]);
  const copy = await (await loaded(real('resaved'))).values('FROM batch_task ORDER BY ALL');
  const jobs = copy.map(([, , job]) => `'${job}'`);
  expect(copy).toHaveLength(528);
  expect(copy).toEqual(await values(`FROM batch_task WHERE job_name IN (${jobs}) ORDER BY ALL`));
});

test('depth and the critical path agree with a walk of every chain', async () => {
  const task = fc.record({
    parents: fc.array(fc.integer({ min: 1, max: 8 }), { maxLength: 2 }),
    end: fc.integer({ min: 10, max: 60 }),
  });
  const jobs = fc.sample(fc.array(task, { minLength: 1, maxLength: 7 }), { seed: 2, numRuns: 200 });
  const name = (job, number) => `M${[number, ...job[number - 1].parents].join('_')}`;
  const lines = jobs.flatMap((job, id) =>
    job.map(({ end }, at) => `${name(job, at + 1)},1,j_${id},1,Terminated,10,${end},100,0.2`),
  );
  const { rows } = await loaded('.', { 'batch_task.csv': lines.join('\n') });
  const found = await rows('FROM job_graphs ORDER BY job_name[3:]::INTEGER');
  expect(new Set(found.map(({ is_cyclic }) => is_cyclic)).size).toBe(2);
  jobs.forEach((job, id) => {
    const parentsOf = (number) => [...new Set(job[number - 1].parents)].filter((parent) => parent <= job.length);
    const own = (number) =>
      Math.max(0, job[number - 1].end - Math.max(10, ...parentsOf(number).map((parent) => job[parent - 1].end)));
    const extend = (chain) => [
      chain,
      ...(chain.length > job.length ? [] : parentsOf(chain[0]).flatMap((parent) => extend([parent, ...chain]))),
    ];
    const chains = job.flatMap((_, at) => extend([at + 1]));
    const longest = Math.max(...chains.map(({ length }) => length));
    const seconds = (chain) => chain.reduce((total, number) => total + own(number), 0);
    const most = Math.max(...chains.map(seconds));
    const edges = job.flatMap((_, at) => parentsOf(at + 1)).length;
    expect(found[id]).toMatchObject({
      edges,
      missing_parents: job.flatMap(({ parents }) => [...new Set(parents)]).length - edges,
      is_cyclic: longest > job.length,
      longest_chain: longest > job.length ? null : longest,
      critical_seconds: longest > job.length ? null : most,
    });
    const critical = chains
      .filter((chain) => seconds(chain) === most)
      .map((chain) => chain.map((number) => name(job, number)));
    expect(longest > job.length ? [null] : critical).toContainEqual(found[id].critical_path);
  });
});

test('containers and attempts become allocations, open-ended only while they run', async () => {
  const { values } = await loaded('.', {
    'a.csv': [0, 60, 120, 180].map((time) => `m_1,${time},${time / 6},90,,,1,1,101`).join('\n'),
    'b.csv': ['0,app_1,started', '50,app_1,stopped', '70,app_1,stopped', '100,app_1,started']
      .map((middle) => `c_1,m_1,${middle},400,400,1.5`)
      .join('\n'),
    'c.csv': [
      'ins_1,M1,j_1,1,Failed,5,0,m_1,1,2,,,,',
      'ins_1,M1,j_1,1,Running,50,130,m_1,2,2,101,101,1,101',
      'ins_2,M1,j_1,1,Running,110,0,m_1,1,1,,,,',
    ].join('\n'),
  });
  expect(
    await values('SELECT job_id, epoch(start_time), epoch(end_time), cores, used_cores FROM allocations ORDER BY ALL'),
  ).toEqual([
    ['app_1', 0, 50, 4, null],
    ['app_1', 100, null, 4, null],
    ['j_1', 50, 130, null, 1.01],
    ['j_1', 110, null, null, null],
  ]);
  expect(
    await values(
      'SELECT job_id, state, samples, disk_io_percent_max FROM job_summary JOIN jobs USING (run_id, job_id) ORDER BY 1',
    ),
  ).toEqual([
    ['app_1', 'RUNNING', 3, null],
    ['j_1', 'RUNNING', 3, null],
  ]);
});

test('blank cells after each row are no columns', async () => {
  const { values } = await loaded('batch_task.csv', { 'batch_task.csv': 'M1,1,j_2,1,Terminated,1,2,50,0.25,,\n' });
  expect(await values('SELECT job_name, plan_mem FROM batch_task')).toEqual([['j_2', 0.25]]);
});

test.each([
  [
    'batch_task.csv',
    'M1,1,j_2,1,Terminated,1,2,50,0.2\nTotal,1,,1,,1,2,50,0.2',
    /line 2, column task_name holds "Total"/,
  ],
  ['machine_usage.csv', 'm_1,0,5,90,,,1,1,3\nTotal,0,5,90,,,1,1,3', /line 2, column machine_id holds "Total"/],
  ['batch_task.csv', 'M1,1,j_2,1,Terminated,1,2,50,lots', /line 1, column plan_mem holds "lots"/],
  [
    'batch_task.csv',
    '6457,6533,3,5,15740,Terminated,50,0.007',
    /batch_task\.csv has, on line 1, the layout of the Alibaba 2017/,
  ],
  ['batch_instance.csv', '41562,41618,120,686,299,Terminated,1,1,1.5,0.29,,', /Alibaba 2017/],
  [
    'batch_task.csv',
    'M1,1,j_2,1,Terminated,87076,87083,50',
    /batch_task\.csv .*line 1 does not hold that table's 9 columns/,
  ],
  [
    'batch_task.csv',
    'M1,1,j_2,1,Terminated,1,2,50,0.2\nM2,1,j_2,1,Terminated,soon,2,50,0.2',
    /batch_task\.csv, line 2, column start_time/,
  ],
  [
    'batch_task.csv',
    'task_name,instance_num,task_type,job_name,status,start_time,end_time,plan_cpu,plan_mem\nM1,1,j_2,1,Terminated,1,2,50,0.2',
    /wrong way round/,
  ],
])('a wrong %s is refused: %s', async (name, text, message) => {
  const { step } = await openSession();
  await expect(step({ load: tempFolder({ [name]: text }) })).rejects.toThrow(message);
});

test('the notebook runs on the synthetic trace, and finds the failure domain that was made to ail', async () => {
  const { charts, cells, needs, rows } = await runNotebook('alibaba/colocation.hpcnb', {});
  expect(needs).toEqual([]);
  expect(charts).toHaveLength(cells.filter(({ kind }) => kind.endsWith('chart')).length);
  for (const chart of charts) expect(itemsOf(await layOut(chart)).flat().length).toBeGreaterThan(0);
  expect(await rows('SELECT failure_domain_1 FROM domains WHERE low > 0.03')).toEqual([{ failure_domain_1: 3 }]);
  // The generator adds 4% of 96 cores to what jobs and services use.
  expect(await rows('SELECT round(avg(machine - batch - services)) AS cores FROM colocation')).toEqual([{ cores: 4 }]);
});

realDataTest('the notebook runs on a part of the real trace', async () => {
  const { charts } = await runNotebook('alibaba/colocation.hpcnb', { trace: shared('alibaba/instances') });
  expect(charts).toHaveLength(3);
});

test('the explorer shows the same whether allocations are in memory or on disk', async () => {
  const files = {
    'machine_usage.csv': [1, 2]
      .flatMap((m) => [0, 60, 120, 180].map((time) => `m_${m},${time},${time / 6},90,,,1,1,5`))
      .join('\n'),
    'batch_instance.csv': [1, 1, 2]
      .map((m, at) => `ins_${at},M1,j_1,1,Terminated,${50 + at},130,m_${m},1,1,,,,`)
      .join('\n'),
  };
  const frames = [];
  for (const memory of [1e9, 10_000]) {
    const { step, session } = await openSession(files);
    session.connection.database.limits.memory = memory;
    const { id, frame } = (await step({ load: '.', explore: 'cpu_util_percent' })).find(({ frame }) => frame);
    const ask = (name, body) => session.handlers[name]({ id, view: frame.view, ...body }, new AbortController().signal);
    expect((await ask('explorerDetail', { subject: { run: 1 } })).nodes).toMatchObject([
      { samples: 2 },
      { samples: 2 },
    ]);
    expect((await ask('explorerDetail', { subject: { node: 'm_1' } })).notes[0]).toContain('had 1 job.');
    expect(await ask('explorerEnergy', { run: 1 })).toMatchObject({ energy_kwh: null, coverage: 1 });
    frames.push([frame.cells, frame.jobCount, frame.figure.data.explored_bars.length]);
  }
  expect(frames).toEqual(Array(2).fill([frames[0][0], 1, 3]));
});
