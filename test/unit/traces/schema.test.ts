import fc from 'fast-check';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'prettier';
import { describe, expect, test } from 'vitest';
import { parseSchema } from '../../../src/notebook/schema/schemaFile';
import { jsonSchema } from '../../../src/traces/schema/validate';
import { root } from '../../support/files';
import { openSession } from '../../support/session';

/** The example of the manual, so that it is known to work. */
const SCHEMA = /```yaml\n(version: 1\n.*?)```/s.exec(readFileSync(join(root, 'docs/schemas.md'), 'utf8'))[1];
const FILES = {
  'lab.trace.yaml': SCHEMA,
  'data/runs.csv':
    'Run,Owner,Began,Finished,Outcome\n1,ada,2024-03-01 10:00:00,2024-03-01 10:02:00,ok\n2,bo,2024-03-01 10:01:00,2024-03-01 10:03:00,crashed\n',
  'data/placements.jsonl':
    '{"run":1,"box":"a","threads":3}\n\n{"run":2,"box":"a","threads":1,"note":{"why":"spare"}}\n{"run":2,"box":"b","threads":8}\n',
  // 09:00 UTC is 10:00 in Amsterdam.
  'data/meter-1.csv': 'a,1709283600000,0.4\na,1709283660000,0.8\na,1709283720000,0.2\n',
  'data/meter-2.csv': 'b,1709283660000,-1\nb,1709283720000,0.3\n',
};

async function loaded(changes = {}) {
  const session = await openSession({ ...FILES, ...changes });
  const outputs = await session.step({ load: { paths: 'data', schema: 'lab.trace.yaml' } });
  return { ...session, notes: outputs.filter(({ kind }) => kind === 'note').map(({ text }) => text) };
}

describe('a schema of the user', () => {
  test('maps CSV, JSON Lines and headerless files onto the model', async () => {
    const { rows } = await loaded();
    expect(await rows('SELECT job_id, "user", state, start_time::VARCHAR AS start FROM jobs ORDER BY 1')).toEqual([
      { job_id: '1', user: 'ada', state: 'COMPLETED', start: '2024-03-01 09:00:00' },
      { job_id: '2', user: 'bo', state: 'FAILED', start: '2024-03-01 09:01:00' },
    ]);
    expect(await rows('SELECT job_id, node, minute(timestamp) AS m, kw, share FROM job_samples ORDER BY ALL')).toEqual([
      { job_id: '1', node: 'a', m: 0, kw: 0.4, share: 1 },
      { job_id: '1', node: 'a', m: 1, kw: 0.8, share: 0.75 },
      { job_id: '2', node: 'a', m: 1, kw: 0.8, share: 0.25 },
      { job_id: '2', node: 'a', m: 2, kw: 0.2, share: 1 },
      { job_id: '2', node: 'b', m: 1, kw: null, share: 1 },
      { job_id: '2', node: 'b', m: 2, kw: 0.3, share: 1 },
    ]);
    const [{ kwh }] = await rows("SELECT energy_kwh AS kwh FROM job_summary WHERE job_id = '1'");
    expect(kwh).toBeCloseTo((0.4 + 0.8 * 0.75) / 60, 9);
    expect(await rows("SELECT note FROM placements WHERE note <> ''")).toEqual([{ note: '{"why":"spare"}' }]);
  });

  test('reads Parquet as it reads text', async () => {
    const text = await loaded();
    const { run, step, rows } = await openSession({ ...FILES, 'lab.trace.yaml': SCHEMA.replace('*.csv', '*') });
    await run(
      'sql cell',
      `COPY (FROM 'data/runs.csv') TO 'runs.parquet'; COPY (FROM 'data/placements.jsonl') TO 'placements.parquet';
      COPY (FROM read_csv('data/meter-*.csv', names = [box, taken, kw])) TO 'meter-all.parquet'`,
    );
    await step({
      load: { paths: ['runs.parquet', 'placements.parquet', 'meter-all.parquet'], schema: 'lab.trace.yaml' },
    });
    const query = 'SELECT job_id, node, timestamp, kw, share FROM job_samples ORDER BY ALL';
    expect(await rows(query)).toEqual(await text.rows(query));
  });

  test("keeps a table that has one of the model's names apart from it", async () => {
    const { rows, step } = await loaded({ 'lab.trace.yaml': SCHEMA.replace(/\bruns\b/g, 'jobs') });
    await step({ load: { paths: 'data', schema: 'lab.trace.yaml' } });
    expect(await rows('SELECT outcome FROM source_jobs ORDER BY run')).toEqual([
      { outcome: 'ok' },
      { outcome: 'crashed' },
    ]);
    expect(await rows('SELECT count(*) AS n FROM allocations')).toEqual([{ n: 3 }]);
  });

  test('computes columns from the file and the row', async () => {
    const computed = '      - { name: place, type: VARCHAR, sql: "parse_filename(file_path) || \':\' || file_row" }\n';
    const { rows } = await loaded({ 'lab.trace.yaml': SCHEMA.replace(/^.*name: kw.*\n/m, (line) => line + computed) });
    expect(await rows('SELECT place FROM meter WHERE kw = 0.3')).toEqual([{ place: 'meter-2.csv:1' }]);
  });

  test('reports allocations that cannot be placed', async () => {
    const { notes } = await loaded({
      'data/placements.jsonl': '{"run":1,"box":"a","threads":1}\n{"run":9,"box":"a"}\n',
    });
    expect(notes.join()).toContain('1 allocation with no known job');
  });

  test.each([
    [
      { 'data/meter-2.csv': 'b,1709283660000,1\n\nb,1709283720000,high\n' },
      /meter-2.csv, line 3, column kw holds "high"/,
    ],
    [{ 'data/placements.jsonl': '{"run":1,"box":"a","threads":1.5}\n' }, /jsonl, line 1, column threads holds "1.5"/],
    [{ 'data/placements.jsonl': '{"run":1}\n\n{"run":\n' }, /placements.jsonl, line 3 is not a JSON object/],
    [
      { 'data/runs.csv': 'run,owner,began\n1,ada,2024-03-01 10:00:00\n' },
      /runs.csv is named for .* lacks finished, outcome/,
    ],
    [{ 'data/meter-2.csv': 'b,1\n' }, /meter-2.csv is named for the table meter .* 3 columns/],
    [{ 'data/runs.csv': FILES['data/runs.csv'].replace('2,bo', '1,bo') }, /Several jobs go by "1"/],
    [
      { 'lab.trace.yaml': SCHEMA.replace('user: owner', 'user: ownr') },
      /In the schema Lab cluster, model.jobs: .*ownr/,
    ],
    [
      { 'lab.trace.yaml': SCHEMA.replace('unit: kW', 'unit: hp') },
      /lab.trace.yaml:\d+: tables.2.columns.2.unit must be one of W/,
    ],
    [{ 'lab.trace.yaml': SCHEMA.replace('timezone', 'time_zone') }, /lab.trace.yaml:3: time_zone is no key/],
    [{ 'lab.trace.yaml': SCHEMA.replace('version: 1', 'version: 2') }, /needs a newer hpcnb/],
    [{ 'lab.trace.yaml': SCHEMA.replace('user: owner', 'user: 1); DROP TABLE t; --') }, /more than one statement/],
  ])('names the cause of a mistake, %#', (changes, message) => expect(loaded(changes)).rejects.toThrow(message));
});

