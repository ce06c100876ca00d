import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { openSession } from '../../support/session';

const SAMPLES = 'node,timestamp,power\nn1,2024-03-13 14:05:00,310.5\nn2,2024-03-14 09:00:00,\n';
const SAMPLE_ROWS = [
  ['n1', '2024-03-13 14:05:00', '310.5'],
  ['n2', '2024-03-14 09:00:00', null],
];
const JOBS = 'job_id,start,end,nodes\n7,2024-03-13 14:00:00,2024-03-13 15:00:00,n1\n';

async function load(files, options = Object.keys(files)) {
  const session = await openSession(files);
  const notes = (await session.step({ load: options })).filter(({ kind }) => kind === 'note').map(({ text }) => text);
  return { ...session, notes };
}

describe('a table of samples', () => {
  const withTimes = (first, second) => `node,timestamp,power\nn1,${first},310.5\nn2,${second},\n`;
  test.each(
    Object.entries({
      'as it is': SAMPLES,
      'with a byte order mark and CRLF': `\uFEFF${SAMPLES.replaceAll('\n', '\r\n')}`,
      'with semicolons and decimal commas': SAMPLES.replaceAll(',', ';').replace('.', ','),
      'with quoted fields between semicolons': SAMPLES.replace(/[^,\n]+/g, '"$&"').replaceAll(',', ';'),
      'with mixed line ends and a line of spaces': SAMPLES.replace('\n', '\r\n').replace('\nn2', '\r \t\nn2'),
      'with tabs': SAMPLES.replaceAll(',', '\t'),
      'with a title and blank rows': `Power, March\n\n${SAMPLES.replace('\nn2', '\n\n,,\nn2')}`,
      'with other names, order and spaces':
        'Time , Host Name,power\n2024-03-13T14:05:00, n1 ,310.5\n2024-03-14T09:00, n2,N/A',
      'with the header repeated': SAMPLES.replace('\nn2', '\nnode,timestamp,power\nn2'),
      'with epoch seconds': withTimes(1710338700, 1710406800),
      'with epoch milliseconds': withTimes(1710338700000, 1710406800000),
      'with epoch nanoseconds': withTimes('1710338700000000000', '1710406800000000000'),
      'with offsets': withTimes('2024-03-13T15:05:00+01:00', '2024-03-14T09:00:00Z'),
      'with the day first': withTimes('13/03/2024 14:05', '14/03/2024 09:00'),
      'with the month first': withTimes('3/13/2024 2:05:00 PM', '3/14/2024 9:00:00 AM'),
    }),
  )('loads %s', async (_, text) => {
    const { shown } = await load({ 'samples.csv': text });
    expect(await shown('FROM samples')).toEqual(SAMPLE_ROWS);
  });

  test.each([
    [',', '"1,310.5"', '980', [1310.5, 980]],
    [',', '"1,310"', '98.5', [1310, 98.5]],
    [',', '"1,310"', '980', [1310, 980]],
    [',', '"1,234,567"', '"1,311"', [1234567, 1311]],
    [',', "1'310", '1\u202F311', [1310, 1311]],
    [',', '1.310', '980', [1.31, 980]],
    [';', '1.310,5', '1.311', [1310.5, 1311]],
    [';', '1 310,5', '1,311', [1310.5, 1.311]],
  ])('between "%s" reads %s beside %s', async (delimiter, first, second, values) => {
    const lines = [
      ['node', 'time', 'power'],
      ['n1', 1710338700, first],
      ['n2', 1710338700, second],
    ];
    const { rows } = await load({ 'samples.csv': lines.map((cells) => cells.join(delimiter)).join('\n') });
    expect((await rows('SELECT power FROM samples ORDER BY node')).map(({ power }) => power)).toEqual(values);
  });

  test('loads gzipped, and from a path with awkward characters', async () => {
    const { shown } = await load(
      { "it's [mine] é/a*.csv.gz": gzipSync(SAMPLES), "it's [mine] é/ab.csv.gz": gzipSync(JOBS) },
      "it's [mine] é/a*.csv.gz",
    );
    expect(await shown('FROM samples')).toEqual(SAMPLE_ROWS);
  });

  test.each([
    [
      withTimes('01/02/2024 10:00', '02/02/2024 10:00'),
      'line 2, column timestamp holds "01/02/2024 10:00", where day and month could be either way round',
    ],
    [withTimes('2024-03-13 14:05:00', 'yesterday'), 'column timestamp holds "yesterday"'],
    [withTimes('2024-03-13 14:05:00', '2024-03-14T09:00:00+05:00'), 'not a time spelt like its first'],
    [withTimes('45364.5868', '45365.375'), 'line 3, column timestamp holds "45365.375", which is not an epoch time'],
    [SAMPLES.replace('310.5', '310 W'), 'column power holds "310 W"'],
    [SAMPLES.replace('310.5', '"1,310"'), 'column power holds "1,310"'],
    [`${SAMPLES}n3,2024-03-14 09:00:00,1,2\n`, 'Line: 4'],
    [SAMPLES.replaceAll(',', ';').replace('310.5', '1.310'), 'column power holds "1.310"'],
    ['job_id,start,end,cores\n1,0,9,0.5', 'column cores holds "0.5"'],
    [`"Power,\nMarch"\n${SAMPLES}`, 'line 1 opens a quotation'],
    ['a,b\n1,2', 'its columns are a, b'],
    ['', 'is empty'],
    [Buffer.from(`\uFEFF${SAMPLES}`, 'utf16le'), 'UTF-8'],
  ])('is refused with the cause: %#', async (text, cause) => {
    await expect(load({ 'samples.csv': text })).rejects.toThrow(cause);
  });

  test('loads from Parquet: one file, loose parts, and folders whose parts differ or are partitioned', async () => {
    const { folder, run, step, shown } = await openSession({ 'samples.csv': SAMPLES });
    mkdirSync(join(folder, 'mixed'));
    await run(
      'sql cell',
      `CREATE VIEW given AS FROM 'samples.csv'; COPY given TO 'one.parquet';
      COPY (FROM given WHERE node = 'n1') TO 'a.parquet'; COPY (FROM given WHERE node = 'n2') TO 'b.parquet';
      COPY given TO 'hive' (FORMAT parquet, PARTITION_BY node);
      COPY (SELECT node, timestamp, power::INTEGER AS power FROM given WHERE node = 'n2') TO 'mixed/part-0.parquet';
      COPY (FROM given WHERE node = 'n1') TO 'mixed/part-1.parquet'`,
    );
    for (const paths of ['one.parquet', ['a.parquet', 'b.parquet'], 'hive', 'mixed']) {
      await step({ load: paths });
      expect(await shown('FROM samples ORDER BY node')).toEqual(SAMPLE_ROWS);
    }
  });
});

