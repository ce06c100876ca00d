import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { ParquetViewer } from '../../src/notebook/parquet/viewer';
import { SchemaEditor } from '../../src/notebook/schema/editor';
import { previewRows } from '../../src/protocol/tableRows';
import { tempFolder } from '../support/files';
import { openNotebook, sql, step } from '../support/notebook';
import { SMALL } from '../support/smallTrace';
import { writeParquet } from '../support/tables';
import { LAB, LAB_SCHEMA } from '../unit/schema/samples';
import { ENERGY, WATT_HOURS } from '../unit/faults/support';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');
const onLinux = test.skipIf(!existsSync('/proc/self/fd'));
const count = (what) => readdirSync(`/proc/self/${what}`).length;

onLinux('500 runs leave memory, connections, open files and scratch files as they were', async () => {
  const scratch = tempFolder();
  const cells = {
    load: step('load: [jobs.csv, samples.csv]'),
    energy: sql(ENERGY),
    wide: sql('SELECT range, range::VARCHAR FROM range(50_000)'),
    file: sql("COPY (FROM samples) TO 'copy.parquet'; FROM 'copy.parquet'"),
    chart: {
      kind: 'yaml chart',
      text: '{data: {table: samples}, mark: line, encoding: {x: {field: timestamp}, y: {field: power}}}',
    },
    small: sql('SELECT 1'),
    failing: sql("SELECT error('no')"),
  };
  const book = openNotebook(cells, { files: SMALL, limits: { threads: 1, scratch } });
  // The costly cells get fewer turns.
  const turns = { load: 1, energy: 2, chart: 4, file: 8, wide: 10, small: 50, failing: 25 };
  const round = Object.entries(turns).flatMap(([id, count]) => Array(count).fill(id));
  const after = async (rounds) => {
    for (const id of Array(rounds).fill(round).flat()) {
      await book.run(id).catch((error) => expect(error.message).toBe('no'));
    }
    const [duckdb] = await book.peek(`SELECT (FROM duckdb_connection_count()) AS connections,
      (SELECT count(*) FROM duckdb_tables()) AS tables, (SELECT sum(memory_usage_bytes) FROM duckdb_memory()) AS bytes`);
    collect();
    const { heapUsed, rss } = process.memoryUsage();
    const { bytes, ...counts } = duckdb;
    return {
      bytes,
      heapUsed,
      rss,
      counts: { ...counts, files: count('fd'), scratch: readdirSync(scratch, { recursive: true }).length },
    };
  };
  const [warm, late] = [await after(1), await after(5)];
  expect(late.counts).toEqual(warm.counts);
  // One leaked result of `wide` is over 1 MB, and there are fifty.
  expect(late.bytes - warm.bytes).toBeLessThan(1e6);
  expect(late.heapUsed - warm.heapUsed).toBeLessThan(5e6);
  // The allocator alone moves this up and down by some 80 MB.
  expect(late.rss - warm.rss).toBeLessThan(160e6);
  expect(book.rows('energy')).toEqual(WATT_HOURS);
});

onLinux('ten notebooks and ten of each editor work at once, and leave nothing when closed', async () => {
  const scratch = tempFolder();
  const limits = () => ({ scratch });
  const folder = await writeParquet({ 'a.parquet': 'FROM range(5)' }, tempFolder(SMALL));
  const lab = join(tempFolder(LAB), 'lab.trace.yaml');
  const host = { limits, isTrusted: () => true, isVisible: () => true, text: () => LAB_SCHEMA, data: () => undefined };
  const ask = (editor, name, body = {}) => editor.handlers[name](body, new AbortController().signal);
  const before = [count('fd'), count('task')];

  const use = async (index) => {
    const cells = {
      load: step('load: [jobs.csv, samples.csv]'),
      keep: step('checkpoint: job_summary'),
      energy: sql(ENERGY),
      own: sql(`CREATE TABLE own AS SELECT ${index}; FROM own`),
    };
    const book = openNotebook(cells, { folder, limits: limits() });
    const [viewer, editor] = [new ParquetViewer(join(folder, 'a.parquet'), host), new SchemaEditor(lab, host)];
    const close = () => Promise.all([book.close(), viewer.close(), editor.close()]);
    onTestFinished(close);
    const [opened, preview] = await Promise.all([
      ask(viewer, 'parquetOpen'),
      ask(editor, 'schemaPreview', { kind: 'model', name: 'jobs' }),
      book.runAll(),
    ]);
    expect([book.rows('energy'), book.rows('own')]).toEqual([WATT_HOURS, [[String(index)]]]);
    expect(previewRows(opened.table).join()).toBe('0,1,2,3,4');
    expect(previewRows(preview.table)).not.toEqual([]);
    return close;
  };
  const closers = await Promise.all(Array.from({ length: 10 }, (_, index) => use(index)));
  expect(readdirSync(scratch)).toHaveLength(30);
  await Promise.all(closers.map((close) => close()));
  expect(readdirSync(scratch)).toEqual([]);
  expect([count('fd'), count('task')]).toEqual(before);
});
