import fc from 'fast-check';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { partsOf } from '../../../src/notebook/file/parts';
import { Session } from '../../../src/notebook/session';
import { tempFolder } from '../../support/files';
import { openNotebook, sql, step, tablesIn } from '../../support/notebook';

const table = fc.constantFrom('a', 'b', 'c');
const digit = fc.integer({ min: 1, max: 9 });
const source = fc.oneof(
  { weight: 6, arbitrary: table },
  { weight: 1, arbitrary: fc.constant("'n.csv'") },
  digit.map((n) => `(SELECT ${n} AS x)`),
);
const value = fc.constantFrom('x', 'x + 1', 'x * 2', 'x + $p', 'f(x)', 'x + $v');
const query = fc.oneof(
  fc.tuple(value, source).map(([x, from]) => `SELECT ${x} AS x FROM ${from}`),
  fc.tuple(source, source).map(([one, other]) => `SELECT one.x + other.x AS x FROM ${one} one, ${other} other`),
  fc
    .tuple(table, source)
    .map(([name, from]) => `WITH ${name} AS (FROM ${from}) SELECT sum(x)::BIGINT AS x FROM ${name}`),
);
const create = fc.constantFrom(
  'TABLE',
  'OR REPLACE TABLE',
  'OR REPLACE TABLE',
  'OR REPLACE VIEW',
  'TABLE IF NOT EXISTS',
);
const statement = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.tuple(create, table, query).map(([how, name, rows]) => `CREATE ${how} ${name} AS ${rows}`),
  },
  { weight: 5, arbitrary: query.map((rows) => `FROM (${rows}) ORDER BY x`) },
  { weight: 2, arbitrary: fc.tuple(table, digit).map(([name, n]) => `INSERT INTO ${name} VALUES (${n})`) },
  fc.tuple(table, value).map(([name, x]) => `UPDATE ${name} SET x = ${x}`),
  table.map((name) => `DROP TABLE IF EXISTS ${name}`),
  fc.tuple(table, table).map(([from, to]) => `ALTER TABLE ${from} RENAME TO ${to}`),
  digit.map((n) => `CREATE OR REPLACE MACRO f(n) AS n + ${n}`),
  source.map((from) => `SET VARIABLE v = (SELECT max(x) FROM ${from})`),
  fc.constantFrom('ASC', 'DESC').map((order) => `SET default_order = '${order}'`),
);
const cell = fc.oneof(
  { weight: 8, arbitrary: fc.array(statement, { minLength: 1, maxLength: 2 }).map((list) => sql(list.join(';\n'))) },
  fc.tuple(table, statement).map(([name, text]) => sql(`-- needs: ${name}.x\n${text}`)),
  digit.map((p) => step({ params: { p } })),
  table.map((name) => step({ checkpoint: name })),
);
const place = fc.nat(20);
const actionWith = (cell) =>
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ run: place }) },
    { weight: 2, arbitrary: fc.record({ edit: place, cell }) },
    { weight: 2, arbitrary: fc.record({ insert: place, cell }) },
    fc.record({ remove: place }),
    fc.record({ move: place, to: place }),
    fc.record({ write: digit }),
    fc.constantFrom({ runStale: true }, { runStale: true }, { reopen: true }),
  );

/** So that most of what is drawn can run. */
const START = [
  step({ params: { p: 1 } }),
  sql('CREATE MACRO f(n) AS n; SET VARIABLE v = 0'),
  sql("CREATE OR REPLACE TABLE a AS FROM 'n.csv'"),
  sql('CREATE OR REPLACE TABLE b AS SELECT x + $p AS x FROM a'),
  sql('CREATE OR REPLACE VIEW c AS SELECT f(x) AS x FROM b'),
  sql('FROM c ORDER BY x'),
  sql('INSERT INTO b VALUES (7)'),
  sql('FROM c ORDER BY x'),
];

const modelTable = fc.constantFrom('jobs', 'job_summary', 'job_samples', 'job_metrics');
const modelCell = fc.oneof(
  fc.constantFrom('trace', 'trace/jobs.csv', ['trace/jobs.csv', 'trace/power.csv']).map((load) => step({ load })),
  fc.constantFrom('excluded', 'included').map((end) => step({ join: { end } })),
  { weight: 2, arbitrary: modelTable.map((name) => sql(`SELECT count(*), sum(hash(t)) FROM ${name} t`)) },
  modelTable.map((name) => sql(`CREATE OR REPLACE TABLE a AS SELECT count(*) AS x FROM ${name}; FROM a`)),
  fc.constant(sql("CREATE OR REPLACE VIEW jobs AS FROM hpcnb.jobs WHERE job_id <> '2'")),
  fc.constantFrom('job_summary', 'a').map((name) => step({ checkpoint: name })),
);
const MODEL_START = [
  step({ load: 'trace' }),
  sql('CREATE OR REPLACE TABLE a AS SELECT count(*) AS x FROM job_samples; FROM a'),
  step({ join: { end: 'included' } }),
  sql('SELECT count(*) FROM job_samples'),
];

