import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { assertAllSucceeded, closeAll, replaceText, root, run, show, sql, tablesOf } from './support';
import { until, workspace, writeNotebook } from './support';

const read = (path) => readFileSync(path, 'utf8');
const example = join(root, 'notebooks/data-integration.hpcnb');

const EVERY_KIND = [
  '# Title\n\n```sql\nSELECT "an example, not a cell"\n```\n\n\n',
  '```yaml step\nparams:\n  n: 1\n```\n',
  '````sql  cell\nSELECT $n::INT AS n,\n  41 AS m\n````\n\n',
  '```yaml chart\ndata: { query: SELECT 1 AS x }\nmark: point\nencoding: { x: { field: x } }\n```\n\n',
  '```json chart\n{ "data": { "query": "SELECT 1 AS x" }, "mark": "point", "encoding": { "x": { "field": "x" } } }\n```',
].join('');

suite('Notebook files', () => {
  teardown(closeAll);

  for (const [name, lineEnd] of Object.entries({ LF: '\n', CRLF: '\r\n' })) {
    const text = EVERY_KIND.replaceAll('\n', lineEnd);

    test(`${name}: each kind of cell opens and runs, which leaves the file alone`, async () => {
      const notebook = await show(writeNotebook(text));
      assert.deepEqual(
        notebook.getCells().map(({ document }) => document.languageId),
        ['markdown', 'hpcnb-step', 'hpcnb-sql', 'hpcnb-chart', 'hpcnb-chart-json'],
      );
      await run(notebook);
      assertAllSucceeded(notebook);
      assert.deepEqual(tablesOf(notebook.cellAt(2)), [[['1', '41']]]);
      assert.equal(notebook.isDirty, false);
      assert.equal(read(notebook.uri.fsPath), text);
    });

    test(`${name}: saving changes only the cell that was edited`, async () => {
      const notebook = await show(writeNotebook(text));
      await replaceText(notebook.cellAt(1), 'params:\n  n: 2');
      await until(() => notebook.isDirty, 'the edit shows');
      assert.ok(await notebook.save());
      assert.equal(read(notebook.uri.fsPath), text.replace('n: 1', 'n: 2'));
    });
  }

  test('a notebook that does not parse names its line, and is not overwritten', async () => {
    const text = `# Title\n\n${sql('SELECT 1')}\n\`\`\`sql cell\nSELECT 2\n`;
    const uri = writeNotebook(text);
    const notebook = await show(uri);
    assert.match(notebook.cellAt(0).document.getText(), /Line 7: this cell is never closed/);
    await replaceText(notebook.cellAt(0), 'An edit');
    await notebook.save().then(undefined, () => {});
    assert.equal(read(uri.fsPath), text);
  });

  test('nor is one that breaks on disk while it is open', async () => {
    const notebook = await show(writeNotebook(sql('SELECT 1')));
    const broken = '# Work that came with a pull\n\n```sql cell\nSELECT 2\n';
    writeFileSync(notebook.uri.fsPath, broken);
    await vscode.commands.executeCommand('workbench.action.files.revert').then(undefined, () => {});
    await replaceText(notebook.cellAt(0), 'SELECT 3');
    await notebook.save().then(undefined, () => {});
    assert.equal(read(notebook.uri.fsPath), broken);
  });

  test('New Notebook gives one that runs', async () => {
    await vscode.commands.executeCommand('hpcnb.newNotebook');
    const { notebook } = vscode.window.activeNotebookEditor;
    assert.deepEqual([notebook.notebookType, notebook.isUntitled], ['hpcnb', true]);
    await run(notebook);
    assertAllSucceeded(notebook);
    assert.ok(tablesOf(notebook.getCells().at(-1))[0].length > 0);
  });

  test('an example opens as a copy, with its picture, over nothing that is there', async () => {
    const mine = join(workspace, 'data-integration.hpcnb');
    writeFileSync(mine, '# My own\n');
    await vscode.commands.executeCommand('hpcnb.openExample', 'data-integration.hpcnb');
    await until(() => vscode.window.activeNotebookEditor, 'the copy shows');
    const copy = vscode.window.activeNotebookEditor.notebook.uri.fsPath;
    assert.equal(copy, join(workspace, 'data-integration-2.hpcnb'));
    assert.equal(read(copy), read(example));
    assert.equal(read(join(workspace, 'job-and-ticks.svg')), read(join(root, 'notebooks/job-and-ticks.svg')));
    assert.equal(read(mine), '# My own\n');
  });
});

suite('A remote window', () => {
  test("refuses data on the user's own computer", async () => {
    const { showQuickPick, showOpenDialog } = vscode.window;
    // No test can click Show Local, so the answers are given here.
    Object.assign(vscode.window, {
      showQuickPick: async ([files]) => files,
      showOpenDialog: async () => [vscode.Uri.parse('vscode-local:/home/me/jobs.txt')],
    });
    try {
      await assert.rejects(async () => vscode.commands.executeCommand('hpcnb.analyseMyCluster'), /your own computer/);
    } finally {
      Object.assign(vscode.window, { showQuickPick, showOpenDialog });
    }
  });
});
