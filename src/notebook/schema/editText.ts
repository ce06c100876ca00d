import { isDeepStrictEqual } from 'node:util';
import { isCollection, isMap, isNode, isPair, isScalar, isSeq, parseDocument } from 'yaml';
import type { Node, Pair, YAMLMap, YAMLSeq } from 'yaml';
import { editValue, type Edit, type Path } from './edits';
import { blockText, flowText, isLiteral } from './yamlText';

type Collection = YAMLMap | YAMLSeq;

/** The test for repeated keys takes quadratic time, and the text has passed it. */
const PARSING = { uniqueKeys: false, prettyErrors: false };

/** Text that takes the place of a range. */
interface Splice {
  start: number;
  end: number;
  written: string;
}

/**
 * Applies edits to YAML or JSON by splicing the text, so that comments and layout stay as they are.
 * Printing the parsed document again would respace and refold all of it.
 */
export function editText(text: string, edits: Edit[], syntax: 'yaml' | 'json' = 'yaml'): string {
  if (edits.length === 0) return text;
  const document = parseDocument(text, { ...PARSING, keepSourceTokens: true });
  const splicer = new Splicer(text, syntax);
  const splices = edits.map((edit) => splicer.apply(document.contents, edit)).sort((a, b) => a.start - b.start);
  const pieces = splices.map(({ start, written }, index) => text.slice(splices[index - 1]?.end ?? 0, start) + written);
  const after = pieces.join('') + text.slice(splices.at(-1)?.end);
  const result = parseDocument(after, PARSING);
  // Aliases, tags and explicit keys can make a splice mean something else, and so can its neighbour in a list.
  const isRight =
    splices.every(({ start }, index) => start >= (splices[index - 1]?.end ?? 0)) &&
    result.errors.length === 0 &&
    isDeepStrictEqual(result.toJS(), edits.reduce(editValue, document.toJS()));
  if (isRight) return after;
  if (edits.length === 1)
    throw new Error('This part of the file is written in a way that only the text view can edit.');
  const half = edits.length >> 1;
  return editText(editText(text, edits.slice(0, half), syntax), edits.slice(half), syntax);
}

class Splicer {
  private readonly lineEnd: string;

  constructor(
    private readonly text: string,
    private readonly syntax: 'yaml' | 'json',
  ) {
    this.lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  }

  apply(root: unknown, edit: Edit): Splice {
    const path = 'set' in edit ? edit.set : edit.remove;
    let [parent, depth] = [root as Collection, 0];
    for (; depth < path.length - 1; depth++) {
      const child = valueOf(parent.items[indexIn(parent, path[depth])]);
      if (!isCollection(child)) break;
      parent = child;
    }
    const index = indexIn(parent, path[depth]);
    const item = parent.items[index];
    if ('set' in edit) {
      const value = nested(path.slice(depth + 1), edit.to);
      return item === undefined ? this.append(parent, path[depth], value) : this.replace(parent, item, value);
    }
    return item === undefined ? this.splice(0, 0, '') : this.remove(parent, index);
  }

