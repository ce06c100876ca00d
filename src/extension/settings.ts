import * as vscode from 'vscode';
import type { LimitSettings } from '../engine/limits';

export function limitSettings(): LimitSettings {
  const settings = vscode.workspace.getConfiguration('hpcnb');
  return {
    threads: settings.get<number | null>('threads') ?? undefined,
    memory: settings.get('memory'),
    scratch: settings.get('scratch'),
  };
}