/** Each file has one size and time, whatever it holds. */
const filesOf = (n) => ({
  'n.csv': `x\n${n}\n0\n`,
  'trace/jobs.csv': `job_id,nodes,start,end\n1,n1,2024-01-01 00:00:00,2024-01-01 00:0${n}:00\n2,n2,2024-01-01 00:00:00,2024-01-01 00:01:00\n`,
  'trace/power.csv': `node,time,power\n${[0, 1, 2, 5, 9].map((minute) => `n1,2024-01-01 00:0${minute}:00,${n}00\n`).join('')}`,
});

/** What each cell shows when its parts run from the top in a new session, with no notebook to order them. */
async function fromTheTop(cells, folder) {
  const session = await Session.open({ folder, limits: { threads: 1 } });
  const shown = {};
  for (const cell of cells) {
    const outputs = [];
    let failed = false;
    await session.connection.use({}, async (db) => {
      for (const part of partsOf(cell)) {
        // A checkpoint of a view holds its rows.
        if (part.kind === 'checkpoint') await freeze(db, part.table).catch(() => (failed = true));
        const goesOn = await session
          .perform(db, cell, part, (output) => outputs.push(output))
          .catch(() => (failed = true));
        if (!goesOn) return;
      }
    });
    shown[cell.id] = failed ? 'failed' : tablesIn(outputs);
  }
  await session.close();
  return shown;
}

async function freeze(db, name) {
  await db.columns(`FROM ${name}`);
  if ((await db.rows(`FROM duckdb_views() WHERE view_name = '${name}'`)).length === 0) return;
  const copy = `"${crypto.randomUUID()}"`;
  await db.run(`CREATE TABLE ${copy} AS FROM ${name}`);
  await db.run(`CREATE OR REPLACE VIEW ${name} AS FROM ${copy}`);
}

test.each([
  { of: 'SQL', start: START, cell, numRuns: 15, least: 100 },
  { of: 'loads and joins', start: MODEL_START, cell: modelCell, numRuns: 2, least: 10 },
])(
  'after any edits and runs of $of, every output not marked stale is that of a run from the top',
  async ({ start, cell, numRuns, least }) => {
    let compared = 0;
    const property = async (more, actions) => {
      const folder = tempFolder(filesOf(1));
      const write = (n) => {
        for (const [name, text] of Object.entries(filesOf(n))) {
          writeFileSync(join(folder, name), text);
          utimesSync(join(folder, name), 1e9, 1e9);
        }
      };
      write(1);
      let editor = openNotebook(Object.fromEntries([...start, ...more].map((cell, index) => [`cell${index}`, cell])), {
        folder,
      });
      const attempt = (id, extent) => editor.run(id, extent).catch(() => {});
      const check = async () => {
        const expected = await fromTheTop(editor.cells, folder);
        for (const [id, standing] of Object.entries(await editor.standings())) {
          if (standing === 'failed') expect(expected[id], id).toBe('failed');
          if (standing !== 'fresh' && standing !== 'restored') continue;
          expect(tablesIn(editor.notebook.shown.outputsOf(id)), id).toEqual(expected[id]);
          compared++;
        }
        return expected;
      };
      for (const { id } of editor.cells) await attempt(id);

      for (const [index, { cell, ...action }] of actions.entries()) {
        const { cells } = editor;
        const at = (place) => cells[place % cells.length];
        if ('run' in action) await attempt(at(action.run).id);
        if ('edit' in action) editor.edit(at(action.edit).id, cell);
        if ('insert' in action) cells.splice(action.insert % (cells.length + 1), 0, { id: `new${index}`, ...cell });
        if ('remove' in action && cells.length > 1) await editor.remove(at(action.remove).id);
        if ('move' in action) cells.splice(action.to % cells.length, 0, ...cells.splice(action.move % cells.length, 1));
        if (action.write) write(action.write);
        if (action.runStale) for (const id of await editor.stale()) await attempt(id, 'stale');
        if (action.reopen) {
          await editor.notebook.save();
          await editor.close();
          editor = openNotebook(Object.fromEntries(cells.map((cell) => [cell.id, cell])), { folder });
          await editor.notebook.restore();
        }
        if (index % 4 === 3) await check();
      }

      // Marking everything stale would pass so far. A cell that is run, in any order, must also come out right.
      for (const { id } of editor.cells.toReversed()) await attempt(id);
      const [expected, standings] = [await check(), await editor.standings()];
      for (const { id } of editor.cells) {
        if (expected[id] === 'failed') break;
        expect(standings[id], id).toBe('fresh');
      }
      await editor.close();
    };
    await fc.assert(
      fc.asyncProperty(
        fc.array(cell, { maxLength: 4 }),
        fc.array(actionWith(cell), { minLength: 4, maxLength: 12 }),
        property,
      ),
      {
        seed: 9,
        numRuns,
        endOnFailure: true,
      },
    );
    expect(compared).toBeGreaterThan(least);
  },
);
