import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Assistant, Cursor } from '../../notebook/assist/assistant';
import type { Place, Suggestion } from '../../notebook/assist/types';
import { LANGUAGES, NOTEBOOK_TYPE } from '../notebook/languages';
import { folderOf } from '../notebook/sessions';
import { toMarkdown } from './markdown';
import { cellOf, rangeOf, type Notebooks } from './notebooks';

const CELLS = Object.values(LANGUAGES).map((language) => ({ language, notebookType: NOTEBOOK_TYPE }));
const SQL_CELLS = { language: LANGUAGES['sql cell'], notebookType: NOTEBOOK_TYPE };

const { CompletionItemKind: Kind } = vscode;
const KINDS: Record<Suggestion['kind'], vscode.CompletionItemKind> = {
  table: Kind.Struct,
  column: Kind.Field,
  function: Kind.Function,
  keyword: Kind.Keyword,
  parameter: Kind.Variable,
  option: Kind.Property,
  value: Kind.EnumMember,
  file: Kind.File,
  folder: Kind.Folder,
};

/** After a space, a list opens by itself only where a name must follow. Elsewhere it would swallow Enter. */
const WANTS_NAME = /(\b(FROM|JOIN)|\b(table|field|mark|type|aggregate|timeUnit)"?:) $/i;
/** A list opens at these only in steps and charts. */
const NOT_IN_SQL = ['/', '"'];

class Item extends vscode.CompletionItem {
  constructor(
    readonly suggestion: Suggestion,
    rank: number,
    range: vscode.Range,
  ) {
    const { label, kind, detail, source, insert, snippet, continues } = suggestion;
    super(
      { label, detail: detail && (kind === 'function' ? detail : `  ${detail}`), description: source },
      KINDS[kind],
    );
    this.range = range;
    this.sortText = String(rank).padStart(5, '0');
    this.insertText = snippet ? new vscode.SnippetString(snippet) : (insert ?? label);
    if (continues) this.command = { command: 'editor.action.triggerSuggest', title: 'Suggest' };
    if (snippet) this.command = { command: 'editor.action.triggerParameterHints', title: 'Show parameters' };
  }
}

export function locationOf(notebook: vscode.NotebookDocument, place: Place): vscode.Location {
  const { document } = notebook.cellAt(place.cell);
  return new vscode.Location(document.uri, rangeOf(document, place));
}

/** Completion, hovers, definitions and parameter hints. */
export function registerLanguageFeatures(notebooks: Notebooks): vscode.Disposable[] {
  type Answer<T> = (
    assistant: Assistant,
    cursor: Cursor,
    notebook: vscode.NotebookDocument,
    hasFunctions: boolean,
  ) => T;
  const ask = async <T>(
    document: vscode.TextDocument,
    position: vscode.Position,
    answer: Answer<T | Promise<T>>,
  ): Promise<T | undefined> => {
    const cell = cellOf(document);
    if (!cell) return undefined;
    const { notebook, index } = cell;
    const cursor = { cells: notebooks.cells(notebook), cell: index, offset: document.offsetAt(position) };
    // DuckDB may still be starting. Then the next letter brings its functions.
    const hasFunctions = await Promise.race([notebooks.sketch(notebook).then(() => true), setImmediate(false)]);
    return answer(notebooks.assistant(notebook), cursor, notebook, hasFunctions);
  };

  const completion: vscode.CompletionItemProvider<Item> = {
    provideCompletionItems(document, position, _token, { triggerCharacter = '' }) {
      const line = document.lineAt(position).text.slice(0, position.character);
      if (triggerCharacter === ' ' && !WANTS_NAME.test(line)) return undefined;
      if (NOT_IN_SQL.includes(triggerCharacter) && document.languageId === SQL_CELLS.language) return undefined;
      return ask(document, position, async (assistant, cursor, notebook, hasFunctions) => {
        const found = await assistant.complete(cursor, vscode.workspace.isTrusted ? folderOf(notebook) : undefined);
        const range = found && rangeOf(document, found);
        if (!range?.isSingleLine) return undefined;
        // Sending all the functions would take longer than everything else, so they wait for a first letter.
        const [letter] = /^\w/.exec(document.getText(range).toLowerCase()) ?? [];
        const items = found?.items
          .filter(({ kind, label }) => kind !== 'function' || (letter && `_${label}`.includes(`_${letter}`)))
          .map((suggestion, rank) => new Item(suggestion, rank, range));
        // What is typed so far must match, and that includes a quote.
        if (document.getText(range).startsWith('"'))
          for (const item of items ?? []) item.filterText = `"${item.suggestion.label}"`;
        return new vscode.CompletionList(items, !hasFunctions || !letter);
      });
    },
    resolveCompletionItem: (item) =>
      Object.assign(item, { documentation: item.suggestion.about && toMarkdown(item.suggestion.about) }),
  };

  const hints: vscode.SignatureHelpProvider = {
    provideSignatureHelp: (document, position) =>
      ask(document, position, (assistant, cursor) => {
        const call = assistant.call(cursor);
        if (!call) return undefined;
        const { name, forms, meaning } = call.called;
        const signatures = forms.map((parameters) => {
          const signature = new vscode.SignatureInformation(`${name}(${parameters.join(', ')})`, meaning ?? undefined);
          return Object.assign(signature, {
            parameters: parameters.map((each) => new vscode.ParameterInformation(each)),
          });
        });
        const activeSignature = Math.max(
          0,
          forms.findIndex(({ length }) => length > call.argument),
        );
        return { signatures, activeSignature, activeParameter: call.argument };
      }),
  };

  return [
    vscode.languages.registerCompletionItemProvider(CELLS, completion, '.', '$', ' ', ...NOT_IN_SQL),
    vscode.languages.registerSignatureHelpProvider(SQL_CELLS, hints, '(', ','),
    vscode.languages.registerHoverProvider(CELLS, {
      provideHover: (document, position) =>
        ask(document, position, async (assistant, cursor) => {
          const subject = await assistant.subject(cursor);
          return subject && new vscode.Hover(toMarkdown(subject.about), rangeOf(document, subject));
        }),
    }),
    vscode.languages.registerDefinitionProvider(CELLS, {
      provideDefinition: (document, position) =>
        ask(document, position, async (assistant, cursor, notebook) => {
          const origin = (await assistant.subject(cursor))?.origin;
          return origin && locationOf(notebook, origin);
        }),
    }),
  ];
}
