import { expect, test } from 'vitest';
import { openSession } from '../../support/session';

const FILES = {
  'jobs.csv': 'job_id,start,end,nodes\n7,2024-03-13 14:00:00,2024-03-13 15:00:00,n1\n',
  'power.csv': 'node,time,power\nn1,2024-03-13 14:00:00,100\nn1,2024-03-13 14:30:00,300\n',
};

async function open(files = {}, options = {}) {
  const session = await openSession({ ...FILES, ...files }, options);
  const load = async (paths) =>
    (await session.step({ load: paths })).filter(({ kind }) => kind === 'note').map(({ text }) => text);
  return { ...session, load, sql: (text) => session.run('sql cell', text) };
}

test('columns that are named like those of the join and of the Parquet reader are kept', async () => {
  const { load, sql, step, shown } = await open();
  await sql(`COPY (SELECT *, 1 AS bucket, 2 AS from_time, 3 AS until_time FROM 'jobs.csv') TO 'jobs.parquet';
    COPY (SELECT *, 4 AS file_index, NULL::INTEGER AS file_row_number FROM 'power.csv') TO 'power.parquet'`);
  await load(['jobs.parquet', 'power.parquet']);
  await step('export: out');
  for (const joined of ['job_samples', "'out/*.parquet'"]) {
    expect(
      await shown(
        `SELECT power, job_bucket, job_from_time, job_until_time, sample_file_index FROM ${joined} ORDER BY 1`,
      ),
    ).toEqual([
      ['100', '1', '2', '3', '4'],
      ['300', '1', '2', '3', '4'],
    ]);
  }
});

test('an export beside its inputs is not loaded with them', async () => {
  const { load, step, shown } = await open();
  await load('.');
  await step('export: joined.parquet');
  expect(await load('.')).toEqual(['Not loaded: joined.parquet.']);
  expect(await shown('SELECT count(*) FROM job_samples')).toEqual([['2']]);
});

test('what lies beside or below Parquet parts is read or listed', async () => {
  const { load, sql, shown } = await open({
    'mixed/jobs.csv': FILES['jobs.csv'],
    'mixed/run=3.png': '',
    'all.parquet/03/old.txt': '',
  });
  await sql(`COPY (FROM 'power.csv') TO 'mixed/part-0.parquet';
    COPY (FROM 'power.csv' LIMIT 1) TO 'all.parquet/a.parquet'; COPY (FROM 'power.csv' OFFSET 1) TO 'all.parquet/03/b.parquet'`);
  for (const [paths, left] of [
    ['mixed', 'run=3.png'],
    [['jobs.csv', 'all.parquet'], 'old.txt'],
  ]) {
    expect(await load(paths)).toEqual([`Not loaded: ${left}.`]);
    expect(await shown('SELECT count(*) FROM job_samples')).toEqual([['2']]);
  }
});

test('a run that two Parquet files list is one job', async () => {
  const { load, sql, shown } = await open();
  await sql("COPY (FROM 'jobs.csv') TO 'a.parquet'; COPY (FROM 'jobs.csv') TO 'b.parquet'");
  expect(await load(['a.parquet', 'b.parquet'])).toEqual([expect.stringContaining('repeat')]);
  expect(await shown('SELECT count(*) FROM jobs')).toEqual([['1']]);
});

test('a point in an id makes a step only where Slurm would have put it', async () => {
  const ids = ['12.pbs01', '13', '13.0', '13.batch', '14+1.0+1'];
  const { load, sql, shown } = await open({
    'ids.csv': ['jobid,start,end', ...ids.map((id) => `${id},1710338400,1710342000`)].join('\n'),
  });
  await load('ids.csv');
  expect(await shown('SELECT job_id FROM jobs ORDER BY 1')).toEqual([['12.pbs01'], ['13']]);
  await sql(`COPY (SELECT job_id::DOUBLE AS JobID, start, "end" FROM 'jobs.csv') TO 'floats.parquet'`);
  await load('floats.parquet');
  expect(await shown('SELECT count(*) FROM jobs')).toEqual([['1']]);
});

test("a Grafana export of one node's metrics has that node", async () => {
  const { load, shown } = await open({ 'one.csv': 'Time,power | n1,load | n1\n2024-03-13 14:00:00,300,2' });
  await load('one.csv');
  expect(await shown('SELECT node, power, load FROM samples')).toEqual([['n1', '300', '2']]);
});

test('epoch times keep to one unit, and -1 is a time that has not come', async () => {
  const { load, shown } = await open({
    'units.csv': 'node,time,power\nn1,1710338400,1\nn1,1710338460000,1',
    'unset.csv': 'job_id,start,end,nodes\n1,1710338400,1710342000,n1\n2,-1,1710342000,n1',
  });
  await expect(load('units.csv')).rejects.toThrow(/line 3, column time .* different units/);
  await load('unset.csv');
  expect(await shown('SELECT job_id FROM allocations')).toEqual([['1']]);
});

