export interface Token {
  kind: 'string' | 'name' | 'symbol';
  text: string;
  /** Offset in the text that was split. */
  start: number;
}

export interface Statement {
  /** From the first token to the last, without the semicolon. */
  text: string;
  start: number;
  /** Without comments and white space. */
  tokens: Token[];
}

const TOKEN = new RegExp(
  [
    /(?<skip>\s+|--[^\n\r]*)/,
    /(?<comment>\/\*)/,
    /(?<string>[eE]'(?:[^'\\]+|\\.?|'')*'?|'(?:[^']+|'')*'?|(?<tag>\$(?:[\p{L}_][\p{L}\d_]*)?\$).*?(?:\k<tag>|$))/u,
    /(?<name>"(?:[^"]+|"")*"?|[\p{L}\d_][\p{L}\d_$]*)/u,
    /./,
  ]
    .map((part) => part.source)
    .join('|'),
  'suy',
);

/** Splits SQL at its semicolons. DuckDB's own splitter gives no offsets, which errors need to find their place. */
export function splitStatements(sql: string): Statement[] {
  const groups: Token[][] = [[]];
  for (const token of tokenize(sql)) {
    if (token.text === ';') groups.push([]);
    else groups.at(-1)?.push(token);
  }
  return groups.flatMap((tokens) => {
    const [first, last] = [tokens[0], tokens.at(-1)];
    return first && last
      ? { text: sql.slice(first.start, last.start + last.text.length), start: first.start, tokens }
      : [];
  });
}

function* tokenize(sql: string): Generator<Token> {
  for (let start = 0; start < sql.length;) {
    TOKEN.lastIndex = start;
    const { 0: text, groups = {} } = TOKEN.exec(sql) as RegExpExecArray;
    if (groups.comment) {
      const end = commentEnd(sql, start);
      // Left as a token, so that DuckDB reports the comment that never closes.
      if (end === undefined) yield { kind: 'symbol', text: sql.slice(start), start };
      start = end ?? sql.length;
      continue;
    }
    if (!groups.skip) yield { kind: groups.string ? 'string' : groups.name ? 'name' : 'symbol', text, start };
    start += text.length;
  }
}

/** Block comments nest. */
function commentEnd(sql: string, start: number): number | undefined {
  let depth = 0;
  for (const mark of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return start + mark.index + 2;
  }
  return undefined;
}
