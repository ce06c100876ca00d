import * as vscode from 'vscode';
import { choosePaths } from '../dialogs';

/** The files that the user last chose for each schema. They are no part of the schema, which others may share. */
export class ChosenData {
  constructor(private readonly memory: vscode.Memento) {}

  of(schema: vscode.Uri): string[] | undefined {
    return this.memory.get(`schemaData:${schema.fsPath}`);
  }

  async set(schema: vscode.Uri, paths: string[]): Promise<void> {
    await this.memory.update(`schemaData:${schema.fsPath}`, paths);
  }
}

export async function askForData(defaultUri?: vscode.Uri): Promise<string[] | undefined> {
  const kind = await vscode.window.showQuickPick(['A folder', 'Files'], { placeHolder: 'Where is the data?' });
  return kind === undefined ? undefined : choosePaths(kind === 'Files' ? 'files' : 'folders', { defaultUri });
}
