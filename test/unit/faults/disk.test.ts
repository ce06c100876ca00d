import { lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import tar from 'tar-stream';
import { expect, test } from 'vitest';
import { replaceContent } from '../../../src/engine/replaceFile';
import { cli } from '../../support/cli';
import { tempFolder } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';
import { openSession } from '../../support/session';
import { SMALL } from '../../support/smallTrace';
import { gridOf } from '../../support/tables';
import { contents, ENERGY, readOnly, smallDisk, WATT_HOURS } from './support';

const FULL = /No space left on device/i;
const LOAD = 'load: [jobs.csv, samples.csv]';

test.for([undefined, 'batsim', 'hpc-pack'])(
  'a full disk fails an export (%s), keeps the one before, and lets it be tried again',
  async (format, context) => {
    const disk = smallDisk(context);
    const { step, shown } = await openSession(SMALL);
    const write = () => step({ export: { format, to: join(disk.folder, 'out') } });
    await step(LOAD);
    await write();
    const before = contents(join(disk.folder, 'out'));
    await step({ load: ['jobs.csv', 'samples.csv'], join: { tolerance: 1 } });
    // The disk runs out at the lock, at the manifest, and at the first rows.
    for (const pages of [0, 1, 2]) {
      disk.fill(pages * 4096);
      await expect(write()).rejects.toThrow(FULL);
      disk.free();
      expect(contents(join(disk.folder, 'out'))).toEqual(before);
    }
    await write();
    expect(readdirSync(disk.folder)).toEqual(['out']);
    expect(await shown(ENERGY)).toEqual(WATT_HOURS);
  },
);

test("a full disk keeps the file that a grid's export or a report would replace", async (context) => {
  const disk = smallDisk(context);
  const path = join(disk.folder, 'old');
  writeFileSync(path, 'precious');
  disk.fill();
  const { session, run, folder } = await openSession(
    { 'n.hpcnb': '# A' },
    { dialogs: { chooseFile: async () => path } },
  );
  const [output] = await run('sql cell', 'FROM range(10_000)');
  for (const format of ['csv', 'parquet'])
    await expect(gridOf(session.handlers, output).ask('tableExport', { format })).rejects.toThrow(FULL);
  const report = await cli(['run', join(folder, 'n.hpcnb'), '--html', path]);
  expect(report).toMatchObject({ status: 1, stderr: expect.stringMatching(FULL) });
  disk.free();
  expect(contents(disk.folder)).toEqual({ old: 'precious' });
});

test.skipIf(process.platform === 'win32')('a file that is replaced keeps its link and its mode', async () => {
  const folder = tempFolder();
  writeFileSync(join(folder, 'real'), 'old', { mode: 0o600 });
  symlinkSync('real', join(folder, 'link'));
  await replaceContent(join(folder, 'link'), 'new');
  expect(readFileSync(join(folder, 'real'), 'utf8')).toBe('new');
  expect(lstatSync(join(folder, 'real')).mode & 0o777).toBe(0o600);
});

const SORT = 'CREATE TABLE big AS SELECT hash(range) AS h FROM range(8_000_000) ORDER BY h';

test('a full scratch folder fails the query that spills, and no other', async (context) => {
  const limits = { memory: '40MB', threads: 1, scratch: smallDisk(context).folder };
  const { shown, run } = await openSession({}, { limits });
  await run('sql cell', 'CREATE TABLE kept AS SELECT 42');
  await expect(shown(SORT)).rejects.toThrow(/hpcnb\.scratch.*--scratch/s);
  expect(await shown('FROM kept')).toEqual([['42']]);
});

test('the memory limit fails the query that cannot spill, and no other', async () => {
  const { shown, step } = await openSession(SMALL, { limits: { memory: '100MB', threads: 1 } });
  await step(LOAD);
  await expect(shown('SELECT len(list(range)) FROM range(100_000_000)')).rejects.toThrow(/hpcnb\.memory.*--memory/s);
  expect(await shown(ENERGY)).toEqual(WATT_HOURS);
});

const SCHEMA = `{name: Meters, tables: [{name: meter, columns: [{name: box, type: VARCHAR}, {name: watts, type: DOUBLE}]}]}`;

test.skipIf(process.platform === 'win32')('in a read-only folder everything runs but what writes there', async () => {
  const pack = tar.pack();
  pack.entry({ name: 'meter.csv' }, 'box,watts\na,1\nb,2\n');
  pack.finalize();
  const files = { ...SMALL, 'm.trace.yaml': SCHEMA, 'meter.tar': await buffer(pack) };
  const book = openNotebook(
    {
      archive: step('load: {paths: meter.tar, schema: m.trace.yaml}'),
      total: sql('SELECT sum(watts) FROM meter'),
      load: step(LOAD),
      keep: step('checkpoint: job_summary'),
      energy: sql(ENERGY),
      export: step('export: out'),
    },
    { files },
  );
  await readOnly(book.folder, async () => {
    await expect(book.runAll()).rejects.toThrow(/permission denied.*out/);
    await book.notebook.save();
    await book.run('energy');
  });
  expect(book.rows('total')).toEqual([['3.0']]);
  expect(book.rows('energy')).toEqual(WATT_HOURS);
  expect(book.notes('keep')).toEqual([expect.stringMatching(/was not kept.*permission denied/)]);
  expect(readdirSync(book.folder).sort()).toEqual(Object.keys(files).sort());
});
