import type { Runner } from '../../engine/runner';
import { selectList } from '../../engine/sql';
import type { JobField, JobSource } from '../format';
import { inModelClock } from './clocks';
import { aliased, JOINED_COLUMNS, Names, SPAN_COLUMNS } from './names';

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
  const names = new Names('job_', [...JOINED_COLUMNS, ...SPAN_COLUMNS, ...sampleColumns], sources);
  const records = sources.map((source, index) => selectRecords(source, index, names)).join('\nUNION ALL BY NAME\n');
  // Exports whose periods overlap list a job twice, at first still running.
  const mayRepeat = sources.length > 1 || sources.some(({ uniqueIds }) => uniqueIds);
  const latest = `
  QUALIFY rank() OVER (PARTITION BY hpcnb_key, job_id, submit_time, start_time, list_sort(expand_hosts(host_list))
    ORDER BY state = 'RUNNING', end_time DESC, hpcnb_elapsed DESC, hpcnb_record) = 1`;

  await db.define(`CREATE TABLE hpcnb.runs AS
SELECT try_cast(job_id AS INTEGER) AS run_id, * EXCLUDE (hpcnb_record)
FROM (FROM (${records || NO_RECORDS})${mayRepeat ? latest : ''})`);
  // Ids that are distinct numbers serve as they are, which saves a sort.
  const { distinct } = await db.row<{ distinct: boolean }>(
    'SELECT count(DISTINCT run_id) = count(*) AS "distinct" FROM hpcnb.runs',
  );
  if (!distinct) {
    await db.define(`CREATE OR REPLACE TABLE hpcnb.runs AS
SELECT * REPLACE (row_number() OVER (ORDER BY length(job_id), job_id, submit_time, start_time, host_list, end_time, cores, state, hpcnb_key)::INTEGER AS run_id)
FROM hpcnb.runs`);
  }
  await db.define('CREATE VIEW hpcnb.jobs AS SELECT * EXCLUDE (hpcnb_elapsed, hpcnb_key) FROM hpcnb.runs');

  if (!mayRepeat) return [];
  const read = sources.map(({ from }) => `(SELECT count(*) FROM ${from})`).join(' + ');
  const { repeats } = await db.row<{ repeats: number }>(`SELECT ${read} - count(*) AS repeats FROM hpcnb.runs`);
  return repeats > 0 ? [`${repeats.toLocaleString('en')} job records repeat others; the latest of each was kept.`] : [];
}

const NO_RECORDS = `SELECT ${modelColumns({}, () => 'NULL::TIMESTAMP').join(', ')}, 0 AS hpcnb_elapsed, NULL::VARCHAR AS hpcnb_key, 0 AS hpcnb_record LIMIT 0`;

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
  const columns = [
    ...modelColumns(source.fields, (name) => inModelClock(source.times[name], source)),
    ...names.select(source.others),
    `(${source.elapsed ?? 'NULL'})::DOUBLE AS hpcnb_elapsed`,
    `(${source.key ?? 'NULL'})::VARCHAR AS hpcnb_key`,
    `${index}::BIGINT * 10_000_000_000${source.uniqueIds ? ' + row_number() OVER ()' : ''} AS hpcnb_record`,
  ];
  return `SELECT ${selectList(columns)}\nFROM ${source.from}`;
}
