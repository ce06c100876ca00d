import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';

const NOTEBOOK = [
  '# A <b>report</b>',
  '```sql cell\nCREATE TABLE drawn AS SELECT uuid()::VARCHAR AS token, 1 AS n; FROM drawn\n```',
  '```yaml chart\ndata: {table: drawn}\nmark: bar\nencoding: {x: {field: n, type: quantitative}}\n```',
  '```sql cell\nSELECT misspelt FROM drawn\n```',
  '```sql cell\nSELECT 1 AS never_run\n```\n',
].join('\n\n');

const ENTITIES = { '&quot;': '"', '&lt;': '<', '&gt;': '>', '&amp;': '&' };

suite('Export Notebook as HTML', () => {
  let folder, notebook;
  const exportTo = (path) => Promise.resolve(vscode.commands.executeCommand('hpcnb.exportHtml', path));

  suiteSetup(async () => {
    folder = mkdtempSync(join(tmpdir(), 'hpcnb-test-'));
    writeFileSync(join(folder, 'report.hpcnb'), NOTEBOOK);
    notebook = await vscode.workspace.openNotebookDocument(vscode.Uri.file(join(folder, 'report.hpcnb')));
    await vscode.window.showNotebookDocument(notebook);
  });

  suiteTeardown(async () => {
    await vscode.commands.executeCommand('workbench.action.closeAllEditors');
    rmSync(folder, { recursive: true });
  });

  test('writes the outputs that the editor shows, and runs nothing', async () => {
    const failed = new Promise((resolve) => {
      const listener = vscode.workspace.onDidChangeNotebookDocument(() => {
        if (notebook.cellAt(3).executionSummary?.success === false) resolve(listener.dispose());
      });
    });
    await vscode.commands.executeCommand('notebook.execute');
    await failed;
    await exportTo(join(folder, 'report.html'));

    const html = readFileSync(join(folder, 'report.html'), 'utf8');
    const [body, script] = html.split('</main>');
    const written = [...body.matchAll(/data-output="([^"]*)"/g)].map(([, json]) =>
      JSON.parse(json.replace(/&\w+;/g, (entity) => ENTITIES[entity])),
    );
    const shown = [1, 2].map((index) =>
      JSON.parse(new TextDecoder().decode(notebook.cellAt(index).outputs[0].items[0].data)),
    );
    assert.deepEqual(
      shown.map(({ kind }) => kind),
      ['table', 'chart'],
    );
    assert.deepEqual(written, shown);
    assert.match(body, /<h1>A &lt;b&gt;report/);
    assert.match(body, /<pre class="error">[^<]*misspelt/);
    assert.match(body, /never_run/);
    assert.match(body, /<summary>Provenance/);
    assert.match(script, /data-output/);
  });

  test('does not write over the notebook', async () => {
    await assert.rejects(exportTo(notebook.uri.fsPath), /would overwrite the notebook/);
    assert.equal(readFileSync(notebook.uri.fsPath, 'utf8'), NOTEBOOK);
  });
});
