import type { Runner } from '../../engine/runner';
import { identifier, selectList } from '../../engine/sql';
import { unionOfMany } from '../../engine/stored';
import { counted } from '../../protocol/counted';
import type { JobField, JobSource } from '../format';
import { inModelClock } from './clocks';
import { aliased, JOINED_COLUMNS, Names, SPAN_COLUMNS } from './names';
import { settleRuns } from './repeatedHour';
import { dropRepeats } from './repeatedJobs';

const TYPES: Record<JobField, string> = {
  job_id: 'VARCHAR',
  state: 'VARCHAR',
  user: 'VARCHAR',
  account: 'VARCHAR',
  partition: 'VARCHAR',
  node_count: 'INTEGER',
  cores: 'INTEGER',
  gpus: 'INTEGER',
  host_list: 'VARCHAR',
};

/** Makes `jobs`, and gives notes on what was merged. `sampleColumns` are names that jobs may not take. */
export async function createJobs(db: Runner, sources: JobSource[], sampleColumns: string[]): Promise<string[]> {
  const eligible = sources.some(({ times }) => times.eligible_time) ? ['eligible_time'] : [];
  const names = new Names(
    'job_',
    [...JOINED_COLUMNS, ...SPAN_COLUMNS, 'rowid', ...eligible, ...sampleColumns],
    sources,
  );
  const selects = sources.map((source, index) => selectRecords(source, index, names));
  const { query: records, tables } = await unionOfMany(db, 'hpcnb.records', selects);
  // The table is wide, so it is written once, and later steps change only the rows and columns that they must.
  await db.define(`CREATE TABLE hpcnb.runs AS
SELECT try_cast(job_id AS INTEGER) AS run_id, *
FROM (${records || NO_RECORDS})`);
  for (const table of tables) await db.run(`DROP TABLE ${table}`);

  const hasClusters = sources.every(({ others }) => others.some(({ name }) => /^cluster$/i.test(name)));
  const merge = (): Promise<number> => dropRepeats(db, sources, hasClusters ? identifier(names.of('cluster')) : "''");
  let repeats = await merge();
  const { moved, notes } = await settleRuns(db, sources);
  // A time that has been settled may now equal one that another file gives in UTC.
  if (moved && sources.length > 1) repeats += await merge();
  if (repeats > 0) notes.push(`Left out ${counted(repeats, 'repeated job record')}; the latest of each run was kept.`);

  notes.push(...(await dropTotals(db)));
  await numberRuns(db);
  await db.define(
    'CREATE VIEW hpcnb.jobs AS SELECT * EXCLUDE (hpcnb_elapsed, hpcnb_key, hpcnb_source) FROM hpcnb.runs',
  );
  return notes;
}

/** SQL for the pattern of what a spreadsheet calls its last row. */
export const TOTAL = "'(grand )?totals?|sum'";

/** Times that are numbers get summed too, but names do not. */
async function dropTotals(db: Runner): Promise<string[]> {
  const { Count: count } = await db.row<{ Count: number }>(`DELETE FROM hpcnb.runs
    WHERE regexp_full_match(job_id, ${TOTAL}, 'i')
      AND (coalesce(submit_time, start_time, end_time) IS NULL OR coalesce(state, "user", nullif(host_list, '')) IS NULL)`);
  return count > 0 ? [`Left out ${counted(count, 'row')} of totals among the jobs.`] : [];
}

/** Ids that are distinct numbers serve as they are, which saves a sort. */
async function numberRuns(db: Runner): Promise<void> {
  const holds = async (test: string): Promise<boolean> =>
    (await db.row<{ holds: boolean }>(`SELECT ${test} AS holds FROM hpcnb.runs`)).holds;
  if ((await holds('count(run_id) = count(*)')) && (await holds('count(DISTINCT run_id) = count(*)'))) return;
  // A window that sorts would hold every key twice. An update is several times quicker in the table's own order.
  await db.define(`CREATE TABLE hpcnb.numbers AS
SELECT hpcnb_row, row_number() OVER ()::INTEGER AS hpcnb_number FROM (
  SELECT rowid AS hpcnb_row FROM hpcnb.runs
  ORDER BY length(job_id), job_id, submit_time, start_time, host_list, end_time, cores, state, hpcnb_key, rowid)
ORDER BY hpcnb_row`);
  await db.define('UPDATE hpcnb.runs SET run_id = hpcnb_number FROM hpcnb.numbers WHERE runs.rowid = hpcnb_row');
  await db.run('DROP TABLE hpcnb.numbers');
}

const NO_RECORDS = `SELECT ${modelColumns({}, () => 'NULL::TIMESTAMP').join(', ')}, 0 AS hpcnb_elapsed, NULL::VARCHAR AS hpcnb_key, 0 AS hpcnb_source LIMIT 0`;

function modelColumns(fields: JobSource['fields'], time: (name: keyof JobSource['times']) => string): string[] {
  const field = (name: JobField): string => aliased(`(${fields[name] ?? 'NULL'})::${TYPES[name]}`, name);
  const [id = '', ...rest] = (Object.keys(TYPES) as JobField[]).map(field);
  return [
    id,
    ...(['submit_time', 'start_time', 'end_time'] as const).map((name) => aliased(time(name), name)),
    ...rest,
  ];
}

function selectRecords(source: JobSource, index: number, names: Names): string {
  const { eligible_time } = source.times;
  const columns = [
    ...modelColumns(source.fields, (name) => inModelClock(source.times[name], source)),
    ...names.select(source.others),
    ...(eligible_time ? [`${inModelClock(eligible_time, source)} AS eligible_time`] : []),
    `(${source.elapsed ?? 'NULL'})::DOUBLE AS hpcnb_elapsed`,
    `(${source.key ?? 'NULL'})::VARCHAR AS hpcnb_key`,
    `${index} AS hpcnb_source`,
  ];
  return `SELECT ${selectList(columns)}\nFROM ${source.from}`;
}
