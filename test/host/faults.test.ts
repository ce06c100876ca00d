import assert from 'node:assert/strict';
import { closeAll, errorOf, hasRealData, openNotebook, run, shared, show, sql, tablesOf } from './support';

suite('Faults in the editor', () => {
  teardown(closeAll);

  (hasRealData ? test : test.skip)(
    'after an internal error of DuckDB, the next run makes its tables again',
    async () => {
      const fatal = `FROM read_parquet('${shared('parquet/int96_from_spark.parquet')}', int96_as = 'struct')`;
      const notebook = await openNotebook(sql('CREATE TABLE t AS SELECT 42'), sql('FROM t'), sql(fatal));
      await run(notebook);
      assert.match(errorOf(notebook.cellAt(2)), /The next run starts it again/);
      await run(notebook, 1, 2);
      assert.deepEqual(tablesOf(notebook.cellAt(1)), [[['42']]]);
    },
  );

  test('ten open notebooks each keep their own session', async () => {
    const notebooks = [];
    for (let index = 0; index < 10; index++) {
      notebooks.push(await openNotebook(sql(`CREATE TABLE t AS SELECT ${index}`), sql('FROM t')));
      await run(notebooks[index], 0, 1);
    }
    for (const [index, notebook] of notebooks.entries()) {
      await run(await show(notebook.uri), 1, 2);
      assert.deepEqual(tablesOf(notebook.cellAt(1)), [[[String(index)]]]);
      assert.equal(notebook.cellAt(0).executionSummary.executionOrder, 1);
    }
  });
});