describe('Grafana exports', () => {
  const POWER = '"Time","power | n1","power | n2"\n2024-03-13 14:05:00,300,null\n2024-03-13 14:06:00,310,400\n';

  test('of several metrics become one table', async () => {
    const { shown } = await load({
      'power.csv': POWER,
      'load.csv': 'Time,n1 | load,n2 | load\n2024-03-13 14:06:00,1.5,\n',
    });
    expect(await shown('SELECT node, minute(timestamp), power, load FROM samples')).toEqual([
      ['n1', '5', '300', null],
      ['n1', '6', '310', '1.5'],
      ['n2', '6', '400', null],
    ]);
  });

  test('may overlap, but not disagree', async () => {
    expect(await (await load({ 'a.csv': POWER, 'b.csv': POWER })).shown('SELECT count(*) FROM samples')).toEqual([
      ['3'],
    ]);
    await expect(load({ 'a.csv': POWER, 'b.csv': POWER.replace('310', '311') })).rejects.toThrow(
      'two values of power for n1',
    );
  });
});

describe('sacct', () => {
  const HEADER = 'JobID|JobName|State|Submit|Start|End|NNodes|NCPUS|AllocTRES|NodeList';
  const ROWS = [
    '12|say "hi|CANCELLED by 5012|2024-03-13T13:00:00|2024-03-13T14:00:00|2024-03-13T15:00:00|2|8|cpu=8,gres/gpu:a100=2,gres/gpu=2|n[1-2]',
    '12.batch|batch|CANCELLED|2024-03-13T14:00:00|2024-03-13T14:00:00|2024-03-13T15:00:00|1|4|cpu=4|n1',
    '13_[1-9]|later|PENDING|2024-03-13T13:00:00|Unknown|Unknown|1|1K||None assigned',
  ];
  const QUERY = 'SELECT job_id, JobName, state, hour(start_time), node_count, cores, gpus, "user" FROM jobs';
  const EXPECTED = [
    ['12', 'say "hi', 'CANCELLED', '14', '2', '8', '2', null],
    ['13_[1-9]', 'later', 'PENDING', null, '1', '1024', null, null],
  ];

  test.each([
    ['-P', '\n'],
    ['-p', '|\n'],
  ])('%s gives jobs, and reports the steps that it leaves out', async (_, end) => {
    const { shown, notes } = await load({ 'jobs.txt': [HEADER, ...ROWS, ''].join(end) });
    expect(await shown(QUERY)).toEqual(EXPECTED);
    expect(await shown('SELECT node, cores, gpus FROM allocations ORDER BY node')).toEqual([
      ['n1', '4.0', '1.0'],
      ['n2', '4.0', '1.0'],
    ]);
    expect(await shown('SELECT count(*) FROM sacct')).toEqual([['3']]);
    expect(notes).toEqual([expect.stringContaining('1 job step')]);
  });

  test('saved again with every field in quotes gives the same', async () => {
    const quoted = [HEADER, ...ROWS].map((line) => `"${line.replaceAll('"', '""').replaceAll('|', '"|"')}"`);
    expect(await (await load({ 'jobs.txt': quoted.join('\n') })).shown(QUERY)).toEqual(EXPECTED);
  });

  test('with no header takes its columns from an option', async () => {
    const files = { 'jobs.txt': ROWS.join('\n') };
    await expect(load(files)).rejects.toThrow('"columns" option');
    expect(await (await load(files, { paths: 'jobs.txt', columns: HEADER.replaceAll('|', ',') })).shown(QUERY)).toEqual(
      EXPECTED,
    );
  });

  test('with no header takes no padded title for a job, and no lone id for a title', async () => {
    const under = (first) =>
      load({ 'jobs.csv': `${first}\n7,1709510400,1709514000` }, { paths: 'jobs.csv', columns: 'job_id,start,end' });
    for (const title of ['Jobs,,', 'March 2024,,', '"Jobs, by day",,'])
      await expect(under(title)).rejects.toThrow('line 1 holds a title');
    await expect(under(',,\nJobs,,')).rejects.toThrow('line 2 holds a title');
    expect(await (await under('6_1,,')).shown('SELECT job_id FROM jobs ORDER BY 1')).toEqual([['6_1'], ['7']]);
  });

  test('keeps both runs of a requeued job, but one record of a run that two exports list', async () => {
    const header = 'JobID|State|Start|End|NodeList';
    const files = {
      'feb.txt': `${header}\n5|REQUEUED|2024-02-28T10:00:00|2024-02-28T11:00:00|n1\n5|RUNNING|2024-02-29T10:00:00|Unknown|n2`,
      'mar.txt': `${header}\n5|COMPLETED|2024-02-29T10:00:00|2024-03-01T10:00:00|n2`,
    };
    for (const paths of [
      ['feb.txt', 'mar.txt'],
      ['mar.txt', 'feb.txt'],
    ]) {
      const { shown, notes } = await load(files, paths);
      expect(await shown('SELECT run_id, state FROM jobs ORDER BY 1')).toEqual([
        ['1', 'REQUEUED'],
        ['2', 'COMPLETED'],
      ]);
      expect(notes).toEqual([expect.stringContaining('repeat')]);
    }
  });
});

