import { dirname, relative, sep } from 'node:path';
import type { Runner } from '../../engine/runner';
import { fileList, readFiles } from '../../engine/sql';
import type { Input } from '../format';
import { isJobTable } from '../plain/jobs';
import type { Candidate } from './find';

export function readParquet(input: Pick<Input, 'parquetOptions'>, files: string[]): string {
  return `read_parquet(${fileList(files)}${input.parquetOptions})`;
}

/** The tables among Parquet candidates. Loose files of samples with the same columns are parts of one. */
export async function parquetInputs(db: Runner, candidates: Candidate[]): Promise<Map<Input, Candidate>> {
  if (candidates.length === 0) return new Map();
  const schemas = await schemaByFile(
    db,
    candidates.flatMap(({ files }) => files),
  );
  const groups = new Map<string | undefined, Candidate>();
  for (const candidate of candidates) {
    const isLoose = candidate.path === candidate.files[0];
    const key = isLoose ? schemas.get(candidate.path) : candidate.path;
    const group = groups.get(key);
    if (group) group.files.push(...candidate.files);
    else groups.set(key, { ...candidate, files: [...candidate.files] });
  }

  const inputs = new Map<Input, Candidate>();
  for (const group of groups.values()) {
    const { path, files } = group;
    const partitioned = path !== files[0] && files.some((file) => relative(path, dirname(file)).includes('='));
    if (partitioned) await refuseOuterKeys(db, group);
    // By default DuckDB casts every part to the first one's columns, but reading by name slows each query.
    const mixed = new Set(files.map((file) => schemas.get(file))).size > 1;
    const parquetOptions = `, hive_partitioning = ${partitioned}${mixed ? ', union_by_name = true' : ''}`;
    const columns = await db.columns(`FROM ${readParquet({ parquetOptions }, files)}`);
    const header = columns.map(({ name }) => name);
    // Job logs of periods that overlap repeat records, which are looked for between tables.
    const apart = path === files[0] && isJobTable(header);
    for (const each of apart ? files.map((file) => ({ path: file, files: [file] })) : [{ path, files }])
      inputs.set({ ...each, parquetOptions, header }, group);
  }
  return inputs;
}

/** DuckDB takes partition keys from the whole path, and lets them replace the files' own columns. */
async function refuseOuterKeys(db: Runner, { path, files }: Candidate): Promise<void> {
  const keyed = path.split(sep).filter((folder) => folder.includes('='));
  if (keyed.length === 0) return;
  for (const { name } of await db.columns(`FROM ${readFiles(files.slice(0, 1))}`)) {
    const folder = keyed.find((each) => each.toLowerCase().startsWith(`${name.toLowerCase()}=`));
    if (folder)
      throw new Error(
        `${path} lies in a folder named ${folder}, which would replace its column ${name}. Rename that folder.`,
      );
  }
}

async function schemaByFile(db: Runner, files: string[]): Promise<Map<string, string>> {
  if (files.length === 1) return new Map();
  const rows = await db.rows<{ file: string; schema: string }>(`
    SELECT file_name AS file, sum(hash(column_id, name, duckdb_type))::VARCHAR AS schema
    FROM parquet_schema(${fileList(files)}) GROUP BY file_name`);
  return new Map(rows.map(({ file, schema }) => [file, schema]));
}
