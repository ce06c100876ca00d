/* eslint-disable @typescript-eslint/no-require-imports -- The extension host loads only CommonJS. */
const { writeFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const vscode = require('vscode');

const ENDLESS = 'SELECT sum(hash(a.range + b.range)) FROM many a, many b';
/** A name, a language, a text with ‸ for the cursor, and a label that must be offered. */
const CASES = [
  ['columns', 'hpcnb-sql', 'SELECT ‸ FROM job_summary JOIN jobs USING (run_id)', 'node_load1_max'],
  ['columns and functions', 'hpcnb-sql', 'SELECT s‸ FROM job_summary JOIN jobs USING (run_id)', 'sum'],
  ['tables', 'hpcnb-sql', 'SELECT * FROM ‸', 'many'],
  ['step options', 'hpcnb-step', 'join: {‸}', 'split'],
  ['chart keys', 'hpcnb-chart', 'data: {table: samples}\nencoding: {x: {‸}}', 'timeUnit'],
];

/** Runs inside the extension host, for the benchmark `completion`. */
exports.run = async () => {
  const { executeCommand } = vscode.commands;
  const uri = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'a.hpcnb');
  const notebook = await vscode.workspace.openNotebookDocument(uri);
  await vscode.window.showNotebookDocument(notebook);
  const first = notebook.cellCount;
  const cells = [
    ['hpcnb-step', 'load: demo:surf-lisa'],
    ['hpcnb-sql', 'CREATE TABLE many AS FROM range(10000000)'],
    ['hpcnb-sql', ENDLESS],
    ...CASES.map(([, language, text]) => [language, text.replace('‸', '')]),
  ].map(([language, text]) => new vscode.NotebookCellData(vscode.NotebookCellKind.Code, text, language));
  const edit = new vscode.WorkspaceEdit();
  edit.set(uri, [vscode.NotebookEdit.insertCells(first, cells)]);
  await vscode.workspace.applyEdit(edit);
  const range = (start, end) => ({ document: uri, ranges: [{ start: first + start, end: first + end }] });
  await executeCommand('notebook.cell.execute', range(0, 2));
  let stillRuns = true;
  const running = executeCommand('notebook.cell.execute', range(2, 3)).then(() => (stillRuns = false));
  await sleep(2000);

  const cases = [];
  for (const [index, [name, , text, label]] of CASES.entries()) {
    const { document } = notebook.cellAt(first + 3 + index);
    const position = document.positionAt(text.indexOf('‸'));
    const times = [];
    let list;
    for (let round = 0; round <= 20; round++) {
      const start = performance.now();
      list = await executeCommand('vscode.executeCompletionItemProvider', document.uri, position);
      times.push(performance.now() - start);
      await sleep(150);
    }
    cases.push({ name, first: times.shift(), times, found: list.items.some((item) => item.label.label === label) });
  }
  writeFileSync(process.env.HPCNB_REPORT, JSON.stringify({ cases, stillRuns }));
  await executeCommand('notebook.cell.cancelExecution', range(2, 3));
  await running;
};
