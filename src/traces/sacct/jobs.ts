import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { JobSource, Mapped, Table } from '../format';
import { findColumn, typedColumns } from '../input/cells';
import { timeColumn } from '../input/times';
import { inModelClock } from '../model/clocks';
import { mapJobColumns } from '../plain/jobs';
import { exportCommand, kindOf } from './fields';
import { amount, arrayTasks, gpus, MIB, once, requestedMemory, seconds, tres, unlessZero, whole } from './values';

/** Other schedulers have points in the ids of jobs, as in `12.pbs01`. */
const STEP = String.raw`\.(batch|extern|interactive|TBD|\d+)(\+\d+)?$`;

/** How long after its limit a job may still be running, in seconds. */
const OVERTIME = 86_400;

type Columns = Awaited<ReturnType<typeof mapJobColumns>>;

/** SQL over one table with sacct's fields. */
export class JobRecords {
  private constructor(
    readonly table: Table,
    private readonly columns: Columns,
    /** Whether its values are as Slurm wrote them, so that their types are known. */
    private readonly verbatim: boolean,
  ) {}

  /** `broken` is true of rows whose cells are out of place. */
  static async read(db: Runner, table: Table, verbatim: boolean, broken: string): Promise<JobRecords> {
    const sound = { ...table, relation: `(FROM ${table.relation} WHERE NOT ${broken})` };
    const columns = await mapJobColumns(db, sound).catch((error: Error) => {
      // Such as the "Ystday 14:05" of SLURM_TIME_FORMAT=relative.
      if (error instanceof SqlError || error.name === 'AbortError') throw error;
      throw new Error(`${error.message} Or export them with: ${exportCommand()}`, { cause: error });
    });
    const eligible = findColumn(columns.unused, 'Eligible');
    if (eligible) columns.times.eligible_time = await timeColumn(db, sound, eligible, true);
    return new JobRecords(table, columns, verbatim);
  }

  /** The first of some fields that the table has, as text. */
  cell(names: string): string | undefined {
    const name = findColumn(this.table.types.keys(), names);
    return name && `${identifier(name)}::VARCHAR`;
  }

  get isStep(): string {
    const name = findColumn(this.table.types.keys(), 'JobID JobIDRaw') ?? '';
    // pandas makes ids into floats, whose point marks no step.
    if (this.table.types.get(name) !== 'VARCHAR') return 'false';
    const id = identifier(name);
    return `CASE WHEN NOT contains(${id}, '.') THEN false WHEN suffix(${id}, '.batch') OR suffix(${id}, '.extern') THEN true
    ELSE coalesce(regexp_matches(${id}, ${literal(STEP)}), false) END`;
  }

  get id(): string {
    return this.cell('JobID JobIDRaw') ?? '';
  }

  /** What a job has in common with its steps. Times on different clocks cannot be compared. */
  get job(): string {
    const clock = this.columns.times.start_time?.local ? literal(`local ${this.table.input.timezone}`) : "'UTC'";
    return `hash(string_split(${this.id}, '.')[1], ${this.cell('Cluster') ?? 'NULL::VARCHAR'}, ${clock})`;
  }

  get start(): string {
    return this.columns.times.start_time?.sql ?? 'NULL::TIMESTAMP';
  }

  /** The CPU time that was used, as text. */
  get cpuTime(): string {
    const [total, user, system, usage] = ['TotalCPU', 'UserCPU', 'SystemCPU', 'TRESUsageInTot'].map((name) =>
      this.cell(name),
    );
    if (!total && user && system)
      return `to_microseconds(${whole(`(${seconds(user)} + ${seconds(system)}) * 1e6`)})::VARCHAR`;
    return total ?? (usage ? tres(usage, 'cpu') : 'NULL::VARCHAR');
  }

  get isRunaway(): string {
    return `CASE WHEN ${this.cell('State') ?? 'NULL'} = 'RUNNING' THEN ${this.elapsed} > ${this.limit} + ${OVERTIME} END`;
  }

  private get elapsed(): string {
    return this.either(['ElapsedRaw', (cell) => `try_cast(${cell} AS DOUBLE)`], ['Elapsed', seconds]);
  }

  private get limit(): string {
    return this.either(
      ['TimelimitRaw', unlessZero((cell) => `try_cast(${cell} AS DOUBLE) * 60`)],
      ['Timelimit', unlessZero(seconds)],
    );
  }

  /** The first value that one of some fields gives. */
  private either(...readers: [field: string, read: (cell: string) => string][]): string {
    const values = readers.flatMap(([field, read]) => {
      const cell = this.cell(field);
      return cell ? read(cell) : [];
    });
    return `coalesce(${[...values, 'NULL::DOUBLE'].join(', ')})`;
  }

