import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { assertAllSucceeded, cellsOf, closeAll, errorOf, openNotebook, replaceText, run } from './support';
import { show, sql, step, tablesOf, until, writeNotebook } from './support';

const CREATE = sql('CREATE TABLE t AS SELECT 42 AS x');
const READ = sql('FROM t');
const NO_TABLE = /Table with name "?t"? does not exist/;

suite('The kernel', () => {
  teardown(closeAll);

  test('runs several statements in a cell, and shows each result', async () => {
    const notebook = await openNotebook(sql("CREATE TABLE t AS SELECT 'a;b' AS x; -- ;\nFROM t; SELECT 2;"));
    await run(notebook);
    assert.deepEqual(tablesOf(notebook.cellAt(0)), [[['a;b']], [['2']]]);
  });

  test('passes over empty and comment-only cells', async () => {
    const comments = [sql('-- SELECT 1;\n/* nothing */'), sql(''), '```yaml step\n# load: nothing\n```\n'];
    const notebook = await openNotebook(...comments, sql('SELECT 1'));
    await run(notebook);
    assertAllSucceeded(notebook);
    assert.deepEqual(
      notebook.getCells().map(({ outputs }) => outputs.length),
      [0, 0, 0, 1],
    );
  });

  for (const [name, lineEnd] of Object.entries({ LF: '\n', CRLF: '\r\n' })) {
    test(`${name}: marks an SQL error at its place, until the cell is edited`, async () => {
      const text = sql("SELECT 1;\nSELECT 2,\n  'é😀', missing FROM range(3)") + sql('SELECT 3');
      const notebook = await show(writeNotebook(text.replaceAll('\n', lineEnd)));
      const [failing, next] = notebook.getCells();
      const marks = () => vscode.languages.getDiagnostics(failing.document.uri);
      await run(notebook);
      assert.equal(failing.executionSummary.success, false);
      assert.match(errorOf(failing), /"missing"/);
      assert.deepEqual(
        marks().map(({ range }) => [range.start.line, failing.document.getText(range)]),
        [[2, 'missing']],
      );
      assert.equal(next.outputs.length, 0);

      await replaceText(failing, 'SELECT 1');
      await until(() => marks().length === 0, 'the mark goes');
    });
  }

  test('Stop ends the running cell and those behind it, and keeps the session', async () => {
    const endless = sql("SELECT 'started'; SELECT sum(hash(range)) FROM range(1000000000000000)");
    const notebook = await openNotebook(CREATE, endless, READ);
    const [, running, waiting] = notebook.getCells();
    const ran = run(notebook);
    await until(() => running.outputs.length > 0, 'the endless cell runs');
    await vscode.commands.executeCommand('notebook.cell.cancelExecution', cellsOf(notebook, 1, 2));
    await ran;
    assert.equal(new TextDecoder().decode(running.outputs.at(-1).items[0].data), 'Stopped.');
    assert.equal(waiting.outputs.length, 0);

    await run(notebook, 2);
    assert.deepEqual(tablesOf(waiting), [[['42']]]);
  });

  test('restart forgets tables and outputs', async () => {
    const notebook = await openNotebook(CREATE, READ);
    await run(notebook);
    assert.deepEqual(tablesOf(notebook.cellAt(1)), [[['42']]]);
    await vscode.commands.executeCommand('hpcnb.restart');
    await until(() => notebook.cellAt(1).outputs.length === 0, 'the outputs go');
    await run(notebook, 1);
    assert.deepEqual(
      notebook.getCells().map(({ executionSummary }) => executionSummary.executionOrder),
      [1, 2],
    );
  });

  test('gives each notebook a session of its own', async () => {
    const first = await openNotebook(CREATE, READ);
    await run(first, 0, 1);
    const second = await openNotebook(READ);
    await run(second);
    assert.match(errorOf(second.cellAt(0)), NO_TABLE);
    await run(await show(first.uri), 1);
    assert.deepEqual(tablesOf(first.cellAt(1)), [[['42']]]);
  });

  test('frees the session when its notebook closes', async () => {
    const notebook = await openNotebook(CREATE, sql("SELECT current_setting('temp_directory')"), READ);
    await run(notebook);
    const scratch = dirname(tablesOf(notebook.cellAt(1)).flat(2)[0]);
    assert.ok(existsSync(scratch));
    await closeAll();
    await until(() => !existsSync(scratch), 'its scratch folder goes');

    const reopened = await show(notebook.uri);
    await run(reopened, 1, 2);
    assert.notEqual(dirname(tablesOf(reopened.cellAt(1)).flat(2)[0]), scratch);
  });

  test('loads a plain table beside the notebook as samples, with no option', async () => {
    const files = { 'plain.csv': 'host,time,watts\nn1,2024-02-29 23:59:30,210.5\nn2,2024-03-01 00:00:00,\n' };
    const text = step({ load: 'plain.csv' }) + sql('SELECT node, timestamp, watts FROM samples ORDER BY node');
    const notebook = await show(writeNotebook(text, files));
    await run(notebook);
    assert.deepEqual(tablesOf(notebook.cellAt(1))[0], [
      ['n1', '2024-02-29 23:59:30', '210.5'],
      ['n2', '2024-03-01 00:00:00', null],
    ]);
  });
});
