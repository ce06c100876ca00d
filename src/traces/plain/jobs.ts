import type { Runner } from '../../engine/runner';
import { identifier, literal, textList } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { JobField, JobSource, Table } from '../format';
import { NO_HOSTS } from '../hostlist';
import { findColumn, orRefuse, present, typedColumns } from '../input/cells';
import { timeColumn } from '../input/times';
import { timeLimit } from './timeLimit';

const TEXTS = {
  job_id: 'job_id job id slurm_id job_id_raw',
  user: 'user user_name',
  account: 'account',
  partition: 'partition queue',
};
const COUNTS = {
  node_count: 'node_count nnodes num_nodes alloc_nodes',
  cores: 'cores ncpus alloc_cpus cpus num_cores num_cpus',
  gpus: 'gpus ngpus num_gpus',
};
const TIMES = {
  submit_time: 'submit_time submit submit_date submitted',
  start_time: 'start_time start start_date started',
  end_time: 'end_time end end_date ended finish_time',
};
const ELIGIBLE = 'eligible_time eligible_date';
const ELAPSED = 'elapsed_seconds elapsed_raw elapsed';
const STATE = 'state job_state status';
const HOSTS = 'node_list host_list nodes hosts node host hostname';
/** A host list that needs no cleaning, which is the costly part. */
const PLAIN_HOSTS = String.raw`[a-z][\w.,[\]-]*\d\]?`;

/** Slurm's short codes, and the other spelling of one word. */
const STATE_WORDS = {
  CD: 'COMPLETED',
  CG: 'COMPLETING',
  CA: 'CANCELLED',
  CANCELED: 'CANCELLED',
  F: 'FAILED',
  NF: 'NODE_FAIL',
  OOM: 'OUT_OF_MEMORY',
  PD: 'PENDING',
  PR: 'PREEMPTED',
  R: 'RUNNING',
  TO: 'TIMEOUT',
};

export function isJobTable(header: string[]): boolean {
  return [TEXTS.job_id, TIMES.start_time, TIMES.end_time].every((names) => findColumn(header, names));
}

/** `CANCELLED by 5012` gives CANCELLED. */
export function slurmState(cell: string): string {
  return `upper(split_part(${cell}, ' ', 1))`;
}

/** Takes the braces off a PostgreSQL array, and gives an empty list for a job that never got a node. */
export function hostList(cell: string): string {
  return `CASE WHEN ${cell} IN ${textList(NO_HOSTS)} THEN '' ELSE trim(${cell}, '{}') END`;
}

/** Maps the columns of a job table by their usual names. */
export async function mapJobTable(db: Runner, table: Table): Promise<JobSource> {
  const { records, notes } = await withoutCaptions(db, await withWholeIds(db, table));
  const { fields, times, unused } = await mapJobColumns(db, records);
  const eligible = findColumn(unused, ELIGIBLE);
  if (eligible) times.eligible_time = await timeColumn(db, records, eligible, true);
  const rest = unused.filter((name) => name !== eligible);
  const others = await typedColumns(db, records, rest, 'anything');
  const column = findColumn(unused, ELAPSED);
  const elapsed = column && `try_cast(${identifier(column)}::VARCHAR AS DOUBLE)`;
  const source: JobSource = { holds: 'jobs', table, from: records.relation, fields, times, others, elapsed, notes };
  return { ...source, others: [...others, ...(await timeLimit(db, source))] };
}

/** A row of units or a footnote has neither id nor time, and would turn columns of numbers into text. */
async function withoutCaptions(db: Runner, table: Table): Promise<{ records: Table; notes: string[] }> {
  const keys = [TEXTS.job_id, ...Object.values(TIMES)].flatMap((names) => findColumn(table.types.keys(), names) ?? []);
  const isCaption = keys.map((key) => `${identifier(key)} IS NULL`).join(' AND ');
  const { count } = await db.row<{ count: number }>(
    `SELECT count(*) AS count FROM ${table.relation} WHERE ${isCaption}`,
  );
  if (count === 0) return { records: table, notes: [] };
  return {
    records: { ...table, relation: `(FROM ${table.relation} WHERE NOT (${isCaption}))` },
    notes: [`Left out ${counted(count, 'row')} with no id and no time.`],
  };
}

/** pandas writes whole numbers as `7.0` once a column has a blank. Beside `7` or `7.1`, the point is part of the id. */
export async function withWholeIds(db: Runner, table: Table): Promise<Table> {
  const types = new Map(table.types);
  const wholes: string[] = [];
  for (const name of [...Object.values(TEXTS), 'job_id_raw'].flatMap(
    (names) => findColumn(types.keys(), names) ?? [],
  )) {
    const cell = `${identifier(name)}::VARCHAR`;
    const isFloat = String.raw`regexp_full_match(${cell}, '\d+\.0')`;
    const has = async (test: string): Promise<boolean> =>
      (await db.rows(`SELECT 1 FROM ${table.relation} WHERE ${test} LIMIT 1`)).length > 0;
    if ((await has(`NOT ${isFloat}`)) || !(await has(isFloat))) continue;
    wholes.push(`split_part(${cell}, '.', 1) AS ${identifier(name)}`);
    types.set(name, 'VARCHAR');
  }
  if (wholes.length === 0) return table;
  return {
    ...table,
    types,
    relation: `(SELECT * REPLACE (${[...new Set(wholes)].join(', ')}) FROM ${table.relation})`,
  };
}

