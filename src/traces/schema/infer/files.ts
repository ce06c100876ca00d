import { groupBy, uniq } from 'es-toolkit';
import { basename } from 'node:path';
import type { Runner } from '../../../engine/runner';
import type { Input } from '../../format';
import { findCandidates } from '../../input/find';
import { JSON_LINES, jsonLinesInput } from '../../input/jsonLines';
import { parquetInputs } from '../../input/parquet';
import { textInput } from '../../input/text';

/** Files that hold one table. */
export interface Group {
  name: string;
  inputs: Input[];
  /** Only a table with no header needs these, as its columns cannot tell it from others. */
  patterns?: string[];
}

const TEXT = /\.(csv|tsv|psv|txt|dat)(\.gz)?$/i;
const VALUE = /^[-+]?\d[\d.,:/ TZe+-]*$/;

/** Sorts the files at some paths into tables, by their columns. */
export async function groupFiles(db: Runner, paths: string[], notes: string[]): Promise<Group[]> {
  const candidates = [];
  for (const path of paths) candidates.push(...(await findCandidates(path)).candidates);
  const parquet = candidates.filter((each) => each.parquet);
  const inputs = [...(await parquetInputs(db, parquet)).keys()];
  for (const { path, named } of candidates.filter((each) => !each.parquet)) {
    if (!named && !TEXT.test(path) && !JSON_LINES.test(path)) continue;
    const input = await (JSON_LINES.test(path) ? jsonLinesInput(db, path) : textInput(db, path));
    if (input.header.length > 0) inputs.push(input);
    else notes.push(`${basename(path)} is empty, and was left out.`);
  }

  inputs.sort((a, b) => (a.path < b.path ? -1 : 1));
  const alike = groupBy(inputs, (input) =>
    JSON.stringify(lacksHeader(input) ? [family(input.path), input.header.length] : input.header.toSorted()),
  );
  const taken = new Set<string>();
  return Object.values(alike).map((inputs) => {
    const [first] = inputs as [Input];
    const isOne = inputs.length === 1 && first.files.length === 1;
    const stem = (isOne ? stemOf : family)(first.path).replace(/[^\p{L}\d]+/gu, '_') || 'data';
    let name = stem;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${stem}_${number}`;
    taken.add(name.toLowerCase());
    if (!lacksHeader(first)) return { name, inputs };
    const header = first.header.map((_, index) => `column_${index + 1}`);
    return {
      name,
      inputs: inputs.map((input) => ({ ...input, header, text: input.text && { ...input.text, skip: 0 } })),
      patterns: uniq(inputs.map(({ path }) => (isOne ? basename(path) : basename(path).replace(/\d[\d_-]*/g, '*')))),
    };
  });
}

/** A row holds numbers or dates, which as names are only ever a run such as 0, 1, 2. */
function lacksHeader({ header, text }: Input): boolean {
  const values = header.filter((cell) => VALUE.test(cell)).map(Number);
  const isRun = values.length > 2 && values.every((value, index) => value === (values[0] ?? 0) + index);
  return !!text && !text.jsonLines && values.length > 0 && (!isRun || values.length === header.length);
}

function stemOf(path: string): string {
  return basename(path).replace(/(\.[a-z]+)?(\.gz)?$/i, '');
}

/** Without the date or number that tells one file of a series from the next. */
function family(path: string): string {
  return stemOf(path).replace(/[\d\s._-]+$/, '');
}
