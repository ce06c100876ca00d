import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fixedWidth, loaded } from '../../support/sacct';

const GIB = 2 ** 30;
const table = (...lines) => lines.map((line) => line.split('|'));
const text = (rows, delimiter = '|', end = '') => rows.map((cells) => `${cells.join(delimiter)}${end}\n`).join('');
const sacct = (...lines) => ({ 'jobs.txt': lines.join('\n') });

describe('every shape gives the same jobs', () => {
  const ROWS = table(
    'JobID|JobName|User|State|Start|End|ElapsedRaw|TimelimitRaw|NNodes|NCPUS|AllocTRES|TotalCPU|MaxRSS|NodeList',
    '12_3|café "x|ann|FAILED|2024-03-13T14:00:00|2024-03-13T15:00:00|3600|90|2|8|cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=4G|22:53.500||n[1-2]',
    '12_3.batch|batch||FAILED|2024-03-13T14:00:00|2024-03-13T15:00:01|3601||1|4|cpu=4|00:53.500|1024K|n1',
    '12_3.0|app||FAILED|2024-03-13T14:00:05|2024-03-13T15:00:00|3595||2|8|cpu=8|22:00.000|1.50G|n[1-2]',
  );
  const COLUMNS = ROWS[0].join();
  const epoch = (cell) => (/^2024/.test(cell) ? Date.parse(`${cell}Z`) / 1000 : cell);

  /** `wrap` gives a number the form that it has in some release. */
  const json = (wrap, list, stepId) => {
    const time = (from, to, seconds, microseconds) => ({
      start: from,
      end: to,
      elapsed: 3600,
      limit: wrap(90),
      total: { seconds, microseconds },
    });
    const step = (id, seconds, count) => ({
      step: { id: stepId(id), name: 'x' },
      state: list('FAILED'),
      time: time(wrap(1710338400), wrap(1710342000), seconds, 0),
      tres: { requested: { max: [{ type: 'mem', name: null, count }] } },
    });
    const allocated = [
      ['cpu', '', 8],
      ['mem', '', 4096],
      ['energy', '', -2],
      ['gres', 'gpu', 2],
      ['gres', 'gpu:a100', 2],
    ].map(([type, name, count]) => ({ type, name, count }));
    const job = {
      allocation_nodes: 2,
      job_id: 15,
      array: { job_id: 12, task_id: wrap(3), task: null },
      het: { job_id: 0, job_offset: null },
      name: 'café "x',
      user: 'ann',
      nodes: 'n[1-2]',
      state: { current: list('FAILED') },
      time: time(1710338400, 1710342000, 1373, 500_000),
      tres: { allocated },
      steps: [step('batch', 53, 2 ** 20), step(0, 1320, 1.5 * GIB)],
    };
    return JSON.stringify({ meta: { command: ['sacct'] }, errors: [], jobs: [job] }, null, 1);
  };
  const wrapped = (number) => ({ set: true, infinite: false, number });
  const same = (value) => value;

  test.each([
    ['-P', 'a.txt', text(ROWS)],
    ['-p', 'a.txt', text(ROWS, '|', '|')],
    ['--delimiter ^|^', 'a.txt', text(ROWS, '^|^')],
    ['--delimiter ;', 'a.txt', text(ROWS, ';')],
    ['epoch times', 'a.txt', text(ROWS.map((cells) => cells.map(epoch)))],
    ['offsets', 'a.txt', text(ROWS).replace(/T1(\d)(:\d\d:\d\d)/g, (_, hour, rest) => `T1${+hour + 2}${rest}+0200`)],
    ['-n', 'a', text(ROWS.slice(1)), COLUMNS],
    ['-n -p --delimiter |#', 'a', text(ROWS.slice(1), '|#', '|#'), COLUMNS],
    ['-n, with blank cells after each row', 'a.csv', text(ROWS.slice(1), ';', ';;;'), COLUMNS],
    ['gzipped', 'a.gz', gzipSync(text(ROWS, '|#'))],
    ['in Latin-1, with mixed line ends', 'a.txt', Buffer.from(text(ROWS).replace('\n', '\r\n  \n'), 'latin1')],
    ['with a renamed id', 'a.txt', text(ROWS).replace('JobID', 'Job ID')],
    ['with a row of totals and a NUL', 'a.txt', `${text(ROWS).replace('app', 'a\0')}Total${'|'.repeat(9)}20||||\n`],
    ['twice over', 'a.txt', text([...ROWS, ...ROWS])],
    ['typed with spaces', 'a.txt', text(ROWS, ' | ')],
    ['fixed width', 'a.txt', fixedWidth(ROWS, [12, 10, 9, 10, 19, 19, 10, 10, 8, 10, 60, 10, 10, 15])],
    ['JSON of 21.08', 'a.json', json(same, same, same)],
    ['JSON of 23.02', 'a.json', json(wrapped, same, (id) => ({ job_id: 15, step_id: id }))],
    ['JSON of 23.11, gzipped', 'a.json.gz', gzipSync(json(wrapped, Array.of, (id) => `15.${id}`))],
  ])('%s', async (_, name, content, columns) => {
    const { shown } = await loaded({ [name]: content }, { columns });
    expect(
      await shown(`SELECT job_id, JobName, "user", state, start_time, end_time, node_count, cores, gpus, host_list,
        cpu_seconds, max_rss_bytes, requested_memory_bytes, time_limit_seconds FROM jobs`),
    ).toEqual([
      [
        '12_3',
        'café "x',
        'ann',
        'FAILED',
        '2024-03-13 14:00:00',
        '2024-03-13 15:00:00',
        2,
        8,
        2,
        'n[1-2]',
        1373.5,
        1.5 * GIB,
        4 * GIB,
        5400,
      ].map(String),
    ]);
  });

  test.each([COLUMNS, undefined])('but fixed width with no header is refused as such: %#', async (columns) => {
    const lines = fixedWidth(ROWS, [12, 10, 9, 10, 19, 19, 10, 10, 8, 10, 60, 10, 10, 15]).toString().split('\n');
    await expect(loaded({ 'a.txt': lines.slice(2).join('\n') }, { columns })).rejects.toThrow('Export it without -n');
  });

  test('the completion log, which has no use', async () => {
    const line = (id, name, more) =>
      `JobId=${id} UserId=ann(1001) GroupId=lab(50) Name=${name} JobState=COMPLETED Partition=gpu TimeLimit=90 ` +
      `StartTime=2024-03-13T14:00:00 EndTime=2024-03-13T15:00:00 NodeList=n[1-2] NodeCnt=2 ProcCnt=8 WorkDir=/my runs ${more}\n`;
    const newer =
      'ReservationName= Tres=cpu=8,mem=4G,gres/gpu=2 Account=bio QOS= ArrayJobId=12 ArrayTaskId=3 ExitCode=0:0 ';
    const { shown } = await loaded({ jobcomp: line(7, 'two\nlines', '') + line(15, 'a Account=b JobState=c', newer) });
    expect(
      await shown(`SELECT job_id, JobName, "user", account, state, WorkDir, gpus, cpu_seconds, max_rss_bytes,
        requested_memory_bytes, time_limit_seconds FROM jobs ORDER BY JobIDRaw`),
    ).toEqual([
      ['7', 'two\nlines', 'ann', null, 'COMPLETED', '/my runs', null, null, null, null, '5400'],
      ['12_3', 'a Account=b JobState=c', 'ann', 'bio', 'COMPLETED', '/my runs', '2', null, null, `${4 * GIB}`, '5400'],
    ]);
    await expect(loaded({ jobcomp: line(7, 'x', '') + 'JobId=8 UserId=a' })).rejects.toThrow('line 2 is not a whole');
  });
});