/** The columns that the model has a place for, and the names of the rest. */
export async function mapJobColumns(
  db: Runner,
  table: Table,
): Promise<Pick<JobSource, 'fields' | 'times'> & { unused: string[] }> {
  const unused = new Set(table.types.keys());
  const take = (names: string): string | undefined => {
    const column = findColumn(unused, names);
    if (column) unused.delete(column);
    return column;
  };
  const text = (column: string): string => `${identifier(column)}::VARCHAR`;

  const fields: JobSource['fields'] = {};
  for (const [field, names] of Object.entries(TEXTS)) {
    const column = take(names);
    if (column) fields[field as JobField] = text(column);
  }
  const state = take(STATE);
  if (state) {
    const words = Object.entries(STATE_WORDS).map(([code, word]) => `WHEN '${code}' THEN '${word}'`);
    const word = slurmState(text(state));
    fields.state = `CASE WHEN ${text(state)} IN ('COMPLETED', 'FAILED', 'TIMEOUT') THEN ${text(state)}
    ELSE CASE ${word} ${words.join(' ')} ELSE ${word} END END`;
  }

  const nodesIsCount = await holdsCounts(db, table, findColumn(unused, 'nodes'));
  for (const [field, names] of Object.entries(COUNTS)) {
    const column = take(field === 'node_count' && nodesIsCount ? `${names} nodes` : names);
    if (column) fields[field as JobField] = count(table, column);
  }
  const hosts = take(HOSTS);
  if (hosts) {
    // Lists come as Parquet lists, or as the text that Python and JSON make of them.
    const unquoted = String.raw`if(regexp_matches(${text(hosts)}, '(^|[[{(,\s])[''"]'), translate(${text(hosts)}, '''"', ''), ${text(hosts)})`;
    const unbracketed = String.raw`regexp_replace(${unquoted}, '^\[(|[^\d].*)\]$', '\1')`;
    const isList = table.types.get(hosts)?.endsWith('[]');
    fields.host_list = isList
      ? hostList(`array_to_string(${identifier(hosts)}, ',')`)
      : `CASE WHEN regexp_full_match(${text(hosts)}, ${literal(PLAIN_HOSTS)}) THEN ${text(hosts)} ELSE ${hostList(present(unbracketed))} END`;
  }

  const times: JobSource['times'] = {};
  for (const [field, names] of Object.entries(TIMES)) {
    const column = take(names);
    if (column) times[field as keyof typeof TIMES] = await timeColumn(db, table, column, true);
  }
  return { fields, times, unused: [...unused] };
}

/** A whole number, perhaps as a spreadsheet's `4.0` or `1,024`, or as the `1K` that sacct makes of 1024. */
function count(table: Table, name: string): string {
  const cell = `${identifier(name)}::VARCHAR`;
  const mark = table.input.text?.delimiter === ';' ? '.' : ',';
  const grouped = literal(String.raw`[1-9]\d{0,2}([${mark}'’\pZ]\d{3}){1,2}`);
  const value = String.raw`CASE
    WHEN ${cell} = try_cast(${cell} AS UINTEGER)::VARCHAR THEN try_cast(${cell} AS INTEGER)
    WHEN regexp_full_match(${cell}, ${grouped}) THEN regexp_replace(${cell}, '\D', '', 'g')::INTEGER
    WHEN regexp_full_match(${cell}, '\d{1,9}([.,]0)?') THEN regexp_extract(${cell}, '\d+')::INTEGER
    WHEN regexp_full_match(${cell}, '\d(\.\d+)?[eE]\+0?\d') THEN try_cast(try_cast(${cell} AS DOUBLE) AS INTEGER)
    WHEN regexp_full_match(${cell}, '\d{1,6}(\.\d+)?K') THEN try_cast(rtrim(${cell}, 'K')::DOUBLE * 1024 AS INTEGER) END`;
  return orRefuse(value, table, name, 'a whole number');
}

/** Some sites list hosts under `nodes`, and others count them. */
async function holdsCounts(db: Runner, table: Table, column: string | undefined): Promise<boolean> {
  if (!column) return false;
  const { counts } = await db.row<{ counts: boolean | null }>(
    `SELECT bool_and(regexp_full_match(${present(`${identifier(column)}::VARCHAR`)}, '\\d+(\\.0)?')) AS counts FROM ${table.relation}`,
  );
  return counts === true;
}
