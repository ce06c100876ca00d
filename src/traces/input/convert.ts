import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { version } from '../../../package.json';
import { cacheFolder } from '../../engine/cache';
import { fileStamp } from '../../engine/fileStamp';
import type { Runner } from '../../engine/runner';
import { firstOf } from '../../protocol/counted';
import type { Input } from '../format';
import { schemaFormat } from '../schema/format';
import { refuseMisfit, tableFor, withHeader } from '../schema/match';
import type { TraceSchema } from '../schema/types';
import { Unpacker } from './archive';
import { chunkBytes, chunksOf, openMember, type Chunk } from './chunks';
import { textBytes } from './lines';
import { stem, TEXT } from './names';
import { writeParquet } from './toParquet';

/** What a converted file held. */
interface Contents {
  tables: { path: string; header: string[]; parts: string[] }[];
  left: string[];
}

const CONTENTS = 'contents.json';
const DRAFT = '.draft-';
/** A draft that has had no new part for this long was left by a process that was killed. */
const ABANDONED_MS = 3_600_000;

/** Puts Parquet from the cache in place of archives and big text files, and converts those that are not there yet. */
export async function convertInputs(
  db: Runner,
  schema: TraceSchema,
  inputs: Input[],
  notebookFolder: string,
): Promise<{ inputs: Input[]; notes: string[] }> {
  const result: Input[] = [];
  const notes: string[] = [];
  // A folder often holds an archive and what was unpacked from it.
  const isUnpacked = (archive: Input, { path, header }: Pick<Input, 'path' | 'header'>): boolean => {
    const copy = inputs.find(
      (each) =>
        dirname(each.path) === dirname(archive.path) &&
        stem(each.path) === stem(path) &&
        tableFor(schema, each.header) === tableFor(schema, header) &&
        // Of two archives of one name, the first is read.
        (!each.archive || stem(each.path) !== stem(archive.path) || each.path < archive.path),
    );
    if (copy) notes.push(`${path} was not loaded, since ${copy.path} was.`);
    return !!copy;
  };
  for (const input of inputs) {
    if (!input.archive && !(await isBigText(db, input))) result.push(input);
    else if (!(input.archive && isUnpacked(input, input))) {
      const folder = await convertedNear(db, schema, input, notebookFolder);
      const { tables, left } = JSON.parse(await readFile(join(folder, CONTENTS), 'utf8')) as Contents;
      for (const { path, header, parts } of tables) {
        if (input.archive && isUnpacked(input, { path, header })) continue;
        const files = parts.map((name) => join(folder, name));
        result.push({ path, header, files, parquetOptions: ', hive_partitioning = false', timezone: input.timezone });
      }
      if (left.length > 0) notes.push(`Not loaded from ${input.path}: ${firstOf(left, 20)}.`);
    }
  }
  return { inputs: result, notes };
}

/** Beside a notebook that cannot be written to, a conversion lasts only for the session. */
function convertedNear(db: Runner, schema: TraceSchema, input: Input, notebookFolder: string): Promise<string> {
  const below = async (folder: string): Promise<string> =>
    converted(db, schema, input, await cacheFolder(folder, 'converted'));
  return below(notebookFolder).catch((error: NodeJS.ErrnoException) => {
    if (!['EACCES', 'EPERM', 'EROFS'].includes(error.code ?? '')) throw error;
    return below(db.database.scratch);
  });
}

async function isBigText(db: Runner, { path, text, firstRows }: Input): Promise<boolean> {
  if (!text || text.jsonLines || firstRows !== undefined) return false;
  return (await textBytes(path)) > chunkBytes(db);
}

/** The folder that holds a file's tables. It gets its name only when complete, and replaces those of the file's past. */
async function converted(db: Runner, schema: TraceSchema, input: Input, cache: string): Promise<string> {
  const hash = (...values: unknown[]): string =>
    createHash('sha256').update(JSON.stringify(values)).digest('hex').slice(0, 12);
  const reading = schema.tables.map(({ name, files, header, columns }) => [
    [name, files, header],
    columns.map(({ name, type, invalid, aliases, optional, sql }) => [name, type, invalid, aliases, optional, !sql]),
  ]);
  const prefix = `${stem(input.path).slice(0, 60)}-${hash(input.path, schema.name)}-`;
  const folder = join(cache, prefix + hash(version, await fileStamp(input.path), input.header, reading));
  if (existsSync(join(folder, CONTENTS))) return folder;

  const draft = await mkdtemp(folder + DRAFT);
  try {
    // On a connection of its own, where a failed statement does not end the load's transaction.
    const contents = await db.fork((own) =>
      convert(own, schema, input, draft, (...progress) => db.announce(...progress)),
    );
    await writeFile(join(draft, CONTENTS), JSON.stringify(contents));
    // Another process may have been quicker.
    if (!existsSync(join(folder, CONTENTS))) {
      await rm(folder, { recursive: true, force: true });
      await rename(draft, folder);
    }
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  for (const name of (await readdir(cache)).filter((each) => each.startsWith(prefix))) {
    const path = join(cache, name);
    const isInUse = name.includes(DRAFT) ? (await stat(path)).mtimeMs > Date.now() - ABANDONED_MS : path === folder;
    if (!isInUse) await rm(path, { recursive: true, force: true });
  }
  return folder;
}

function convert(
  db: Runner,
  schema: TraceSchema,
  given: Input,
  folder: string,
  announce: Runner['announce'],
): Promise<Contents> {
  const contents: Contents = { tables: [], left: [] };
  return Unpacker.use(given.path, db.task.signal, async (file) => {
    const add = async (input: Input, chunks: AsyncIterable<Chunk>): Promise<void> => {
      const table = tableFor(schema, input.header, input.path);
      if (!table) return void contents.left.push(input.path.slice(given.path.length + 1));
      async function* shown(): AsyncIterable<Chunk> {
        for await (const chunk of chunks) {
          announce(`Converting ${input.path} to Parquet, once`, file.fraction);
          yield chunk;
        }
      }
      const parts = await writeParquet(db, table, input, shown(), folder, String(contents.tables.length));
      contents.tables.push({ path: input.path, header: input.header, parts });
    };
    if (!given.archive) {
      await add(given, chunksOf(given.path, file.text().bytes, chunkBytes(db)));
      return contents;
    }
    for await (const member of file.members()) {
      const opened = TEXT.test(member.path) && (await openMember(db, member, [schemaFormat(schema)]));
      if (!opened) contents.left.push(member.path.slice(given.path.length + 1));
      else if (tableFor(schema, opened.input.header, member.path)) await add(opened.input, opened.chunks);
      else {
        const headed = withHeader(schema, opened.input);
        if (!headed) refuseMisfit(schema, opened.input);
        await add(headed ?? opened.input, opened.chunks);
      }
    }
    return contents;
  });
}
