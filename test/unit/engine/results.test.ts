import { describe, expect, test } from 'vitest';
import { writeCsv } from '../../../src/engine/csv';
import { needing } from '../../../src/engine/deferred';
import { Results } from '../../../src/engine/results/results';
import { previewRows } from '../../../src/protocol/tableRows';
import { openRunner } from '../../support/database';
import { gridOf } from '../../support/tables';

async function open() {
  const db = await openRunner();
  const results = new Results(db.connection);
  const show = async (sql) => previewRows(await results.capture(db, sql));
  const grid = async (sql) => gridOf(results.handlers, await results.capture(db, sql));
  return { db, results, show, grid };
}

describe('capturing a statement', () => {
  test('runs each once, and shows only those with rows', async () => {
    const { db, results, show } = await open();
    for (const sql of [
      'CREATE TEMP TABLE t (a INT)',
      'SET VARIABLE v = 7',
      'CHECKPOINT',
      'BEGIN',
      'INSERT INTO t VALUES (1)',
    ]) {
      expect(await results.capture(db, sql)).toBeUndefined();
    }
    expect(await show('INSERT INTO t VALUES (2) RETURNING a')).toEqual([['2']]);
    expect(await show('SELECT a, $v AS a, NULL FROM t -- all')).toEqual([
      ['1', '7', null],
      ['2', '7', null],
    ]);
    expect(await show('PIVOT t ON a USING count(*)')).toEqual([['1', '1']]);
    expect(await show('CALL range(2)')).toEqual([['0'], ['1']]);
    expect(await show('FROM t WHERE false')).toEqual([]);
    for (const sql of ['DESCRIBE t', 'SUMMARIZE t', "PRAGMA table_info('t')"]) {
      expect((await show(sql))[0]).toContain('INTEGER');
    }
    expect((await show('EXPLAIN FROM t'))[0][1]).toMatch(/scan/i);
    await db.run('ROLLBACK');
    expect(await show('FROM t')).toEqual([]);
    expect(await show('SELECT name FROM (SHOW ALL TABLES)')).toEqual([['t']]);
  });

  test('places an error in the text as written', async () => {
    const { show } = await open();
    await expect(show('SELECT nope')).rejects.toMatchObject({ span: { start: 7, end: 11 } });
  });

  test('reports an error that comes after the first rows', async () => {
    const { show } = await open();
    await expect(show("SELECT if(range = 200000, error('late'), 1) FROM range(210000)")).rejects.toThrow('late');
  });

  test('writes times in the zone of the session', async () => {
    const { db, show } = await open();
    await db.run("SET TimeZone = 'Asia/Kolkata'");
    expect(await show("SELECT TIMESTAMPTZ '2024-01-01 00:00:00Z'")).toEqual([['2024-01-01 05:30:00+05:30']]);
  });

  test('supplies deferred columns', async () => {
    const { db, grid } = await open();
    db.connection.deferred.replace({ part: async () => {} });
    const { page } = await grid(`SELECT range, ${needing('part', 'range * 2')} FROM range(1000000)`);
    expect((await page(900000)).rows[0]).toEqual(['900000', '1800000']);
  });

  test('a released result says what to do', async () => {
    const { results, grid } = await open();
    const { output, page } = await grid('SELECT 1');
    results.release(output.id);
    await expect(page(0)).rejects.toThrow('Run the cell again');
  });
});

describe('paging', () => {
  test('a result with no end in sight answers, and pages without running again', async () => {
    const { grid } = await open();
    const { output, page } = await grid('FROM range(1000000000000)');
    expect(output.rowCount).toBeUndefined();
    const far = await page(30_000_000);
    expect([far.rows[0], far.rows[99], far.version]).toEqual([['30000000'], ['30000099'], output.head.version]);
  });

  test('pages of one version never disagree, though each run has its own order', async () => {
    const { grid } = await open();
    const { output, page, ask } = await grid('SELECT range, random() FROM range(3000000)');
    const far = await page(2_999_950);
    expect(far.version).not.toBe(output.head.version);
    expect(far.rows).toHaveLength(50);
    expect(await page(2_999_950)).toEqual(far);
    expect((await page(0)).version).toBe(far.version);
    expect(await ask('tableCount', { patient: false })).toEqual({ rowCount: 3_000_000 });
  });

  test('old rows are not mixed with those of a table that has changed', async () => {
    const { db, results, grid } = await open();
    await db.run('CREATE TABLE t AS SELECT range AS a FROM range(3000000)');
    const { output, page } = await grid('FROM t');
    await results.capture(db, 'UPDATE t SET a = -a');
    expect((await page(2_900_000)).version).not.toBe(output.head.version);
    expect((await page(0)).rows[1]).toEqual(['-1']);
    await db.run('ALTER TABLE t RENAME a TO b');
    await expect(page(2_900_000)).rejects.toThrow('Run the cell again');
  });

  test('leaves an open transaction alive', async () => {
    const { db, show, grid } = await open();
    await db.run('BEGIN; CREATE TABLE t AS SELECT 1');
    const { page } = await grid('FROM range(100000000)');
    await expect(page(90_000_000)).rejects.toThrow('COMMIT or ROLLBACK');
    await db.run('COMMIT');
    expect(await show('FROM t')).toEqual([['1']]);
  });
});

describe('writeCsv', () => {
  async function csv(sql) {
    let text = '';
    await writeCsv(await openRunner(), sql, async (part) => void (text += part));
    return text;
  }

  test('tells NULL from empty text, and quotes what needs it', async () => {
    expect(await csv(`SELECT NULL AS a, '' AS a, 'x,"y"' AS "b,c", e'1\\n2' AS d, [1, 2] AS e, '=1' AS f`)).toBe(
      'a,a,"b,c",d,e,f\n,"","x,""y""","1\n2","[1, 2]",=1\n',
    );
  });

  test('writes a header for no rows, and nothing for no result', async () => {
    expect(await csv('SELECT 1 AS a WHERE false')).toBe('a\n');
    expect(await csv('CREATE TABLE t AS SELECT 1')).toBe('');
  });

  test('keeps the order across batches', async () => {
    const lines = (await csv('SELECT range AS a, 0, 0, 0, 0, 0, 0, 0 FROM range(600000)')).split('\n').slice(1, -1);
    expect(lines).toHaveLength(600000);
    expect(lines.findIndex((line, index) => parseInt(line) !== index)).toBe(-1);
  });
});
