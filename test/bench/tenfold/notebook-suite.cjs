/* eslint-disable @typescript-eslint/no-require-imports -- The extension host loads only CommonJS. */
const assert = require('node:assert/strict');
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { tableFromIPC } = require('apache-arrow');
const vscode = require('vscode');

const { executeCommand } = vscode.commands;
const inFolder = (name) => join(vscode.workspace.workspaceFolders[0].uri.fsPath, name);

/** Runs inside the extension host, for the benchmark `tenfold-notebook`. */
exports.run = async () => {
  const results = {};
  for (const study of JSON.parse(readFileSync(inFolder('studies.json'), 'utf8'))) {
    await measure(study, async (label, work) => {
      const start = performance.now();
      const value = await work();
      (results[label] ??= {})[study.cells] = (performance.now() - start) / 1000;
      return value;
    });
  }
  writeFileSync(inFolder('times.json'), JSON.stringify(results));
};

async function measure({ cells, text, tables, answer }, time) {
  const uri = vscode.Uri.file(inFolder(`${cells}.hpcnb`));
  const notebook = await time('Opening', async () => {
    const opened = await vscode.workspace.openNotebookDocument(uri);
    await vscode.window.showNotebookDocument(opened);
    return opened;
  });
  const last = notebook.cellAt(notebook.cellCount - 1);
  const shown = async () => {
    // A command returns a moment before the documents here hear of its outputs.
    await executeCommand('noop');
    const { head } = JSON.parse(new TextDecoder().decode(last.outputs[0].items[0].data));
    return Number(tableFromIPC(Buffer.from(head.arrow, 'base64')).getChildAt(0).get(0));
  };

  await time('Run All', () => executeCommand('notebook.execute'));
  assert.equal(await shown(), answer);
  await time('The Tables view, after Run All', async () => {
    await executeCommand('hpcnb.tables.focus');
    while (!existsSync(inFolder(`${cells}.listed`))) await sleep(10);
  });

  const { document } = notebook.cellAt(0);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, document.lineAt(0).range, document.getText().replace('1', '3'));
  await vscode.workspace.applyEdit(edit);
  await time('Run Stale Cells', () => executeCommand('hpcnb.runStale'));
  assert.equal(await shown(), 3 * answer);

  const ask = (provider) =>
    executeCommand(provider, last.document.uri, last.document.positionAt(last.document.getText().indexOf('total')));
  const { items } = await time('Completion', () => ask('vscode.executeCompletionItemProvider'));
  assert.ok(items.some(({ label }) => label.label === 'items'));
  const [hover] = await time('Hover', () => ask('vscode.executeHoverProvider'));
  assert.ok(hover.contents[0].value.includes(`v${tables / 2 - 1}.total HUGEINT`));

  await time('Saving', () => notebook.save());
  assert.equal(readFileSync(uri.fsPath, 'utf8'), text.replace('"scale":1', '"scale":3'));
  await time('Export as HTML', () => executeCommand('hpcnb.exportHtml', inFolder('report.html')));
  assert.equal(readFileSync(inFolder('report.html'), 'utf8').split('<pre class="source">').length - 2, cells);
  await executeCommand('workbench.action.closeAllEditors');
}
