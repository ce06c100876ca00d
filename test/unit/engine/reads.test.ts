import { expect, test } from 'vitest';
import { tablesRead } from '../../../src/engine/reads';
import { openSession } from '../../support/session';

test('the tables of some SQL are known only if its text shows them all', async () => {
  const { session } = await openSession();
  const read = (sql) => session.connection.use({}, async (db) => (await tablesRead(db, sql))?.sort());
  expect(await read(`SELECT 'x', (FROM "A") FROM b, c WHERE 1 IN (FROM d) -- e\n; FROM f`)).toEqual([...'abcdf']);
  expect(await read("copy a to 'x'; COPY (WITH b AS (FROM c) FROM b) TO 'y' (HEADER)")).toEqual([...'abc']);
  for (const sql of [
    "FROM query('FROM a')",
    'FROM a, duckdb_views()',
    'FROM hpcnb.a',
    'SHOW TABLES',
    'CREATE MACRO m() AS (FROM a); SELECT m()',
    "COPY a FROM 'x'",
    'FROM a WHERE',
  ])
    expect(await read(sql), sql).toBeUndefined();
});
