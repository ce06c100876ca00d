import * as vscode from 'vscode';
import { NOTEBOOK_TYPE } from '../notebook/languages';
import type { Sessions } from '../notebook/sessions';
import type { EditingHelp } from './editingHelp';

const COMMANDS = ['chartResult', 'showPlan', 'timeQuery', 'queryTable', 'goToTable'] as const;

export type Commands = Record<(typeof COMMANDS)[number], (target: never) => Promise<void>>;

/** Loads the editing help with the first notebook, which keeps it out of activation. Gives the way to end it. */
export function registerEditingHelp(context: vscode.ExtensionContext, sessions: Sessions): () => Promise<void> {
  let help: Promise<EditingHelp> | undefined;
  const load = (): Promise<EditingHelp> =>
    (help ??= new Promise((resolve) => setTimeout(resolve))
      .then(() => import('./editingHelp'))
      .then(({ EditingHelp }) => new EditingHelp(sessions)));
  const loadFor = ({ notebookType }: vscode.NotebookDocument): void => void (notebookType === NOTEBOOK_TYPE && load());
  vscode.workspace.notebookDocuments.forEach(loadFor);
  context.subscriptions.push(
    vscode.workspace.onDidOpenNotebookDocument(loadFor),
    ...COMMANDS.map((name) =>
      vscode.commands.registerCommand(`hpcnb.${name}`, async (target: never) => (await load()).commands[name](target)),
    ),
  );
  return async () => (await help)?.close();
}
