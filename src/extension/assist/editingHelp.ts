import * as vscode from 'vscode';
import type { Sessions } from '../notebook/sessions';
import { CellActions } from './cellActions';
import { registerLanguageFeatures } from './languageFeatures';
import { Notebooks } from './notebooks';
import { Problems } from './problems';
import type { Commands } from './register';
import { TablesView } from './tablesView';

/** All the help with writing cells. */
export class EditingHelp {
  readonly commands: Commands;
  private readonly notebooks: Notebooks;
  private readonly parts: vscode.Disposable;

  constructor(sessions: Sessions) {
    this.notebooks = new Notebooks(sessions);
    const [actions, view] = [new CellActions(this.notebooks, sessions), new TablesView(this.notebooks)];
    this.parts = vscode.Disposable.from(
      actions,
      view,
      new Problems(this.notebooks),
      ...registerLanguageFeatures(this.notebooks),
    );
    this.commands = { ...actions.commands, ...view.commands };
  }

  close(): Promise<void> {
    this.parts.dispose();
    return this.notebooks.close();
  }
}
