import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { chooseSavePath } from '../dialogs';
import { copyOut } from '../notebook/commands';
import { limitSettings } from '../settings';
import { stoppable } from '../stoppable';
import { askForData, type ChosenData } from './data';

/** The second is only ever an option, so that JSON files open as they did. */
export const VIEW_TYPES = { schema: 'hpcnb.schema', dataset: 'hpcnb.dataset' };
const ENDING = '.trace.yaml';

export async function openSchema(uri = vscode.window.activeTextEditor?.document.uri): Promise<void> {
  if (!uri) return;
  const viewType = /\.json$/i.test(uri.path) ? VIEW_TYPES.dataset : VIEW_TYPES.schema;
  await vscode.commands.executeCommand('vscode.openWith', uri, viewType);
}

/** Asks where to write a schema that describes the files at `data`, and opens it. */
export async function saveSchema(
  chosen: ChosenData,
  folder: string,
  { name, text }: { name: string; text: string },
  data: string[] | undefined,
): Promise<void> {
  const path = await chooseSavePath(folder, name);
  if (!path) return;
  const uri = vscode.Uri.file(path);
  await vscode.workspace.fs.writeFile(uri, Buffer.from(text));
  if (data) await chosen.set(uri, data);
  await openSchema(uri);
}

export async function inferSchema(chosen: ChosenData, given?: vscode.Uri[]): Promise<void> {
  const paths = given?.map(({ fsPath }) => fsPath) ?? (await askForData());
  const [first] = paths ?? [];
  if (!paths || !first) return;
  const { inferFile } = await import('../../notebook/schema/inferFile');
  const file = await stoppable('Inferring a schema', (task) => inferFile(paths, limitSettings(), task));
  if (file) await saveSchema(chosen, (await stat(first)).isDirectory() ? first : dirname(first), file, paths);
}

export async function openBuiltInSchema(extension: vscode.Uri): Promise<void> {
  const folder = join(extension.fsPath, 'src', 'traces');
  const files = (await readdir(folder, { recursive: true })).filter((file) => file.endsWith(ENDING)).sort();
  const items = await Promise.all(
    files.map(async (file) => ({
      label: /^name: (.*)/m.exec(await readFile(join(folder, file), 'utf8'))?.[1] ?? file,
      description: basename(file),
      path: join(folder, file),
    })),
  );
  const item = await vscode.window.showQuickPick(items, { placeHolder: 'Open a copy of which schema?' });
  const copy = item && (await copyOut(item.path, ENDING));
  if (copy) await openSchema(vscode.Uri.file(copy));
}
