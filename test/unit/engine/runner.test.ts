import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Database } from '../../../src/engine/database';
import { isSupplied, needing, needingAlias } from '../../../src/engine/deferred';
import { splitStatements } from '../../../src/engine/statements';
import { openRunner } from '../../support/database';

const ENDLESS = 'SELECT max(hash(range)) FROM range(1_000_000_000_000)';

test('an error has its place, counted in characters', async () => {
  const db = await openRunner();
  const sql = "SELECT 'é😀', missing FROM range(1)";
  const error = await db.rows(sql).catch((error) => error);
  expect(error.kind).toBe('Binder');
  expect(sql.slice(error.span.start, error.span.end)).toBe('missing');
});

test('an error in a late chunk is raised, not taken for the end of the rows', async () => {
  const db = await openRunner();
  const sql = "SELECT CASE WHEN range < 900_000 THEN 1 ELSE error('late') END AS x FROM range(1_000_000)";
  await expect(db.rows(sql)).rejects.toThrow('late');
});

test('a stopped task ends, reports progress before, and leaves the connection usable', async () => {
  const { connection } = await openRunner();
  const controller = new AbortController();
  const onProgress = ({ fraction }) => fraction !== undefined && controller.abort();
  const running = connection.use({ signal: controller.signal, onProgress }, (db) => db.run(ENDLESS));
  await expect(running).rejects.toMatchObject({ name: 'AbortError' });
  expect(await connection.use({}, (db) => db.row('SELECT 42 AS x'))).toEqual({ x: 42 });
});

test('closing stops running and waiting tasks, and removes the scratch folder', async () => {
  const database = await Database.open();
  const connection = await database.connect();
  const tasks = Promise.allSettled([1, 2].map(() => connection.use({}, (db) => db.run(ENDLESS))));
  await new Promise((resolve) => setTimeout(resolve, 50));
  await database.close();
  expect((await tasks).map((task) => task.reason.name)).toEqual(['AbortError', 'AbortError']);
  expect(existsSync(database.scratch)).toBe(false);
});

test('a deferred part is computed once, and only for a statement that reads it', async () => {
  const db = await openRunner();
  const alias = needingAlias('squares', 'square');
  await db.run(`CREATE TABLE squares (n BIGINT, square BIGINT);
    CREATE VIEW numbers AS SELECT n, ${alias} AS square FROM (
      SELECT n, ${needing('squares', 'square')} AS ${alias}
      FROM range(4) t(n) LEFT JOIN (FROM squares WHERE ${isSupplied('squares')}) USING (n))`);
  let fills = 0;
  db.connection.deferred.replace({
    squares: (db) => {
      fills++;
      return db.run('INSERT INTO squares SELECT range, range * range FROM range(4)');
    },
  });
  expect(await db.row('SELECT sum(n) AS total FROM numbers')).toEqual({ total: 6 });
  expect(fills).toBe(0);
  expect(await db.row('SELECT sum(square) AS total FROM numbers')).toEqual({ total: 14 });
  await db.run('PREPARE later AS SELECT max(square) AS most FROM numbers');
  expect(await db.row('EXECUTE later')).toEqual({ most: 9 });
  expect(fills).toBe(1);
});

test.each([
  ['SELECT 1; SELECT 2;', ['SELECT 1', 'SELECT 2']],
  ['-- only; a comment\r\n/* and /* a; nested */ one; */', []],
  [`SELECT ';''', ";""", $a$;$$;$a$, E'\\';' -- ;\n; FROM t`, [`SELECT ';''', ";""", $a$;$$;$a$, E'\\';'`, 'FROM t']],
  ['SELECT $a; SELECT $b', ['SELECT $a', 'SELECT $b']],
  ["SELECT 'never closed; SELECT 2", ["SELECT 'never closed; SELECT 2"]],
  ['SELECT 1 /* never closed; SELECT 2', ['SELECT 1 /* never closed; SELECT 2']],
])('%j splits into statements', (sql, expected) => {
  expect(splitStatements(sql).map(({ text }) => text)).toEqual(expected);
});