describe('use', () => {
  const HEADER = 'JobID|State|Start|End|TotalCPU|MaxRSS';
  const USE = 'SELECT job_id, cpu_seconds, max_rss_bytes FROM jobs ORDER BY run_id';

  test('is unknown without steps or while running, and zero only where it was measured', async () => {
    const { shown } = await loaded(
      sacct(
        HEADER,
        '1|COMPLETED|1710338400|1710342000|00:00:00|',
        '2|RUNNING|1710338400|Unknown|00:01.000|',
        '3|COMPLETED|1710338400|1710342000|00:00:00|',
        '3.batch|COMPLETED|1710338400|1710342000|00:00:00|4096',
        '4|COMPLETED|1710338400|1710342000|00:00:00|',
        '4.0|COMPLETED|1710338400|1710342000|10000-00:00:01|',
        '4.1|COMPLETED|1710338400|1710342000|01:00:00|',
        '4.1|COMPLETED|1710338400|1710342000|01:00:00|',
      ),
    );
    expect(await shown(USE)).toEqual([
      ['1', null, null],
      ['2', null, null],
      ['3', '0.0', '4096'],
      ['4', '864003601.0', null],
    ]);
  });

  test('goes to the run that a step was in, from any of the files', async () => {
    const { shown, notes } = await loaded({
      'feb.txt': `${HEADER}\n5|REQUEUED|1710000000|1710000100|01:00.000|\n5.0|FAILED|1710000001|1710000100|01:00.000|9K
5|RUNNING|1710000200|Unknown|00:00:00|\n5.0|COMPLETED|1710000201|1710000300|00:01.000|2K`,
      'mar.txt': `${HEADER}\n5|COMPLETED|1710000200|1713000000|00:03.000|\n5.1|COMPLETED|1712999000|1713000000|00:02.000|1K
6.0|COMPLETED|1712999000|1713000000|00:02.000|1K`,
    });
    expect(await shown(USE)).toEqual([
      ['5', '60.0', '9216'],
      ['5', '3.0', '2048'],
    ]);
    expect(notes).toContainEqual(expect.stringContaining('1 step had no job'));
  });
});

