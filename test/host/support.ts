import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { OUTPUT_MIME } from '../../src/protocol/outputs';
import { previewRows } from '../../src/protocol/tableRows';

export const root = vscode.extensions.getExtension('hpcnb.hpcnb').extensionPath;

/** The workbench's folder, which is removed after the suite. */
export const workspace = vscode.workspace.workspaceFolders[0].uri.fsPath;

/** A path in the real data, which is kept beside the project and read in place. */
export const shared = (...path) => resolve(root, '../shared/data', ...path);
export const hasRealData = existsSync(shared());

export const sql = (text) => `\`\`\`sql cell\n${text}\n\`\`\`\n`;
export const step = (options) => `\`\`\`yaml step\n${JSON.stringify(options)}\n\`\`\`\n`;

const newFolder = () => realpathSync.native(mkdtempSync(join(workspace, 'test-')));

/** Writes a notebook in a folder of its own, with `files` beside it. */
export function writeNotebook(text, files = {}) {
  const folder = newFolder();
  for (const [name, content] of Object.entries({ ...files, 'test.hpcnb': text })) {
    writeFileSync(join(folder, name), content);
  }
  return vscode.Uri.file(join(folder, 'test.hpcnb'));
}

export async function show(uri) {
  await vscode.commands.executeCommand('vscode.openWith', uri, 'hpcnb', { preview: false });
  await until(() => vscode.window.activeNotebookEditor?.notebook.uri.fsPath === uri.fsPath, 'the notebook shows');
  return vscode.window.activeNotebookEditor.notebook;
}

export const openNotebook = (...cells) => show(writeNotebook(cells.join('\n')));

/** Closes every editor, dropping what is unsaved. */
export async function closeAll() {
  while (vscode.window.tabGroups.all.some(({ tabs }) => tabs.length > 0)) {
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  }
}

export async function until(holds, what) {
  for (const deadline = Date.now() + 60_000; !(await holds()); await sleep(20)) {
    assert.ok(Date.now() < deadline, `Gave up waiting until ${what}.`);
  }
}

/** The arguments of VS Code's own cell commands, for cells `start` up to `end`. */
export const cellsOf = (notebook, start, end) => ({ document: notebook.uri, ranges: [{ start, end }] });

/** Runs cells as the user would, all of them by default, and waits for the end. */
export async function run(notebook, start = 0, end = notebook.cellCount) {
  await vscode.commands.executeCommand('notebook.cell.execute', cellsOf(notebook, start, end));
  // The command returns when the kernel is done, a moment before the documents here hear of it.
  await vscode.commands.executeCommand('noop');
}

function itemsOf(cell, mime) {
  const items = cell.outputs.flatMap((output) => output.items).filter((item) => item.mime === mime);
  return items.map(({ data }) => JSON.parse(new TextDecoder().decode(data)));
}

export const outputsOf = (cell) => itemsOf(cell, OUTPUT_MIME);
export const errorOf = (cell) => itemsOf(cell, 'application/vnd.code.notebook.error')[0]?.message;

/** The first rows of each table that a cell shows, as text. */
export function tablesOf(cell) {
  assert.equal(errorOf(cell), undefined);
  return outputsOf(cell)
    .filter(({ kind }) => kind === 'table')
    .map(previewRows);
}

export function assertAllSucceeded(notebook) {
  for (const cell of notebook.getCells().filter(({ kind }) => kind === vscode.NotebookCellKind.Code)) {
    assert.equal(cell.executionSummary?.success, true, `Cell ${cell.index}: ${errorOf(cell)}`);
  }
}

export async function replaceText(cell, text) {
  const edit = new vscode.WorkspaceEdit();
  edit.replace(cell.document.uri, new vscode.Range(0, 0, cell.document.lineCount, 0), text);
  assert.ok(await vscode.workspace.applyEdit(edit));
}
