import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { literal } from '../../../src/engine/sql';
import { ParquetViewer } from '../../../src/notebook/parquet/viewer';
import { previewRows } from '../../../src/protocol/tableRows';
import { realDataTest, shared } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';
import { openSession } from '../../support/session';
import { SMALL } from '../../support/smallTrace';
import { writeParquet } from '../../support/tables';
import { ENERGY, WATT_HOURS } from './support';

/** In DuckDB 2.0.0 this raises an internal error, after which the database refuses every statement. */
const FATAL = `FROM read_parquet(${literal(shared('parquet/int96_from_spark.parquet'))}, int96_as = 'struct')`;
const STARTS_AGAIN = /Information loss.*The next run starts it again/s;

realDataTest('after an internal error of DuckDB a notebook keeps its outputs, and its next run is right', async () => {
  const book = openNotebook(
    {
      load: step('load: [jobs.csv, samples.csv]'),
      make: sql(`CREATE TABLE mine AS ${ENERGY}`),
      read: sql('FROM mine ORDER BY job_id'),
      fatal: sql(FATAL),
    },
    { files: SMALL },
  );
  for (let time = 0; time < 2; time++) {
    await expect(book.runAll()).rejects.toThrow(STARTS_AGAIN);
    await expect(book.peek('SELECT 1')).rejects.toThrow('invalidated');
    expect(book.rows('read')).toEqual(WATT_HOURS);
    expect(await book.run('read')).toEqual(['load', 'make', 'read']);
    expect(book.rows('read')).toEqual(WATT_HOURS);
  }
});

realDataTest('after one in its SQL tab, the Parquet editor reads its file again', async () => {
  const folder = await writeParquet({ 'a.parquet': 'FROM range(5)' });
  const host = { limits: () => ({}), isTrusted: () => true, isVisible: () => true };
  const viewer = new ParquetViewer(join(folder, 'a.parquet'), host);
  onTestFinished(() => viewer.close());
  const ask = (name, body = {}) => viewer.handlers[name](body, new AbortController().signal);
  await ask('parquetOpen');
  expect((await ask('parquetSql', { sql: FATAL })).error.message).toMatch(STARTS_AGAIN);
  await ask('parquetChanged');
  await ask('parquetOpen');
  expect(previewRows((await ask('parquetSql', { sql: 'SELECT count(*) FROM data' })).table)).toEqual([['5']]);
});

test('an ordinary error keeps the session, also one that ends a transaction', async () => {
  const { session, shown } = await openSession();
  await expect(shown("BEGIN; SELECT error('mine')")).rejects.toThrow(/^mine$/);
  expect(session.connection.database.isBroken).toBe(false);
});

test.each(['get_type(1)', '[get_type(1)]'])(
  '%s, whose type cannot be read, leaves the session usable',
  async (value) => {
    const { shown } = await openSession();
    for (const rows of [1, 1_000_000])
      await expect(shown(`SELECT 1, ${value} AS odd FROM range(${rows})`)).rejects.toThrow(/column odd.*::VARCHAR/);
    expect(await shown('SELECT get_type(1)::VARCHAR')).toEqual([['INTEGER']]);
  },
);
