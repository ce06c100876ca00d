import { extname, isAbsolute, join, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { replaceContent } from '../engine/replaceFile';
import type { ExportFormat } from '../protocol/table';

/** In a remote window, a file on the user's own computer has a path that means another file here, or none. */
export function refuseClientFile({ scheme, path }: vscode.Uri): void {
  if (scheme === 'vscode-local')
    throw new Error(`${path} is on your own computer, and hpcnb runs on the remote one. Use a file there.`);
}

/** Asks for files or for folders, since only macOS has a dialog that takes both. It starts in the workspace. */
export async function choosePaths(
  kind: 'files' | 'folders',
  options: Pick<vscode.OpenDialogOptions, 'defaultUri' | 'openLabel'>,
): Promise<string[] | undefined> {
  const uris = await vscode.window.showOpenDialog({
    ...options,
    defaultUri: options.defaultUri ?? vscode.workspace.workspaceFolders?.[0]?.uri,
    canSelectFiles: kind === 'files',
    canSelectFolders: kind === 'folders',
    canSelectMany: true,
  });
  uris?.forEach(refuseClientFile);
  return uris?.map(({ fsPath }) => fsPath);
}

/** Asks where to write a file, starting from a name in a folder. */
export async function chooseSavePath(folder: string, name: string): Promise<string | undefined> {
  const extension = extname(name).slice(1);
  const filters = { [extension.toUpperCase()]: [extension] };
  const uri = await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.file(join(folder, name)), filters });
  if (uri) refuseClientFile(uri);
  return uri?.fsPath;
}

export function chooseExportPath(folder: string, format: ExportFormat): Promise<string | undefined> {
  return chooseSavePath(folder, format === 'parquet' ? 'export.parquet' : 'export.csv');
}

export async function saveBytes(folder: string, name: string, bytes: Uint8Array): Promise<void> {
  const path = await chooseSavePath(folder, name);
  if (path) await replaceContent(path, bytes);
}

/** A path as a notebook in `folder` should name it: relative if it lies within. */
export function pathFrom(folder: string | undefined, path: string): string {
  const within = folder && isAbsolute(path) ? relative(folder, path) || '.' : '..';
  return within.startsWith('..') || isAbsolute(within) ? path : within.replaceAll(sep, '/');
}
