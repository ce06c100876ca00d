import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defineTextFunction } from '../../../src/engine/functions';
import { literal } from '../../../src/engine/sql';
import { startCli } from '../../support/cli';
import { tempFolder } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';
import { openSession } from '../../support/session';

const ROWS = 400_000;

/** Samples of 1 W, and of 2 W, in files of one size and several row groups. */
async function versions() {
  const { rows, folder } = await openSession();
  for (const watts of [1, 2]) {
    await rows(`COPY (SELECT 'n1' AS node, TIMESTAMP '2024-03-01' + to_seconds(range) AS time, ${watts} AS power FROM range(${ROWS}))
      TO ${literal(join(folder, String(watts)))} (FORMAT parquet, COMPRESSION uncompressed, ROW_GROUP_SIZE 50_000)`);
  }
  const path = join(tempFolder(), 'samples.parquet');
  copyFileSync(join(folder, '1'), path);
  return { path, folder: join(path, '..'), rewrite: () => writeFileSync(path, readFileSync(join(folder, '2'))) };
}

test.each(['removed', 'emptied', 'rewritten'])(
  'an input that is %s during a query never leaves a fresh output, and the next run is right',
  async (fault) => {
    const { path, folder, rewrite } = await versions();
    const total = sql("SELECT sum(power) FROM samples WHERE meanwhile(epoch(timestamp)::VARCHAR) <> ''");
    const book = openNotebook({ load: step('load: samples.parquet'), total }, { folder });
    let strike = { removed: () => rmSync(path), emptied: () => writeFileSync(path, ''), rewritten: rewrite }[fault];
    await defineTextFunction((await book.open()).connection, 'meanwhile', (text) => {
      strike?.();
      strike = undefined;
      return text;
    });
    await book.runAll().catch(() => undefined);
    expect(strike).toBeUndefined();
    expect(await book.stale()).toContain('total');

    rewrite();
    await book.run('total');
    expect(book.rows('total')).toEqual([[String(2 * ROWS)]]);
  },
);

test('hpcnb query fails if an input is rewritten while its rows are printed', async () => {
  const { path, rewrite } = await versions();
  const { child, ended } = startCli(['query', 'FROM samples', path]);
  child.stdout.once('data', rewrite);
  expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining('changed while it was read') });
});
