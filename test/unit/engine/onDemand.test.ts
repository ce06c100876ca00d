import { expect, test } from 'vitest';
import { openRunner } from '../../support/database';

async function open() {
  const db = await openRunner();
  const made = [];
  const view = (name, query, offer = undefined) => ({
    name,
    offer,
    async create(db) {
      await db.run(`CREATE VIEW ${name} AS ${query}`);
      made.push(name);
    },
  });
  db.database.onDemand.replace([
    view('inner_part', 'SELECT 20 AS n'),
    view('outer_part', 'SELECT n + 1 AS n FROM inner_part', { meaning: 'a number', columns: ['n'] }),
  ]);
  return { db, made };
}

test('a table is made once, with those that it reads, by the first statement that names it', async () => {
  const { db, made } = await open();
  await db.run("SELECT 'outer_part' AS inner_part");
  expect(made).toEqual([]);
  expect(await db.rows('SELECT a.n + b.n AS n FROM main.Outer_Part a, "outer_part" b')).toEqual([{ n: 42 }]);
  expect(await db.columns('FROM outer_part')).toEqual([{ name: 'n', type: 'INTEGER' }]);
  expect(made).toEqual(['inner_part', 'outer_part']);
  expect(db.database.onDemand.offered).toEqual([{ name: 'outer_part', meaning: 'a number', columns: ['n'] }]);
});

test("the user's own table of that name wins", async () => {
  const { db, made } = await open();
  await db.run('CREATE TABLE outer_part AS SELECT 1 AS n');
  expect(await db.rows('FROM outer_part')).toEqual([{ n: 1 }]);
  expect(made).toEqual([]);
});

test('one that is made in a transaction leaves it usable, and comes back after a rollback', async () => {
  const { db } = await open();
  await db.run('BEGIN');
  expect(await db.rows('FROM outer_part')).toEqual([{ n: 21 }]);
  await db.run('ROLLBACK');
  expect(await db.fork((other) => other.rows('FROM outer_part'))).toEqual([{ n: 21 }]);
});

test('no statement runs twice, and other errors pass', async () => {
  const { db } = await open();
  await db.run('CREATE TABLE log (n INTEGER)');
  await expect(db.run('INSERT INTO log VALUES (1); FROM outer_part')).rejects.toThrow('outer_part');
  expect(await db.rows('FROM log')).toEqual([{ n: 1 }]);
  await expect(db.run('FROM nowhere')).rejects.toThrow('nowhere');
  await expect(db.run('FROM temp.outer_part')).rejects.toThrow('outer_part');
});