test('requests and energy are read in each of their spellings', async () => {
  const { shown } = await loaded(
    sacct(
      'JobID|Start|End|NNodes|NCPUS|ReqMem|Timelimit|ConsumedEnergy|AllocTRES',
      ...[
        '3000Mc|1-00:00:00|1.50K|gres/gpu:a=1,gres/gpu:b=2',
        '64Gn|UNLIMITED|0|cpu=8,gres/gpumem=4G,gres/gpuutil=9',
        '62.50G|Partition_Limit|18446744073709551614|',
        '2147486648Mn|00:30:00||',
        '0n|INVALID||',
      ].map((cells, index) => `${index + 1}|1710338400|1710342000|2|8|${cells}`),
    ),
  );
  expect(
    await shown(
      'SELECT requested_memory_bytes >> 20, time_limit_seconds, consumed_joules, gpus FROM jobs ORDER BY run_id',
    ),
  ).toEqual([
    ['24000', '86400', '1500', '3'],
    ['131072', null, null, '0'],
    ['64000', null, null, null],
    ['24000', '1800', null, null],
    [null, null, null, null],
  ]);
});

test('a job holds its nodes through suspension, but not for years past its limit or without running', async () => {
  const { shown, notes } = await loaded(
    sacct(
      'JobID|State|Start|End|Elapsed|Suspended|TimelimitRaw|NodeList',
      '1+0|RUNNING|1710338400|Unknown|00:10:00|00:05:00|60|n1',
      '1+0.0+0|RUNNING|1710338400|Unknown|00:10:00|00:05:00||n1',
      '1+1|RUNNING|1710338400|Unknown|900-00:00:00|00:00:00|60|n2',
      '3|CANCELLED by 7|1710338400|1710338400|00:00:00|00:00:00|60|None assigned',
    ),
  );
  expect(await shown('SELECT job_id, epoch(end_time - start_time) FROM allocations ORDER BY 1')).toEqual([
    ['1+0', '900.0'],
    ['1+1', '3600.0'],
  ]);
  expect(await shown('SELECT job_id FROM jobs WHERE start_time IS NULL')).toEqual([['3']]);
  expect(notes).toContainEqual(expect.stringContaining('runaway'));
});

test('an export with Elapsed in place of End has ends', async () => {
  const { shown } = await loaded(sacct('JobID|State|Start|Elapsed', '1|FAILED|2024-03-10T01:30:00|01:00:00'), {
    timezone: 'America/Chicago',
  });
  expect(await shown('SELECT end_time FROM jobs')).toEqual([['2024-03-10 08:30:00']]);
});

test('monthly exports give each job once, and ids of other clusters or times stay apart', async () => {
  const header = 'JobID|Cluster|State|Submit|Start|End';
  const { shown } = await loaded({
    'jan.txt': `${header}\n1|a|PENDING|1700000000|Unknown|Unknown\n1|b|PENDING|1700000000|Unknown|Unknown
2_[1-9:2%2]|a|PENDING|1700000000|Unknown|Unknown\n3|a|FAILED|1600000000|1600000000|1600000001`,
    'feb.txt': `${header}\n1|a|COMPLETED|1700000000|1703000000|1703000001\n2_1|a|FAILED|1700000000|1703000000|1703000001
2_[3-9:2%2]|a|PENDING|1700000000|Unknown|Unknown\n3|a|TIMEOUT|1703000000|1703000000|1703000001`,
  });
  expect(await shown('SELECT job_id, Cluster, state, array_tasks FROM jobs ORDER BY ALL')).toEqual([
    ['1', 'a', 'COMPLETED', null],
    ['1', 'b', 'PENDING', null],
    ['2_1', 'a', 'FAILED', '1'],
    ['2_[3-9:2%2]', 'a', 'PENDING', '4'],
    ['3', 'a', 'FAILED', null],
    ['3', 'a', 'TIMEOUT', null],
  ]);
});