describe('times of the user', () => {
  /** `columns` follow an id, and `jobs` maps more than that. */
  async function jobTimes(columns, row, jobs, more = {}) {
    const schema = {
      name: 'x',
      tables: [{ name: 'r', columns: [{ name: 'id', type: 'VARCHAR' }, ...columns] }],
      model: { jobs: { from: 'r', job_id: 'id', ...jobs } },
      ...more,
    };
    const { step, shown } = await openSession({
      's.trace.yaml': JSON.stringify(schema),
      'r.csv': `id,${columns.map(({ name }) => name)}\n1,${row}\n`,
    });
    await step({ load: { paths: 'r.csv', schema: 's.trace.yaml' } });
    return (await shown('SELECT start_time::VARCHAR FROM jobs')).join();
  }
  const count = (name, unit) => ({ name, type: 'BIGINT', unit });
  const dated = (format) => [
    { name: 'day', type: 'DATE', format },
    { name: 'clock', type: 'TIME' },
  ];
  const amsterdam = { timezone: 'Europe/Amsterdam' };

  test.each([
    [[count('t', 'ms'), count('d', 'ms')], '1709283540000,60000', { start_time: 't + d' }],
    [[count('t', 'ms'), count('d', 's')], '1709283540000,60', { start_time: 't / 1000 + d' }],
    [[count('t', 'ms')], '1709283600000', { start_time: 'epoch_ms(t)' }],
    [[count('t', 's')], '1709283600\nTotal,1709283600', { start_time: 't' }],
    [[{ name: 't', type: 'TIMESTAMP', unit: 'min' }], '28488060', { start_time: 't' }],
    [dated('%d/%m/%y'), '01/03/24,10:00:00', { start_time: 'day + clock' }],
    [dated(), '2024-03-01,10:00:00', { from: 'SELECT * FROM r', start_time: 'day + clock' }],
  ])('keep their unit and zone, %#', async (columns, row, jobs) =>
    expect(await jobTimes(columns, row, jobs, amsterdam)).toBe('2024-03-01 09:00:00'),
  );

  test.each([
    [[count('t', 'ms'), count('d', 's')], '1,1', { start_time: 't + d' }, /start_time could be in ms or in s/],
    [[count('t')], '1709283600000', { start_time: 't' }, /start_time is too large for seconds/],
    [dated(), '01/03/24,10:00:00', {}, /line 2, column day .* Give the column a format/],
    [[count('t')], '1', { others: ['u'] }, /others names u, which is no column/],
  ])('are not guessed, %#', (columns, row, jobs, message) =>
    expect(jobTimes(columns, row, jobs)).rejects.toThrow(message),
  );
});

