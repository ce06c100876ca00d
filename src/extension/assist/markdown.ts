import * as vscode from 'vscode';
import type { About } from '../../notebook/assist/types';

/** Names and meanings come from users' files, and stay text. `appendText` would also keep lines from wrapping. */
export function toMarkdown({ code, paragraphs }: About): vscode.MarkdownString {
  const markdown = new vscode.MarkdownString();
  if (code) markdown.appendCodeblock(code.replace(/`{3,}/g, '`'), 'hpcnb-sql');
  const escaped = paragraphs.flatMap((text) => text?.replace(/[!-/:-@[-`{-~]/g, '\\$&').replace(/\s+/g, ' ') || []);
  return markdown.appendMarkdown(escaped.join('\n\n'));
}
