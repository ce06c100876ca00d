import { sortBy } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { limit } from '../../engine/sql';
import type { Input, PathOptions, Table, TraceFormat } from '../format';
import { formats, recognise } from '../formats';
import { claimPath } from './claim';
import { findCandidates, type Candidate } from './find';
import { JSON_LINES, jsonLinesInput, stageJsonLines } from './jsonLines';
import { TEXT } from './names';
import { parquetInputs, readParquet } from './parquet';
import { stageText, textInput } from './text';

export interface Recognised {
  input: Input;
  format: TraceFormat;
}

export class NothingFound extends Error {}

/** Recognises the tables at some paths. A file that was named must be recognised; one in a folder may be left. */
export async function recogniseInputs(
  db: Runner,
  paths: PathOptions[],
  among = formats,
): Promise<{ inputs: Recognised[]; left: string[] }> {
  const left: string[] = [];
  const options = new Map<string, PathOptions>();
  const unsorted: Candidate[] = [];
  const claimed = new Map<string, Recognised>();
  const isClaimed = async (path: string, given: PathOptions): Promise<boolean> => {
    const claim = await claimPath(db, among, path, given, formatOf);
    if (!claim) return false;
    left.push(...(claim.left ?? []));
    for (const input of claim.inputs)
      claimed.set(input.path, { input: { timezone: given.timezone, ...input }, format: claim.format });
    return true;
  };
  for (const each of paths) {
    if (await isClaimed(each.path, each)) continue;
    const found = await findCandidates(each.path);
    for (const path of found.left) if (!(await isClaimed(path, each))) left.push(path);
    for (const candidate of found.candidates) {
      if (!candidate.parquet && candidate.path !== each.path && (await isClaimed(candidate.path, each))) continue;
      if (!options.has(candidate.path)) unsorted.push(candidate);
      if (candidate.named || !options.has(candidate.path)) options.set(candidate.path, each);
    }
  }
  // The order in which paths are given must not change run ids.
  const candidates = sortBy(unsorted, ['path']);

  const probed = new Map<Input, Candidate>();
  for (const zone of new Set(paths.map(({ timezone }) => timezone))) {
    const parquet = candidates.filter((each) => each.parquet && options.get(each.path)?.timezone === zone);
    for (const entry of await parquetInputs(db, parquet)) probed.set(...entry);
  }
  for (const candidate of candidates.filter(({ parquet }) => !parquet)) {
    if (JSON_LINES.test(candidate.path)) probed.set(await jsonLinesInput(db, candidate.path), candidate);
    else if (!candidate.named && !TEXT.test(candidate.path)) left.push(candidate.path);
    else probed.set(await textInput(db, candidate.path, options.get(candidate.path)?.columns, among), candidate);
  }

  const inputs = sortBy([...claimed.values()], [({ input }) => input.path]);
  for (const [input, { named }] of probed) {
    const given = options.get(input.path);
    const found = formatOf({ ...input, timezone: given?.timezone, options: given, found: !named }, among);
    if (found) inputs.push(found);
    else if (named) throw unrecognised(input);
    else left.push(input.path);
  }
  if (inputs.length === 0)
    throw new NothingFound(`No jobs or samples were found in ${paths.map(({ path }) => path).join(', ')}.`);
  return { inputs, left: left.filter((path) => !inputs.some(({ input }) => input.path === path)).sort() };
}

function formatOf(input: Input, among: readonly TraceFormat[]): Recognised | undefined {
  // The user's own format has its whole say before the others.
  for (const group of [among.filter((format) => !formats.includes(format)), formats]) {
    const format = recognise(input.header, input.text?.delimiter, input.path, group);
    if (format) return { input, format };
    for (const format of group) {
      const adopted = format.adopt?.(input);
      if (adopted) return { input: adopted, format };
    }
  }
  return undefined;
}

function unrecognised({ path, header, text }: Input): Error {
  if (header.length === 0) return new Error(`${path} is empty.`);
  const shown = header.slice(0, 12).join(', ').slice(0, 300) + (header.length > 12 ? ', …' : '');
  return new Error(
    `${path} is not a table of jobs or samples: its columns are ${shown}.\n` +
      'Jobs need an id, a start and an end (job_id, start_time, end_time); samples need a node and a time (node, timestamp). Any other table needs a trace schema, given with the option "schema".' +
      (text ? '\nIf the file has no header, list its columns with the "columns" option.' : ''),
  );
}

/** Makes an input available as `relation`. Parquet stays on disk; text is read once. */
export async function openTable(db: Runner, { input, format }: Recognised, relation: string): Promise<Table> {
  if (input.text) {
    const unquoted = format.unquotedWith === input.text.delimiter && !input.text.quotedHeader;
    const names = input.text.jsonLines
      ? await stageJsonLines(db, input, relation)
      : await stageText(db, input, input.text, relation, unquoted ? '' : '"');
    return { input, relation, types: new Map(names.map((name) => [name, 'VARCHAR'])) };
  }
  await db.define(`CREATE VIEW ${relation} AS FROM ${readParquet(input, input.files)}${limit(input.firstRows)}`);
  const columns = await db.columns(`FROM ${relation}`);
  return { input, relation, types: new Map(columns.map(({ name, type }) => [name, type])) };
}