test('a bad cell of Parquet is named by its file and row, whether load or a query meets it', async () => {
  const { load, sql } = await open({ 'parts/notes.md': '' });
  await sql(`COPY (SELECT *, 'many' AS cores FROM 'jobs.csv') TO 'jobs.parquet';
    CREATE VIEW spelt AS SELECT * REPLACE (time::VARCHAR AS time) FROM 'power.csv';
    COPY spelt TO 'parts/part-0.parquet';
    COPY (FROM spelt UNION ALL VALUES ('n2', 'noon', 1)) TO 'parts/part-1.parquet'`);
  await expect(load('jobs.parquet')).rejects.toThrow('jobs.parquet, row 1, column cores holds "many"');
  await expect(load('parts')).rejects.toThrow('part-1.parquet, row 3, column time');
  await load({ paths: 'parts', repeats: 'keep' });
  await expect(sql('SELECT max(timestamp) FROM samples')).rejects.toThrow('part-1.parquet, row 3, column time');
});

test('a NUL in a name of JSON is a replacement character', async () => {
  const metric = { __name__: 'a\0b', instance: 'n\0\ud800' };
  const { load, shown } = await open({
    'saved.json': JSON.stringify({ resultType: 'matrix', result: [{ metric, values: [[1710338400, '5']] }] }),
    'long.jsonl': JSON.stringify({ time: 1710338400, host: 'n\0\\u0000', metric: 'a\0b', value: 5 }),
  });
  for (const [path, node] of [
    ['saved.json', 'n\uFFFD\uFFFD'],
    ['long.jsonl', 'n\uFFFD\\u0000'],
  ]) {
    await load(path);
    expect(await shown('SELECT node, "a\uFFFDb" = 5 FROM samples')).toEqual([[node, 'true']]);
  }
});

test.each(['csv', 'parquet'])('samples that repeat exactly count once from %s, also in an export', async (kind) => {
  const { load, sql, step, shown } = await open({
    'twice.csv': `${FILES['power.csv']}n1,2024-03-13 14:30:00,300\nn2,2024-03-13 14:30:00,1\nn2,2024-03-13 14:30:00,2\nn2,,5\nn2,,5`,
  });
  await sql("COPY (FROM 'twice.csv') TO 'twice.parquet'");
  expect(await load(['jobs.csv', `twice.${kind}`])).toEqual([
    expect.stringContaining('2 samples with no node or no time'),
    expect.stringContaining('Left out 1 exact repeat '),
    expect.stringContaining('Kept 1 sample with the node and time of another'),
  ]);
  expect(await shown('SELECT count(*) FROM samples')).toEqual([['6']]);
  expect(await shown('SELECT samples, power_mean FROM job_summary')).toEqual([['2', '200.0']]);
  expect(await shown("SELECT count FROM join_report WHERE finding = 'repeated samples'")).toEqual([['1']]);
  await step('export: out');
  expect(await shown("SELECT power FROM 'out/*.parquet'")).toEqual([['100'], ['300']]);
});

test('repeats are found among more Parquet samples than one pass has memory for', async () => {
  const { load, sql, shown } = await open({}, { limits: { memory: '100MB', threads: 1 } });
  await sql(`COPY (SELECT if(i < 2_100_050, 'n1', NULL) AS node, make_timestamp(i % 2_100_000) AS time, 1 AS power
    FROM range(2_100_053) t(i)) TO 'many.parquet'`);
  expect(await load('many.parquet')).toEqual([
    '3 samples with no node or no time cannot join a job.',
    'Left out 50 exact repeats among the samples.',
  ]);
  expect(await shown('SELECT count(node) FROM samples')).toEqual([['2100000']]);
});

test('files beyond those that one query reads are all loaded', async () => {
  const days = Array.from({ length: 35 }, (_, day) => [1.7e9 + day * 86_400, day]);
  const { load, shown } = await open(
    Object.fromEntries(
      days.flatMap(([time, day]) => [
        [`days/jobs-${day}.csv`, `job_id,start,end,nodes\n${day},${time},${time + 60},n1`],
        [`days/power-${day}.csv`, `node,time,${day < 33 ? 'power' : 'heat'}\nn1,${time},${day}`],
      ]),
    ),
  );
  await load('days');
  const totals = 'SELECT count(*), sum(samples), sum(power_max), sum(heat_max) FROM job_summary';
  expect(await shown(totals)).toEqual([['35', '35', String((32 * 33) / 2), '67']]);
});