  /** The jobs among `rows`, each with its row of `usage`. */
  async source(db: Runner, rows: string, usage: string): Promise<JobSource> {
    const jobs = `(FROM ${rows} WHERE NOT ${this.isStep})`;
    const fields = this.fields();
    const suspended = this.cell('Suspended');
    // Elapsed leaves out the time for which a job was suspended.
    const span = suspended ? `${this.elapsed} + coalesce(${seconds(suspended)}, 0)` : this.elapsed;
    const own = await this.ownColumns(db, { ...this.table, relation: jobs });
    const derived = this.derived(fields).filter(({ name }) => !own.some((each) => each.name.toLowerCase() === name));
    const source: JobSource = {
      holds: 'jobs',
      table: this.table,
      from: `${jobs}\nLEFT JOIN ${usage} ON hpcnb_run = hash(${this.job}, ${this.start})`,
      fields,
      times: { ...this.columns.times },
      others: [...own, ...derived],
      elapsed: `CASE WHEN ${this.isRunaway} THEN ${this.limit} ELSE ${span} END`,
      uniqueIds: true,
    };

    const { times } = source;
    const hosts = this.cell('NodeList');
    // Older releases give a job that never ran a start equal to its end.
    if (times.start_time && hosts)
      times.start_time = {
        ...times.start_time,
        sql: `CASE WHEN ${hosts} IS DISTINCT FROM 'None assigned' THEN ${this.start} END`,
      };
    if (times.start_time && !times.end_time) {
      const sql = `CASE WHEN ${this.isUnfinished} THEN NULL ELSE ${inModelClock(times.start_time, source)} + to_seconds(${span}) END`;
      times.end_time = { ...times.start_time, sql, local: times.start_time.local && !this.table.input.timezone };
    }
    return source;
  }

  private get isUnfinished(): string {
    return `${this.cell('State') ?? 'NULL'} IN ('PENDING', 'RUNNING', 'SUSPENDED')`;
  }

  private fields(): JobSource['fields'] {
    const { fields } = this.columns;
    const lists = ['AllocTRES', 'ReqTRES'].flatMap((name) => this.cell(name) ?? []);
    if (lists.length === 0) return fields;
    // A job that never ran has only its request.
    const list = `coalesce(${lists.join(', ')})`;
    return {
      cores: whole(amount(tres(list, 'cpu'))),
      node_count: whole(amount(tres(list, 'node'))),
      ...fields,
      gpus: gpus(list),
    };
  }

  private async ownColumns(db: Runner, jobs: Table): Promise<Mapped[]> {
    const { unused } = this.columns;
    const unknown = unused.filter((name) => !this.verbatim || !kindOf(name));
    const typed = await typedColumns(db, jobs, unknown, 'anything');
    return unused.map(
      (name) =>
        typed.find((each) => each.name === name) ?? {
          name,
          sql:
            kindOf(name) === 'number'
              ? `coalesce(${whole(identifier(name))}, ${whole(amount(identifier(name)))})`
              : identifier(name),
        },
    );
  }

  private derived({ cores = 'NULL', node_count = 'NULL' }: JobSource['fields']): Mapped[] {
    // A request for no memory is one for all that the nodes have.
    const listed = (list: string): string =>
      once(
        tres(list, 'mem'),
        unlessZero((cell) => amount(cell, MIB)),
      );
    const joules = unlessZero((cell) => amount(cell, 1, 1000));
    const columns = {
      // Slurm counts a step's CPU time when it ends, and writes zero for what it has not counted.
      cpu_seconds: `CASE WHEN ${this.isUnfinished} THEN NULL ELSE coalesce(${unlessZero(seconds)(this.cpuTime)}, hpcnb_cpu) END`,
      max_rss_bytes: whole(this.either(['JobID JobIDRaw', () => 'hpcnb_max_rss'], ['MaxRSS', unlessZero(amount)])),
      total_rss_bytes: 'hpcnb_total_rss',
      requested_memory_bytes: whole(
        this.either(
          ['ReqMem', unlessZero((cell) => requestedMemory(cell, cores, node_count))],
          ['ReqTRES', listed],
          ['AllocTRES', listed],
        ),
      ),
      time_limit_seconds: whole(this.limit),
      suspended_seconds: whole(this.either(['Suspended', (cell) => `if(${cell} = '00:00:00', 0, ${seconds(cell)})`])),
      // Slurm's mark for no value is too large for a BIGINT.
      consumed_joules: whole(this.either(['ConsumedEnergyRaw', joules], ['ConsumedEnergy', joules])),
      array_tasks: arrayTasks(this.id),
    };
    return Object.entries(columns).map(([name, sql]) => ({ name, sql }));
  }
}
