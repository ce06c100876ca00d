import { identifier } from '../../engine/sql';
import type { Mapped } from '../format';

const JOB_COLUMNS = [
  'run_id',
  'job_id',
  'submit_time',
  'start_time',
  'end_time',
  'state',
  'user',
  'account',
  'partition',
  'node_count',
  'cores',
  'gpus',
  'host_list',
];

/** Every name that the model uses in `job_samples`, where the columns of both sides meet. */
export const JOINED_COLUMNS = [...JOB_COLUMNS, 'node', 'timestamp', 'jobs_on_node', 'share'];

/** The join carries these beside a job's own columns. */
export const SPAN_COLUMNS = ['bucket', 'from_time', 'until_time'];

/** A Parquet file's own columns of these names would hide the reader's, which say where a row is. */
export const PLACE_COLUMNS = ['file_index', 'file_row_number'];

/** The views that `load` and `join` make for every trace. */
const MODEL_VIEWS =
  /^(jobs|allocations|nodes|samples|sources|metrics|readings|(node|job)_classes|job_(samples|summary|readings|matches)|node_energy|join_report)$/i;

/** The name under which a format's own table is available. The model's names win. */
export function publicName(table: string): string {
  return MODEL_VIEWS.test(table) ? `source_${table}` : table;
}

/** Gives columns of a source their names in the model. One name gets one answer, in any letter case. */
export class Names {
  private readonly given = new Map<string, string>();
  private readonly reserved: Set<string>;
  private readonly own: Set<string>;

  constructor(
    private readonly prefix: string,
    reserved: string[],
    sources: { others: Mapped[] }[],
  ) {
    this.reserved = new Set(reserved.map((name) => folded(name)));
    this.own = new Set(sources.flatMap(({ others }) => others.map(({ name }) => folded(name))));
    for (const { name } of sources.flatMap(({ others }) => others)) this.of(name);
  }

  get all(): string[] {
    return [...this.given.values()];
  }

  select(columns: Mapped[]): string[] {
    return columns.map(({ name, sql }) => aliased(sql, this.of(name)));
  }

  of(source: string): string {
    const key = folded(source);
    let name = this.given.get(key);
    if (name === undefined) {
      name = source;
      while (this.reserved.has(folded(name)) || (name !== source && this.own.has(folded(name)))) {
        name = this.prefix + name;
      }
      this.given.set(key, name);
    }
    return name;
  }
}

export function aliased(sql: string, name: string): string {
  return sql === identifier(name) ? sql : `${sql} AS ${identifier(name)}`;
}

/** DuckDB ignores the case of ASCII letters only. */
function folded(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}
