import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { closeAll, errorOf, openNotebook, outputsOf, replaceText, run } from './support';
import { show, sql, step, tablesOf, until, writeNotebook } from './support';

const orders = (notebook) => notebook.getCells().map(({ executionSummary }) => executionSummary?.executionOrder ?? 0);
const beside = ({ uri }, ...path) => join(dirname(uri.fsPath), ...path);

async function command(name, ...args) {
  await vscode.commands.executeCommand(name, ...args);
  await vscode.commands.executeCommand('noop');
}

suite('Stale cells', () => {
  teardown(closeAll);

  test('a cell runs those that it needs, and Run Stale Cells only what a change has reached', async () => {
    const text = [
      step({ params: { n: 1 } }),
      sql('CREATE TABLE a AS SELECT $n AS x'),
      sql("CREATE TABLE b AS FROM 'b.csv'"),
      sql('FROM a'),
      sql('FROM b'),
    ];
    const notebook = await show(writeNotebook(text.join('\n'), { 'b.csv': 'x\n5\n' }));
    await run(notebook, 3, 4);
    assert.deepEqual(orders(notebook), [1, 2, 0, 3, 0]);
    await run(notebook, 4);

    await replaceText(notebook.cellAt(0), 'params: {n: 2}');
    await command('hpcnb.runStale');
    assert.deepEqual(orders(notebook), [6, 7, 4, 8, 5]);
    writeFileSync(beside(notebook, 'b.csv'), 'x\n6\n');
    await command('hpcnb.runStale');
    assert.deepEqual(orders(notebook), [6, 7, 9, 8, 10]);
    assert.deepEqual(
      [3, 4].map((index) => tablesOf(notebook.cellAt(index))),
      [[[['2']]], [[['6']]]],
    );
  });

  test("a deleted cell's table goes, and a report says which outputs are stale", async () => {
    const notebook = await openNotebook(sql('CREATE TABLE t AS SELECT 1'), sql('FROM t'));
    await run(notebook);
    const edit = new vscode.WorkspaceEdit();
    edit.set(notebook.uri, [vscode.NotebookEdit.deleteCells(new vscode.NotebookRange(0, 1))]);
    await vscode.workspace.applyEdit(edit);
    await command('hpcnb.exportHtml', beside(notebook, 'report.html'));
    assert.match(readFileSync(beside(notebook, 'report.html'), 'utf8'), /<p class="warning">Stale/);
    await command('hpcnb.runStale');
    assert.match(errorOf(notebook.cellAt(0)), /t does not exist/);
  });

  test('a failed assertion fails its cell, and ends the run', async () => {
    const notebook = await openNotebook(step({ assert: '1 > 2' }), sql('SELECT 1'));
    await run(notebook);
    assert.equal(errorOf(notebook.cellAt(0)), 'The assertion failed: 1 > 2');
    assert.equal(notebook.cellAt(1).outputs.length, 0);
  });

  test('reopening shows the last outputs and runs nothing, and a checkpoint outlasts the session', async () => {
    const text = [
      sql('CREATE TABLE t AS SELECT 42 AS x'),
      step({ checkpoint: 't' }),
      sql('FROM t'),
      sql("COPY t TO 'ran.csv'"),
    ].join('\n');
    const first = await show(writeNotebook(text));
    await run(first);
    await closeAll();
    await until(() => first.isClosed, 'it closes');
    rmSync(beside(first, 'ran.csv'));

    const notebook = await show(first.uri);
    await until(() => notebook.cellAt(2).outputs.length > 0, 'the outputs are back');
    assert.deepEqual(tablesOf(notebook.cellAt(2)), [[['42']]]);
    assert.deepEqual([notebook.isDirty, existsSync(beside(first, 'ran.csv'))], [false, false]);
    await replaceText(notebook.cellAt(2), 'FROM t;');
    await notebook.save();
    assert.equal(readFileSync(notebook.uri.fsPath, 'utf8'), text.replace('FROM t', 'FROM t;'));

    await run(notebook, 2, 3);
    assert.deepEqual(orders(notebook), [0, 1, 2, 0]);
    assert.equal(outputsOf(notebook.cellAt(1))[0].text, 't comes from its checkpoint.');
    await command('hpcnb.clearCheckpoints');
    const left = readdirSync(beside(first, '.hpcnb-cache'), { recursive: true });
    assert.deepEqual(left.sort(), ['.gitignore', 'checkpoints', 'outputs']);
  });
});