test('rows with no time, and times that a change of clocks makes ambiguous, are reported', async () => {
  const text = 'node,time,power\na,2021-11-07 00:59:00,1\na,2021-11-07 01:30:00,2\na,2021-11-07 02:00:00,3\nTotal,,6';
  const { notes } = await load({ 'samples.csv': text }, { paths: '.', timezone: 'America/Chicago' });
  expect(notes).toEqual([
    expect.stringContaining('In 1 sample, a time is in the hour that repeats'),
    expect.stringContaining('1 sample with no node or no time'),
  ]);
});

describe('zones', () => {
  const files = { 'jobs.csv': 'job_id,start,end,nodes\n7,1710356400,1710360000,n1\n8,0,0,', 'samples.csv': SAMPLES };

  test('must be given when only one side names one', async () => {
    await expect(load(files)).rejects.toThrow(/samples.csv name no time zone.*timezone/);
    await expect(load(files, { paths: '.', timezone: 'CST' })).rejects.toThrow('not a time zone');
  });

  test.each([
    [{ paths: '.', timezone: 'America/Chicago' }],
    [['jobs.csv', { path: 'samples.csv', timezone: 'America/Chicago' }]],
  ])('bring local times to UTC: %j', async (options) => {
    const { shown } = await load(files, options);
    expect(await shown('SELECT job_id, timestamp FROM job_samples')).toEqual([['7', '2024-03-13 19:05:00']]);
    expect(await shown("SELECT start_time FROM jobs WHERE job_id = '8'")).toEqual([[null]]);
  });
});