  private replace(parent: Collection, item: unknown, value: unknown): Splice {
    const old = valueOf(item);
    // As in `{ name }`.
    if (!isNode(old)) return this.splice(endOf(item), endOf(item), `: ${this.inline(value)}`);
    const [start, end] = [startOf(old), this.trimmed(endOf(old))];
    const isEmpty = start >= end;
    const staysInline = parent.flow || (isCollection(old) && old.flow && old.items.length > 0);
    const written = staysInline ? this.inline(value) : blockText(value);
    const isBlock = !staysInline && typeof value === 'object' && value !== null && !/^[[{]/.test(written);
    if (!isPair(item)) return this.splice(start, Math.max(start, end), indented(written, this.column(start)));
    if (!parent.flow && isLiteral(value)) return this.underKey(item, end, blockText({ k: value }).slice('k:'.length));
    if (!isBlock && !isEmpty && !(isCollection(old) && !old.flow)) return this.splice(start, end, written);
    return this.underKey(item, end, isBlock ? indented(`\n${written}`, 2) : ` ${written}`);
  }

  /** Replaces all that follows a key's colon, up to `end`. A comment there stays on the key's line. */
  private underKey(pair: Pair, end: number, written: string): Splice {
    const colon = this.text.indexOf(':', endOf(pair.key)) + 1;
    const last = Math.max(colon, end);
    const comment = this.text.slice(last, this.endOfLine(last));
    const lines = indented(written, this.column(startOf(pair))).replace(/\n|$/, (lineEnd) => comment + lineEnd);
    return this.splice(colon, last + comment.length, lines);
  }

  private append(parent: Collection, key: Path[number] | undefined, value: unknown): Splice {
    const last = parent.items.at(-1);
    if (parent.flow) {
      const column = last === undefined ? 0 : this.column(startOf(last));
      const ownLine = last !== undefined && !this.text.slice(startOf(last) - column, startOf(last)).trim();
      const written = (isMap(parent) ? `${this.inline(key)}: ` : '') + this.inline(value, ownLine ? column : undefined);
      if (last === undefined) return this.splice(startOf(parent) + 1, startOf(parent) + 1, written);
      const end = this.trimmed(endOf(last));
      if (!ownLine) return this.splice(end, end, `, ${written}`);
      // The last line keeps its comment.
      const [rest = '', comma] = /^( *,)?( +#.*)?/.exec(this.text.slice(end)) ?? [];
      const line = `${indented(`\n${written}`, column)}${comma ? ',' : ''}`;
      return this.splice(end, end + rest.length, `${comma ? '' : ','}${rest}${line}`);
    }
    const model = valueOf(last);
    const likeLast = isMap(model) && model.flow && value?.constructor === Object;
    const entry = isMap(parent) ? { [key ?? '']: likeLast ? 0 : value } : [likeLast ? {} : value];
    let written = isSeq(parent) && !likeLast && isFlat(value) ? `- ${blockText(value)}` : blockText(entry);
    if (likeLast) written = `${isMap(parent) ? `${flowText(key)}:` : '-'} ${flowText(value)}`;
    const end = this.endOfLine(this.trimmed(endOf(last)));
    return this.splice(end, end, indented(`\n${written}`, this.column(this.itemStart(parent, 0))));
  }

  private remove(parent: Collection, index: number): Splice {
    const { items } = parent;
    const start = this.itemStart(parent, index);
    const end = this.trimmed(endOf(items[index]));
    const lineStart = start - this.column(start);
    const ownLine = !this.text.slice(lineStart, start).trim();
    const nextLine = this.text.indexOf('\n', end) + 1 || this.text.length;
    if (parent.flow) {
      if (items.length === 1) return this.splice(startOf(parent) + 1, endOf(parent) - 1, '');
      const rest = this.text.slice(end, nextLine);
      if (ownLine && /^ *,\s*(#.*\s*)?$/.test(rest)) return this.splice(lineStart, nextLine, '');
      if (index < items.length - 1) return this.splice(start, startOf(items[index + 1]), '');
      const before = this.trimmed(endOf(items[index - 1]));
      const comment = /^ *,( +#.*)/.exec(this.text.slice(before, start))?.[1];
      return this.splice(
        before,
        end,
        comment ? `${comment}${/^\s*$/.test(rest) ? '' : `\n${' '.repeat(this.column(start))}`}` : '',
      );
    }
    if (items.length === 1) {
      // A list may stand as far left as its key, which its brackets may not.
      const empty = isMap(parent) ? '{}' : '[]';
      const before = this.trimmed(start);
      const isCommented = this.text.slice(before - this.column(before), before).includes('#');
      return isCommented
        ? this.splice(start, end, `  ${empty}`)
        : this.splice(before, end, before ? ` ${empty}` : empty);
    }
    // As for the first key after a list's dash.
    if (!ownLine) return this.splice(start, nextLine + (/^ */.exec(this.text.slice(nextLine))?.[0].length ?? 0), '');
    return this.splice(lineStart, nextLine, '');
  }

  /** With the dash, for an item of a block list. */
  private itemStart(parent: Collection, index: number): number {
    const token = parent.srcToken;
    if (token?.type !== 'block-seq') return startOf(parent.items[index]);
    const dashes = token.items.flatMap(({ start }) => start.filter(({ type }) => type === 'seq-item-ind'));
    return dashes[index]?.offset ?? 0;
  }

  /** JSON that starts a line at `column` is spread over lines, with the file's own step. */
  private inline(value: unknown, column?: number): string {
    if (this.syntax === 'yaml') return flowText(value);
    return JSON.stringify(value, null, column === undefined ? 0 : /^[ \t]+(?=\S)/m.exec(this.text)?.[0]);
  }

  private column(offset: number): number {
    return offset === 0 ? 0 : offset - this.text.lastIndexOf('\n', offset - 1) - 1;
  }

  private endOfLine(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  private trimmed(offset: number): number {
    return this.text.slice(0, offset).trimEnd().length;
  }

  private splice(start: number, end: number, written: string): Splice {
    return { start, end, written: written.replaceAll('\n', this.lineEnd) };
  }
}

function indexIn(parent: Collection, key: Path[number] | undefined): number {
  if (!isMap(parent)) return Number(key);
  return parent.items.findIndex((pair) => isScalar(pair.key) && String(pair.key.value) === key);
}

function valueOf(item: unknown): unknown {
  return isPair(item) ? item.value : item;
}

function startOf(item: unknown): number {
  return ((isPair(item) ? item.key : item) as Node).range?.[0] ?? 0;
}

/** Before any comment, which a block's own range takes in. */
function endOf(item: unknown): number {
  if (isPair(item)) return endOf(item.value ?? item.key);
  if (isCollection(item) && !item.flow) return endOf(item.items.at(-1));
  return (item as Node).range?.[1] ?? 0;
}

function nested(path: Path, value: unknown): unknown {
  return path.reduceRight((inner, key) => (typeof key === 'number' ? [inner] : { [key]: inner }), value);
}

function isFlat(value: unknown): boolean {
  return typeof value !== 'object' || value === null;
}

function indented(text: string, column: number): string {
  return text.replaceAll('\n', `\n${' '.repeat(column)}`);
}
