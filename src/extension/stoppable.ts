import * as vscode from 'vscode';
import type { Task } from '../engine/runner';

/** Runs `work` under a notification that shows its progress. Gives nothing if the user cancels it. */
export function stoppable<T>(title: string, work: (task: Task) => Promise<T>): Thenable<T | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (progress, token) => {
    const stop = new AbortController();
    token.onCancellationRequested(() => stop.abort());
    return work({ signal: stop.signal, onProgress: ({ message }) => progress.report({ message }) }).catch(
      (error: Error) => (stop.signal.aborted ? undefined : Promise.reject(error)),
    );
  });
}
