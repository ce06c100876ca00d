const TOKEN = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\[\]|\{\}|[[\]{}()]|,\s*/gs;

/** DuckDB's text for a nested value, or JSON, with an item to a line. Only white space outside quotes changes. */
export function outline(text: string): string {
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.min(40, Math.max(0, depth)))}`;
  return text.replace(TOKEN, (token) => {
    if (token.startsWith(',')) return `,${newLine()}`;
    if (token.length > 1) return token;
    const opens = '[{('.includes(token);
    depth += opens ? 1 : -1;
    return opens ? token + newLine() : newLine() + token;
  });
}