test("a source's column gives way to the model's, and to the other side's", async () => {
  const { shown } = await load({
    'jobs.csv': 'job_id,start,end,nodes,Share,"Load ""1"""\n7,2024-03-13 14:00:00,2024-03-13 15:00:00,n1,fair,high',
    'samples.csv': 'node,time,STATE,"load ""1""",sample_state\nn1,2024-03-13 14:05:00,up,2,x',
  });
  expect(
    await shown(
      'SELECT share, job_Share, sample_sample_STATE, sample_state, state, "load ""1""", "job_Load ""1""" FROM job_samples',
    ),
  ).toEqual([['1.0', 'fair', 'up', 'x', null, '2', 'high']]);
});

test('a folder gives what is recognised, and lists the rest', async () => {
  const { shown, notes } = await load(
    { 'jobs.csv': JOBS, 'samples.csv': SAMPLES, 'notes.txt': 'Hello', 'plot.png': '' },
    '.',
  );
  expect(await shown('SELECT count(*) FROM job_samples')).toEqual([['1']]);
  expect(notes).toEqual(['Not loaded: notes.txt, plot.png.']);
});

test('a load replaces the one before, unless it fails', async () => {
  const { step, shown } = await load(
    { 'jobs.csv': JOBS, 'samples.csv': SAMPLES, 'bad.csv': JOBS.replace('n1', 'n[1-') },
    ['jobs.csv', 'samples.csv'],
  );
  await expect(step('load: bad.csv')).rejects.toThrow('"n[1-" cannot be read');
  await expect(step('load: absent.csv')).rejects.toThrow('There is no file or folder');
  expect(await shown('SELECT share FROM job_samples')).toEqual([['1.0']]);
  await step('load: jobs.csv');
  expect(await shown('SELECT job_id, samples, coverage, energy_kwh FROM job_summary')).toEqual([
    ['7', '0', '0.0', null],
  ]);
});
