import { expect, test } from 'vitest';
import { recordOf } from '../../../src/notebook/provenance/record';
import { difference, parseRecord } from '../../../src/notebook/provenance/verify';
import { openNotebook, sql } from '../../support/notebook';

/** The digests of a run of one cell, as its record's file gives them back. */
async function recorded(text, digestedCells = 20_000_000) {
  const editor = openNotebook({ cell: sql(text) }, { digestedCells });
  await editor.runAll();
  const record = recordOf(editor.cells, editor.notebook.shown, { param: [], set: [] });
  return parseRecord(JSON.stringify(record)).cells[0].outputs;
}

const differs = async (then, now) => difference(await recorded(then), await recorded(now)) !== undefined;

// The larger is more than a result keeps of its rows.
test.for([10, 140_000])('of %i rows, a change in any counts, and their order and last digits do not', async (rows) => {
  const query = (columns, order = 'ASC') =>
    `SELECT ${columns} FROM (SELECT range::DOUBLE AS x, range >= ${rows - 2} AS late FROM range(${rows})) ORDER BY x ${order}`;
  const pairs = [
    ['x, x::INT', 'x, x::INT + late::INT'],
    ['x, x', 'x, if(late, x * 1.0001, x)'],
    ['x, x', 'x, if(late, NULL, x)'],
    ['x, x % 2', 'x, if(late, 1 - x % 2, x % 2)'],
    ['x, [x, 1]', 'x, if(late, [1, x], [x, 1])'],
  ];
  const named = (columns) => `FROM (${query(columns)}) AS t(a, b)`;
  for (const [then, now] of pairs) expect(await differs(named(then), named(now)), now).toBe(true);

  const odd = (x) => `${x} AS a, if(late, 'nan'::DOUBLE, NULL) AS b, {id: '12e3456', x: ${x}} AS c`;
  expect(await differs(query(odd('x')), query(odd('x * (1 + 1e-12)'), 'DESC'))).toBe(false);
});

test('with no limit on cells, a table past the limit is recorded to its last row', async () => {
  const query = (last) => `SELECT if(range = 299_999, ${last}, range) AS n FROM range(300_000)`;
  const change = async (limit) => difference(await recorded(query(1), limit), await recorded(query(2), limit));
  expect([await change(299_999), await change(Infinity)]).toEqual([undefined, expect.stringContaining('differs')]);
});

test('a table that is huge, fails past its first rows or was shown in the editor is recorded by those rows', async () => {
  for (const digests of [
    await recorded('FROM range(1_000_000_000_000), (SELECT 1, 2, 3, 4, 5, 6, 7, 8, 9)'),
    await recorded("SELECT if(range < 5_000_000, '1', 'x')::INT FROM range(6_000_000)"),
    await recorded('FROM range(300_000)', 0),
  ])
    expect(digests.map(({ isHead, whole }) => [isHead, whole])).toEqual([[true, undefined]]);
});
