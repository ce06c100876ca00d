import type { Runner } from '../../engine/runner';
import type { Input, Table, TraceFormat } from '../format';
import { recognise } from '../formats';
import { findCandidates, type Candidate } from './find';
import { parquetInputs, readParquet } from './parquet';
import { stageText, textInput } from './text';

/** A file or folder, with the options that hold for it. */
export interface PathOptions {
  path: string;
  timezone?: string | undefined;
  /** The column names of a text file that has no header. */
  columns?: string[] | undefined;
}

export interface Recognised {
  input: Input;
  format: TraceFormat;
}

/** Recognises the tables at some paths. A file that was named must be recognised; one in a folder may be left. */
export async function recogniseInputs(
  db: Runner,
  paths: PathOptions[],
): Promise<{ inputs: Recognised[]; left: string[] }> {
  const left: string[] = [];
  const options = new Map<string, PathOptions>();
  const candidates: Candidate[] = [];
  for (const each of paths) {
    const found = await findCandidates(each.path);
    left.push(...found.left);
    for (const candidate of found.candidates) {
      if (!options.has(candidate.path)) candidates.push(candidate);
      if (candidate.named || !options.has(candidate.path)) options.set(candidate.path, each);
    }
  }
  // The order in which paths are given must not change run ids.
  candidates.sort((a, b) => (a.path < b.path ? -1 : 1));

  const probed = new Map<Input, Candidate>();
  for (const zone of new Set(paths.map(({ timezone }) => timezone))) {
    const parquet = candidates.filter((each) => each.parquet && options.get(each.path)?.timezone === zone);
    for (const entry of await parquetInputs(db, parquet)) probed.set(...entry);
  }
  for (const candidate of candidates.filter(({ parquet }) => !parquet)) {
    if (!candidate.named && !/\.(csv|tsv|psv|txt|log|out|dat)(\.gz)?$/i.test(candidate.path)) left.push(candidate.path);
    else probed.set(await textInput(db, candidate.path, options.get(candidate.path)?.columns), candidate);
  }

  const inputs: Recognised[] = [];
  for (const [input, { named }] of probed) {
    const format = recognise(input.header, input.text?.delimiter);
    if (format) inputs.push({ input: { ...input, timezone: options.get(input.path)?.timezone }, format });
    else if (named) throw unrecognised(input);
    else left.push(input.path);
  }
  if (inputs.length === 0)
    throw new Error(`No jobs or samples were found in ${paths.map(({ path }) => path).join(', ')}.`);
  return { inputs, left: left.filter((path) => !inputs.some(({ input }) => input.path === path)).sort() };
}

function unrecognised({ path, header, text }: Input): Error {
  if (header.length === 0) return new Error(`${path} is empty.`);
  const shown = header.slice(0, 12).join(', ').slice(0, 300) + (header.length > 12 ? ', …' : '');
  return new Error(
    `${path} is not a table of jobs or samples: its columns are ${shown}.\n` +
      'Jobs need an id, a start and an end (job_id, start_time, end_time); samples need a node and a time (node, timestamp).' +
      (text ? '\nIf the file has no header, list its columns with the "columns" option.' : ''),
  );
}

/** Makes an input available as `relation`. Parquet stays on disk; text is read once. */
export async function openTable(db: Runner, { input, format }: Recognised, relation: string): Promise<Table> {
  if (input.text) {
    const unquoted = format.unquotedWith === input.text.delimiter && !input.text.quotedHeader;
    const names = await stageText(db, input, input.text, relation, unquoted ? '' : '"');
    return { input, relation, types: new Map(names.map((name) => [name, 'VARCHAR'])) };
  }
  await db.define(`CREATE VIEW ${relation} AS FROM ${readParquet(input, input.files)}`);
  const columns = await db.columns(`FROM ${relation}`);
  return { input, relation, types: new Map(columns.map(({ name, type }) => [name, type])) };
}
