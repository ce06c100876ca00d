import { existsSync } from 'node:fs';
import { constants, copyFile, cp, readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import type { Cell } from '../../notebook/file/cells';
import { chooseSavePath } from '../dialogs';
import { NOTEBOOK_TYPE, toCellData } from './languages';
import { folderOf } from './sessions';

const STARTER: Cell[] = [
  {
    kind: 'markdown',
    text: '# Jobs and nodes\n\nPut your own files in place of the demo trace, as in `load: [jobs.txt, power.csv]`.',
  },
  { kind: 'yaml step', text: 'load: demo:surf-lisa' },
  { kind: 'sql cell', text: 'FROM job_samples' },
];

export async function newNotebook(): Promise<void> {
  await showUntitled(STARTER);
}

export async function clearCheckpoints(notebook: vscode.NotebookDocument): Promise<void> {
  await (await import('../../notebook/kept/shelf')).clearKept(folderOf(notebook));
  void vscode.window.showInformationMessage(`Cleared the checkpoints of the notebooks in ${folderOf(notebook)}.`);
}

export async function showUntitled(cells: Cell[]): Promise<vscode.NotebookDocument> {
  const data = new vscode.NotebookData(cells.map(toCellData));
  const notebook = await vscode.workspace.openNotebookDocument(NOTEBOOK_TYPE, data);
  await vscode.window.showNotebookDocument(notebook);
  return notebook;
}

/** Copies a shipped notebook and its pictures into the workspace, over nothing that is there. */
export async function openExample(extension: vscode.Uri, name?: string): Promise<void> {
  const folder = join(extension.fsPath, 'notebooks');
  const examples = await Promise.all(
    (await readdir(folder, { recursive: true }))
      .filter((file) => file.endsWith('.hpcnb'))
      .sort()
      .map(async (file) => {
        const text = await readFile(join(folder, file), 'utf8');
        return {
          label: /^# (.*)/m.exec(text)?.[1] ?? file,
          description: basename(file),
          path: join(folder, file),
          text,
        };
      }),
  );
  const example = name
    ? examples.find(({ description }) => description === name)
    : await vscode.window.showQuickPick(examples, { placeHolder: 'Open a copy of which example?' });
  if (!example) return;
  const home = dirname(example.path);
  const hasData = home !== folder && (await readdir(home)).some((entry) => !entry.endsWith('.hpcnb'));
  const target = await (hasData ? copyWithData(example.path) : copyOut(example.path, '.hpcnb'));
  if (!target) return;
  for (const [, picture = ''] of example.text.matchAll(/!\[[^\]]*\]\(([\w.-]+)\)/g)) {
    await copyIfNew(join(home, picture), join(dirname(target), picture));
  }
  await vscode.commands.executeCommand('vscode.openWith', vscode.Uri.file(target), NOTEBOOK_TYPE);
}

/** Copies a notebook's whole folder, as a new one, so that its data mixes with none of the user's. */
async function copyWithData(notebook: string): Promise<string | undefined> {
  const [parent] =
    vscode.workspace.workspaceFolders?.map(({ uri }) => uri) ??
    (await vscode.window.showOpenDialog({ canSelectFiles: false, canSelectFolders: true, openLabel: 'Copy here' })) ??
    [];
  if (!parent) return undefined;
  const stem = join(parent.fsPath, `${basename(dirname(notebook))}-example`);
  let target = stem;
  for (let attempt = 2; existsSync(target); attempt++) target = `${stem}-${attempt}`;
  await cp(dirname(notebook), target, { recursive: true, force: false });
  return join(target, basename(notebook));
}

/** Copies a shipped file into the workspace, under a name that is free. */
export async function copyOut(source: string, ending: string): Promise<string | undefined> {
  const workspace = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!workspace) {
    const target = await chooseSavePath(homedir(), basename(source));
    if (target) await copyFile(source, target);
    return target;
  }
  for (let attempt = 1; ; attempt++) {
    const target = join(workspace, `${basename(source, ending)}${attempt > 1 ? `-${attempt}` : ''}${ending}`);
    if (await copyIfNew(source, target)) return target;
  }
}

function copyIfNew(source: string, target: string): Promise<boolean> {
  return copyFile(source, target, constants.COPYFILE_EXCL).then(
    () => true,
    (error: NodeJS.ErrnoException) => (error.code === 'EEXIST' ? false : Promise.reject(error)),
  );
}