test('rows of totals in several files are not taken for one reading', async () => {
  const { load } = await open({
    'a.csv': `${FILES['power.csv']}Total,,400`,
    'b.csv': 'node,time,power\nn2,2024-03-13 14:00:00,5\nTotal,,5',
  });
  expect(await load(['a.csv', 'b.csv'])).toEqual([expect.stringContaining('2 samples with no node or no time')]);
});

test('NaN in Parquet is a missing value to a summary', async () => {
  const { load, sql, shown } = await open();
  await sql(
    "COPY (SELECT node, time, if(power = 300, 'NaN'::DOUBLE, power) AS power FROM 'power.csv') TO 'nan.parquet'",
  );
  await load(['jobs.csv', 'nan.parquet']);
  expect(await shown('SELECT power_mean, power_max FROM job_summary')).toEqual([['100.0', '100.0']]);
});

test('one side alone does not replace an export with an empty one', async () => {
  const { load, step, shown } = await open();
  await load('.');
  await step('export: out');
  await load('jobs.csv');
  await expect(step('export: out')).rejects.toThrow('No samples are loaded');
  expect(await shown("SELECT count(*) FROM 'out/*.parquet'")).toEqual([['2']]);
});

test("a user's table with a name of the model is kept, and load says what to do", async () => {
  const { load, sql, shown } = await open();
  await sql('CREATE TABLE job_summary AS SELECT 1');
  await expect(load('.')).rejects.toThrow('ALTER TABLE job_summary RENAME TO my_job_summary');
  expect(await shown('FROM job_summary')).toEqual([['1']]);
});

test("an infinite time does not take its node's other samples out of an export", async () => {
  const { load, sql, step, shown } = await open();
  await sql("COPY (FROM 'power.csv' UNION ALL VALUES ('n1', 'infinity'::TIMESTAMP, 1)) TO 'power.parquet'");
  await load(['jobs.csv', 'power.parquet']);
  await step('export: out');
  expect(await shown("SELECT power FROM 'out/*.parquet'")).toEqual([['100'], ['300']]);
});

test("a folder above a partitioned table does not replace the table's column", async () => {
  const { load, sql } = await open({ 'node=all/notes.md': '' });
  await sql("COPY (SELECT *, 13 AS day FROM 'power.csv') TO 'node=all/days' (FORMAT parquet, PARTITION_BY day)");
  await expect(load('node=all/days')).rejects.toThrow('would replace its column node');
});

test('whatever needs the model from another database says how to go back', async () => {
  const { load, sql, step } = await open();
  await load('.');
  await sql("ATTACH ':memory:' AS my; USE my");
  for (const query of ['SELECT share FROM memory.job_samples', 'FROM memory.job_monitor', 'FROM jobs'])
    await expect(sql(query)).rejects.toThrow('USE memory');
  for (const text of ['load: .', 'join: default', 'export: out', 'export: {to: out, format: batsim}'])
    await expect(step(text)).rejects.toThrow('USE memory');
  await sql("USE memory; ATTACH ':memory:' AS hpcnb");
  await expect(load('.')).rejects.toThrow('Attach that database under another');
});

test('a job table from pandas has whole ids, and its row of units is no job', async () => {
  const times = '2024-03-13 14:00:00,2024-03-13 15:00:00';
  const { load, shown } = await open({
    'pandas.csv': `job_id,user,start,end,energy\n,,,,kWh\n7.0,1001.0,${times},2\n8.0,,${times},3\n`,
    'sacct.csv': `JobID,Start,End\n7.0,${times}\n`,
    'condor.csv': `job_id,start,end\n7.0,${times}\n7.1,${times}\n`,
  });
  expect(await load('pandas.csv')).toEqual([expect.stringContaining('Left out 1 row with no id and no time.')]);
  expect(await shown('SELECT list(job_id ORDER BY run_id), max("user"), sum(energy) FROM jobs')).toEqual([
    ['[7, 8]', '1001', '5'],
  ]);
  await load('sacct.csv');
  expect(await shown('SELECT job_id FROM jobs')).toEqual([['7']]);
  await load('condor.csv');
  expect(await shown('SELECT job_id FROM jobs ORDER BY 1')).toEqual([['7.0'], ['7.1']]);
});

test.each([
  ['minutes', 'TIMEOUT', 60, '7200'],
  ['seconds', 'TIMEOUT', 3600, '120'],
  ['no known unit', 'FAILED', 60, undefined],
])("a job table's time limit in %s", async (_, state, limit, seconds) => {
  const { load, shown } = await open({
    'limits.csv': `job_id,state,start,end,time_limit,eligible_time
1,${state},1710000000,1710003620,${limit},0\n2,COMPLETED,1710000000,1710000060,120,1709999940\n`,
  });
  await load('limits.csv');
  expect(await shown("SELECT COLUMNS('eligible|seconds') FROM jobs WHERE job_id = '2'")).toEqual([
    [seconds, '2024-03-09 15:59:00'].filter(Boolean),
  ]);
});
