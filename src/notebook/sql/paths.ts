import { homedir } from 'node:os';
import { resolve, sep } from 'node:path';
import type { Span } from '../../engine/errors';
import { literal } from '../../engine/sql';
import { splitStatements, type Token } from '../../engine/statements';
import { endOf, endOfArgument, unquoted } from './tokens';

/*
 * DuckDB resolves relative paths against the working directory, which all extensions share. So each path in a
 * statement is made to start at the notebook before DuckDB sees it.
 */

/** Paths that do not depend on a working directory: absolute, from home, or with a drive or scheme. */
const ANCHORED = String.raw`^([/\\~:]|[A-Za-z][\w+.-]*:|$)`;
export const READERS = /^(read_(csv|json|ndjson|parquet|text|blob|duckdb)\w*|parquet_\w+|glob)$/i;

export function resolveFrom(folder: string, path: string): string {
  return resolve(folder, path.replace(/^~(?=$|[/\\])/, homedir));
}

/** Whether a path is a folder's own, or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return (path + sep).startsWith(folder + sep);
}

/** SQL that defines the macros which `anchorPaths` calls for a path that is computed. */
export function pathMacros(folder: string): string {
  const anchor = (prefix: string): string =>
    `if(regexp_matches(path, ${literal(ANCHORED)}), path, ${literal(prefix)} || path)`;
  const list = "if(ends_with(typeof(paths), '[]'), paths::VARCHAR[], [paths::VARCHAR])";
  return `CREATE MACRO hpcnb_read_path(paths) AS [${anchor(pattern(folder))} FOR path IN ${list}];
    CREATE MACRO hpcnb_write_path(path) AS ${anchor(folder + sep)}`;
}

/** The folder as the start of a pattern, in which its own brackets and stars stand for themselves. */
function pattern(folder: string): string {
  return (folder + sep).replace(/[*?[]/g, '[$&]');
}

interface Edit extends Span {
  text: string;
}

export interface Anchored {
  sql: string;
  /** Where a span of `sql` is in the text that the user wrote. */
  original(span: Span): Span;
}

/** `copies` are files to read in place of some paths. */
export function anchorPaths(sql: string, folder: string, copies?: ReadonlyMap<string, string>): Anchored {
  const edits = splitStatements(sql)
    .flatMap(({ tokens }) => findEdits(tokens, folder, copies))
    .sort((a, b) => a.start - b.start);
  const anchored = edits.reduceRight((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), sql);
  const back = (offset: number): number => {
    let growth = 0;
    for (const { start, end, text } of edits) {
      if (offset <= start + growth) break;
      if (offset < start + growth + text.length) return end;
      growth += text.length - (end - start);
    }
    return offset - growth;
  };
  return { sql: anchored, original: ({ start, end }) => ({ start: back(start), end: back(end) }) };
}

function findEdits(tokens: Token[], folder: string, copies?: ReadonlyMap<string, string>): Edit[] {
  const word = (index: number): string => tokens[index]?.text.toUpperCase() ?? '';
  const edits: Edit[] = [];
  const wrap = (from: number, to: number, before: string, after: string): void => {
    const [first, last] = [tokens[from], tokens[to]];
    if (!first || !last || to < from) return;
    edits.push(
      { start: first.start, end: first.start, text: before },
      { start: endOf(last), end: endOf(last), text: after },
    );
  };
  const replace = (token: Token, anchor: (path: string) => string): void => {
    const path = unquoted(token);
    if (!/^(['"]).*\1$/s.test(token.text) || new RegExp(ANCHORED).test(path)) return;
    edits.push({ start: token.start, end: endOf(token), text: literal(anchor(path)) });
  };

  // For each open bracket: the function that it belongs to, and whether a comma there starts another table.
  const open = [{ caller: '', listsTables: false }];
  tokens.forEach((token, index) => {
    const [previous, scope] = [word(index - 1), open.at(-1) ?? { caller: '', listsTables: false }];
    const isTop = open.length === 1;
    const isQuoted = /^['"]/.test(token.text);
    const copy = token.kind === 'string' && copies?.get(unquoted(token));
    if (copy) {
      edits.push({ start: token.start, end: endOf(token), text: literal(copy) });
    } else if (word(0) === 'COPY' && isTop && previous === 'TO') {
      const to = token.text === '(' ? endOfArgument(tokens, index + 1) + 1 : index + (token.text === '$' ? 1 : 0);
      if (isQuoted) replace(token, (path) => resolve(folder, path));
      else if (to > index) wrap(index, to, '(memory.main.hpcnb_write_path(', '))');
    } else if (
      token.kind === 'string' &&
      ['ATTACH', 'EXPORT', 'IMPORT'].includes(word(0)) &&
      ['ATTACH', 'DATABASE', 'EXISTS', 'REPLACE', 'TO'].includes(previous)
    ) {
      replace(token, (path) => resolve(folder, path));
    } else if (isQuoted && (token.kind === 'string' || /\.(csv|tsv|parquet|jsonl?)(\.\w+)?"$/i.test(token.text))) {
      const isTable =
        (previous === 'FROM' &&
          word(index - 2) !== 'DISTINCT' &&
          !/^(TRIM|EXTRACT|SUBSTRING|OVERLAY)$/.test(scope.caller)) ||
        /^(JOIN|DESCRIBE|SUMMARIZE|PIVOT|UNPIVOT)$/.test(previous) ||
        (previous === ',' && scope.listsTables);
      if (isTable && token.text.includes('.')) replace(token, (path) => pattern(folder) + path);
    } else if (READERS.test(token.text) && word(index + 1) === '(') {
      wrap(index + 2, endOfArgument(tokens, index + 2), 'memory.main.hpcnb_read_path(', ')');
    }

    if (/^[([{]$/.test(token.text)) open.push({ caller: previous, listsTables: false });
    else if (/^[)\]}]$/.test(token.text) && !isTop) open.pop();
    else if (word(index) === 'FROM')
      scope.listsTables = previous !== 'DISTINCT' && !/^(TRIM|SUBSTRING)$/.test(scope.caller);
    else if (/^(SELECT|WHERE|GROUP|ORDER|HAVING|WINDOW|QUALIFY|RETURNING|SET)$/.test(word(index)))
      scope.listsTables = false;
  });
  return edits;
}