describe('delimiters and line breaks in values', () => {
  const TIMES = '1710338400|1710342000';

  test.each([
    ['JobID|JobName|Start|End|MaxRSS', (id, name) => `${id}|${name}|${TIMES}|`],
    ['JobID|Start|End|JobName', (id, name) => `${id}|${TIMES}|${name}`],
    ['JobName|JobID|Start|End', (id, name) => `${name}|${id}|${TIMES}`],
    ['JobID|JobName|Start|End|Comment', (id, name) => `${id}|${name}|${TIMES}|x|y`],
  ])('belong to the name in %s', async (header, line) => {
    for (const names of [
      ['a|b', '||', 'c'],
      ['a\nb|c', 'd', 'e\nf\ng'],
    ]) {
      const { shown } = await loaded(sacct(header, ...names.map((name, index) => line(index + 1, name))));
      expect((await shown('SELECT JobName FROM jobs ORDER BY run_id')).flat()).toEqual(names);
    }
  });

  test('are reported where two fields could hold them', async () => {
    const { shown, notes } = await loaded(
      sacct('JobID|JobName|Comment|Start|End', `1|a|b|${TIMES}`, `2|a|b|c|${TIMES}`),
    );
    expect(await shown('SELECT JobName, Comment, hour(end_time) FROM jobs ORDER BY run_id')).toEqual([
      ['a', 'b', '15'],
      [null, null, '15'],
    ]);
    expect(notes).toEqual([expect.stringMatching(/first on line 3.*--delimiter/)]);
  });
});

describe('values that were cut short', () => {
  const WIDTHS = [12, 10, 9, 10, 10, 10, 10, 15];
  const HEADER = 'JobID|JobName|User|State|Start|End|MaxRSS|NodeList';

  test('are mended where they can be, and otherwise reported with the command', async () => {
    const rows = table(
      HEADER,
      '16325776_100|abcdefghé-long|ann|OUT_OF_MEMORY|1710338400|1710342000||node[001-004,009]',
      '16325776_100.batch|batch||CANCELLED|1710338400|1710342000|2K|node001',
      '471100000|b|ann|CANCELLED by 5012|1710338400|1710342000||node001',
      '471100000.batch|batch||CANCELLED|1710338400|1710342000|3K|node001',
    );
    const { shown, notes } = await loaded({ 'jobs.txt': fixedWidth(rows, WIDTHS) });
    expect(await shown('SELECT job_id, JobName, state, max_rss_bytes, host_list FROM jobs ORDER BY 1')).toEqual([
      ['16325776_100', 'abcdefgh+', 'OUT_OF_MEMORY', '2048', null],
      ['471100000', 'b', 'CANCELLED', '3072', 'node001'],
    ]);
    expect(notes).toContainEqual(
      expect.stringMatching(/1 of JobName, 1 of NodeList.*sacct -a -D -P .* -o JobID,JobName,User,/),
    );
  });

  test("are refused in a job's id", async () => {
    const rows = table(HEADER, '16325776_1000|a|ann|FAILED|1710338400|1710342000||n1');
    await expect(loaded({ 'jobs.txt': fixedWidth(rows, WIDTHS) })).rejects.toThrow(
      /line 3 has the id 16325776_10\+.*sacct -a/,
    );
  });

  test("are reported in an array's tasks", async () => {
    const { shown, notes } = await loaded(sacct('JobID|Start|End', '8_[1,3,5...]|Unknown|Unknown'));
    expect(await shown('SELECT array_tasks FROM jobs')).toEqual([[null]]);
    expect(notes).toEqual([expect.stringContaining('SLURM_BITSTR_LEN=0')]);
  });
});

test.each([
  ['JobID|JobName|State\n1|a|FAILED', /no Start and End.*sacct -a/],
  [fixedWidth(table('JobID|State', '1|FAILED'), [12, 10]), /no Start and End.*sacct -a/],
  ['JobID|Start|End\n1|Ystday 14:05|14:06:00', /Ystday.*SLURM_TIME_FORMAT=%s/],
  ['JobID|Start|End|JobName\n1|1710338400|1710342000|a\n2|17103', 'line 3 has 2 fields where 4'],
  ['JobID|JobName|Start|End\n1|a\n2|b|1710338400|1710342000', 'line 2 has 2 fields where 4'],
  ['JobID|Start|End\n1|1710338400|1710342000|x', 'line 2 has 4 fields where 3'],
  [`JobID|JobName|Start|End\n1|${'a\n'.repeat(1001)}`, 'over 1,000 line breaks'],
  [`JobID|JobName|Start|End\n1|${'a'.repeat(3e6)}`, 'line of over 2 MB'],
  ['{"jobs": [{"allocation_nodes": 1, "name": "a', 'not whole JSON'],
  ['{"jobs": [{"allocation_nodes": 1,, }]}', /jobs.txt cannot be read. Malformed JSON/],
  ['{"jobs": [], "meta": {"slurm": {"version": {}}}, "errors": [{"error": "Access denied"}]}', 'Access denied'],
  ['{"jobs": [{"accrue_time": 0, "job_state": ["RUNNING"]}]}', 'sacct --json'],
])('a faulty export is refused with the cause: %#', async (content, cause) => {
  await expect(loaded({ 'jobs.txt': content })).rejects.toThrow(cause);
});