test('tables with the same columns go by the names of files, and Parquet has invalid times', async () => {
  const columns = [{ name: 'at', type: 'TIMESTAMP', invalid: ['1970-01-01'] }];
  const tables = ['cpu', 'cpu_temp'].map((name) => ({ name, columns }));
  const { run, step, shown } = await openSession({
    's.trace.yaml': JSON.stringify({ name: 'x', tables }),
    'other.csv': 'at\n2024-03-01\n',
  });
  await run('sql cell', `COPY (SELECT TIMESTAMP '1970-01-01' AS "at") TO 'cpu_temp-1.parquet'`);
  await step({ load: { paths: 'cpu_temp-1.parquet', schema: 's.trace.yaml' } });
  expect(await shown('FROM cpu_temp')).toEqual([[null]]);
  await expect(step({ load: { paths: 'other.csv', schema: 's.trace.yaml' } })).rejects.toThrow(
    'could be cpu or cpu_temp',
  );
});

test('the built-in schemas are valid', () => {
  const folder = join(root, 'src/traces');
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.trace.yaml'));
  expect(files).not.toEqual([]);
  for (const name of files) expect(parseSchema(readFileSync(join(folder, name), 'utf8')).problems, name).toEqual([]);
});

test('a damaged schema gives problems with a place, and never an exception', () => {
  const edit = fc.tuple(fc.nat(SCHEMA.length), fc.nat(30), fc.string({ unit: fc.constantFrom(...'{}[]:,-&*!\n "a1') }));
  fc.assert(
    fc.property(edit, ([at, cut, put]) => {
      const text = SCHEMA.slice(0, at) + put + SCHEMA.slice(at + cut);
      const { schema, problems } = parseSchema(text);
      expect(!!schema || problems.length > 0).toBe(true);
      for (const { span } of problems) expect(span?.start ?? 0).toBeLessThanOrEqual(text.length);
    }),
    { seed: 7, numRuns: 200 },
  );
});

test('the shipped JSON Schema is that of the grammar', async () => {
  const text = await format(JSON.stringify(jsonSchema()), { parser: 'json', printWidth: 120 });
  await expect(text).toMatchFileSnapshot(join(root, 'syntaxes/trace.schema.json'));
});

test('an invalid number past 2^53 is NULL, and a computed column may end in a comment', async () => {
  const { step, shown } = await openSession({
    'sizes.csv': 'bytes\n5\n9223372036854775807\n',
    'a.trace.yaml': `name: a
tables:
  - name: sizes
    columns:
      - {name: bytes, type: BIGINT, invalid: [9223372036854775807]}
      - {name: bits, type: BIGINT, sql: 'bytes * 8 -- of a byte'}`,
  });
  await step({ load: { paths: 'sizes.csv', schema: 'a.trace.yaml' } });
  expect(await shown('FROM sizes')).toEqual([
    ['5', '40'],
    [null, null],
  ]);
});

test.each([
  ['zone,w,spare\n,[W],kWh\na,1,5\nb,2,\nTotal,3,5\n', 'a 1,b 2', ['units', 'totals']],
  ['zone;w;spare\n;;%\na;1,5;5\nb;2;6\nSum;3,5;\n', 'a 1.5,b 2', ['units', 'totals']],
  ['zone,w,spare\ns,,\nb,2,\ntotal,9,\n', 's,b 2,total 9', []],
])(
  "a spreadsheet's units and totals are left out, and records that look like them are not, %#",
  async (text, kept, kinds) => {
    const columns = [
      { name: 'zone', type: 'VARCHAR' },
      { name: 'w', type: 'DOUBLE' },
    ];
    const { step, rows } = await openSession({
      's.trace.yaml': JSON.stringify({ name: 'x', tables: [{ name: 'zones', columns }] }),
      'zones.csv': text,
    });
    const outputs = await step({ load: { paths: 'zones.csv', schema: 's.trace.yaml' } });
    expect((await rows('FROM zones')).map(({ zone, w }) => `${zone} ${w ?? ''}`.trim()).join()).toBe(kept);
    expect(JSON.stringify(outputs).match(/(?<=Left out the row of )\w+/g) ?? []).toEqual(kinds);
  },
);
