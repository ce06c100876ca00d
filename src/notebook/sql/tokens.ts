import type { Token } from '../../engine/statements';

/** The text of a name or a plain string. While it is typed, a quote may be open. */
export function unquoted({ text }: Token): string {
  const quote = text.charAt(0);
  if (quote !== '"' && quote !== "'") return text;
  return text.slice(1, text.endsWith(quote) ? -1 : undefined).replaceAll(quote + quote, quote);
}

export function endOf({ start, text }: Token): number {
  return start + text.length;
}

/** The parts of a name such as `a.b.c`, and the index after it. */
export function dottedName(tokens: Token[], from: number): { parts: string[]; end: number } {
  const parts: string[] = [];
  for (let index = from; ; index += 2) {
    const token = tokens[index];
    if (token) parts.push(unquoted(token));
    if (tokens[index + 1]?.text !== '.') return { parts, end: index + 1 };
  }
}

/** The index of the last token of the argument that starts at `from`. */
export function endOfArgument(tokens: Token[], from: number): number {
  let depth = 0;
  for (let index = from; index < tokens.length; index++) {
    const text = tokens[index]?.text ?? '';
    if (depth === 0 && /^[,)]$/.test(text)) return index - 1;
    if (/^[([{]$/.test(text)) depth++;
    if (/^[)\]}]$/.test(text)) depth--;
  }
  return tokens.length - 1;
}

/** A statement's tokens, read from the left. Words are in capitals. */
export class Cursor {
  at = 0;
  constructor(readonly tokens: Token[]) {}

  get word(): string {
    return this.tokens[this.at]?.text.toUpperCase() ?? '';
  }

  get rest(): Token[] {
    return this.tokens.slice(this.at);
  }

  /** Passes the first of these phrases that comes next, and says whether one did. */
  take(...phrases: string[]): boolean {
    const found = phrases
      .map((phrase) => phrase.split(' '))
      .find((words) => words.every((word, offset) => this.tokens[this.at + offset]?.text.toUpperCase() === word));
    this.at += found?.length ?? 0;
    return found !== undefined;
  }

  next(): string {
    const { word } = this;
    this.at++;
    return word;
  }

  /** Passes a name, and gives its parts. */
  name(): string[] {
    const { parts, end } = dottedName(this.tokens, this.at);
    this.at = end;
    return parts;
  }

  /** The index of the next such word outside brackets, or -1. */
  find(pattern: RegExp): number {
    let depth = 0;
    return this.tokens.findIndex(({ text }, index) => {
      depth += text === '(' ? 1 : text === ')' ? -1 : 0;
      return depth === 0 && index >= this.at && pattern.test(text.toUpperCase());
    });
  }
}
