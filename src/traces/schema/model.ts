import type { Runner } from '../../engine/runner';
import { identifier, isNumeric, literal } from '../../engine/sql';
import type { Mapped, Source, Time } from '../format';
import { instantOf } from '../input/times';
import { hostList, slurmState } from '../plain/jobs';
import type { TypedTable } from './read';
import { inSchema, type SchemaTables } from './tables';
import { countAsTime, MICROSECONDS, unitsIn } from './timeUnits';
import type { ColumnSchema, ModelSchema, TraceSchema } from './types';

type Side = keyof ModelSchema;

/** Seconds that reach the year 5138. A count this large is in some smaller unit. */
const MOST_SECONDS = 1e11;

/** The sources that a schema's `model` makes of the tables that were read. */
export async function mapModel(db: Runner, tables: SchemaTables): Promise<Source[]> {
  const { schema } = tables;
  const model = schema.model ?? {};
  const listsAllocations = !!model.allocations && tables.behind(model.allocations.from).length > 0;
  const sources: Source[] = [];
  for (const side of Object.keys(model) as Side[]) {
    const { from = '', others, ...given } = model[side] ?? {};
    const described = tables.usedBy(from).flatMap(({ columns }) => columns);
    for (const table of await rowsOf(db, tables, from, side)) {
      const fields = await inSchema(schema, `model.${side}`, Fields.read(db, schema, table, described, given));
      sources.push(toSource(side, fields, others, listsAllocations));
    }
  }
  return sources;
}

/** Each file of a plain table is a source of its own, with its own zone. A query is one source. */
async function rowsOf(db: Runner, tables: SchemaTables, from: string, side: Side): Promise<TypedTable[]> {
  const behind = tables.behind(from);
  const [first] = behind;
  if (!first || tables.schema.tables.some(({ name }) => name.toLowerCase() === from.toLowerCase())) return behind;

  const timed = behind.flatMap(({ input, local }) => [...local].map(([name, open]) => ({ input, name, open })));
  const zones = timed
    .filter(({ open }) => open !== undefined)
    .map((each) => ({ ...each, zone: each.open ? each.input.timezone : 'UTC' }));
  const other = zones.find(({ zone }) => zone !== zones[0]?.zone);
  if (other)
    throw new Error(
      `The times in ${zones[0]?.input.path} and ${other.input.path} are not in one zone, as the query of model.${side} needs.`,
    );
  const relation = await tables.relation(from, side);
  const types = await db.types(`FROM ${relation}`);
  const { input = first.input, open } = zones[0] ?? {};
  // What is said of the rows of several files names none of them.
  const path = behind.length > 1 ? tables.schema.name : input.path;
  return [
    {
      input: { ...input, path },
      relation,
      types,
      local: new Map([...types.keys()].map((name) => [name, open ?? timed.length === 0])),
    },
  ];
}

function columnNamed({ types }: TypedTable, name: string): string | undefined {
  return [...types.keys()].find((each) => each.toLowerCase() === name.toLowerCase());
}

/** A side's mapping, as SQL over the rows that it comes from. */
class Fields {
  private constructor(
    private readonly schema: TraceSchema,
    private readonly rows: TypedTable,
    readonly described: ColumnSchema[],
    private readonly given: Map<string, { sql: string; type: string; column?: string }>,
    /** Whether to read Parquet as it is stored, which lets an export go file by file. */
    private readonly direct: boolean,
  ) {}

  static async read(
    db: Runner,
    schema: TraceSchema,
    rows: TypedTable,
    described: ColumnSchema[],
    mapping: object,
  ): Promise<Fields> {
    const given: Fields['given'] = new Map();
    for (const [field, value] of Object.entries(mapping).map(([key, each]) => [key, String(each)] as const)) {
      const column = columnNamed(rows, value);
      const [computed] = column ? [] : await db.columns(`SELECT (${value}\n) FROM ${rows.relation}`);
      const sql = column ? identifier(column) : `(${value}${value.includes('--') ? '\n' : ''})`;
      given.set(field, { sql, type: computed?.type ?? rows.types.get(column ?? '') ?? '', column });
    }
    return new Fields(
      schema,
      rows,
      described,
      given,
      !!rows.stored && [...given.values()].every(({ column }) => column),
    );
  }

  /** What every source has. */
  base(others: string[] | undefined): Pick<Source, 'table' | 'from' | 'others'> {
    const table = (this.direct && this.rows.stored?.table) || this.rows;
    const mapped = new Set([...this.given.values()].map(({ column }) => column));
    const all = [...this.rows.types.keys()];
    const names = others?.map((name) => this.named(name)) ?? all.filter((name) => !mapped.has(name));
    return { table, from: table.relation, others: names.map((name): Mapped => ({ name, sql: this.column(name) })) };
  }

  value(field: string): string | undefined {
    const { sql, column } = this.given.get(field) ?? {};
    return column ? this.column(column) : sql;
  }

  text(field: string): string | undefined {
    const sql = this.value(field);
    return sql && this.given.get(field)?.type !== 'VARCHAR' ? `${sql}::VARCHAR` : sql;
  }

  hosts(field: string): string | undefined {
    const isList = this.given.get(field)?.type.endsWith('[]');
    const list = isList ? `array_to_string(${this.value(field)}, ',')` : this.text(field);
    return list && hostList(list);
  }

  time(field: string): Time {
    const { type, column } = this.given.get(field) ?? {};
    const sql = this.value(field);
    if (!sql || !type || type === '"NULL"') return { sql: 'NULL::TIMESTAMP', local: undefined };
    const elapsed = this.schema.calendar === false;
    if (isNumeric({ type })) return { sql: this.counted(field, sql), local: false, elapsed };
    if (/TIME ZONE|TZ/.test(type)) return { sql: instantOf(sql, type), local: false, elapsed };
    if (!/^(TIMESTAMP|DATE)/.test(type)) throw this.mistake(field, `is ${type}. Make it a TIMESTAMP or a number`);
    const zones = this.rows.local;
    const isOpen =
      column && zones.has(column) ? zones.get(column) : zones.size === 0 || [...zones.values()].includes(true);
    const local = isOpen && !/^\(epoch_ms\(/i.test(sql) && !elapsed && this.schema.timezone !== 'UTC';
    return { sql: type === 'TIMESTAMP' ? sql : `${sql}::TIMESTAMP`, local, elapsed };
  }

  private counted(field: string, count: string): string {
    const [unit, rival] = unitsIn(this.given.get(field)?.sql ?? '', this.described);
    if (rival) throw this.mistake(field, `could be in ${unit} or in ${rival}. Scale it to seconds with * or /`);
    const micros = MICROSECONDS.get(unit ?? 's');
    if (!micros) throw this.mistake(field, `is in ${unit}, not in one of ${[...MICROSECONDS.keys()].join(', ')}`);
    if (unit) return countAsTime(count, micros);
    const { message } = this.mistake(field, 'is too large for seconds. Give its column a unit, or scale it with /');
    return countAsTime(
      `(CASE WHEN abs(${count}) > ${MOST_SECONDS} THEN error(${literal(message)}) ELSE ${count} END)`,
      micros,
    );
  }

  private named(other: string): string {
    const name = columnNamed(this.rows, other);
    if (name === undefined)
      throw new Error(`In the schema ${this.schema.name}, others names ${other}, which is no column.`);
    return name;
  }

  private column(name: string): string {
    return (this.direct && this.rows.stored?.columns.get(name)) || identifier(name);
  }

  private mistake(field: string, cause: string): Error {
    return new Error(`In the schema ${this.schema.name}, what is mapped to ${field} ${cause}.`);
  }
}

function toSource(side: Side, fields: Fields, others: string[] | undefined, listsAllocations: boolean): Source {
  const base = fields.base(others);
  const node = fields.text('node') ?? '';
  const amounts = { cores: fields.value('cores'), gpus: fields.value('gpus') };
  const period = { start_time: fields.time('start_time'), end_time: fields.time('end_time') };
  switch (side) {
    case 'samples':
      return { ...base, holds: side, node, times: { timestamp: fields.time('timestamp') }, schema: fields.described };
    case 'nodes':
      return { ...base, holds: side, fields: { node, cores: amounts.cores ?? 'NULL', gpus: amounts.gpus ?? 'NULL' } };
    case 'allocations':
      return {
        ...base,
        holds: side,
        fields: { job: fields.text('job') ?? '', node, ...amounts, running: fields.value('running') },
        times: period,
      };
    case 'jobs': {
      const state = fields.text('state');
      const plain = ['job_id', 'user', 'account', 'partition', 'node_count'].map(
        (name) => [name, fields.value(name)] as const,
      );
      return {
        ...base,
        holds: side,
        fields: {
          ...Object.fromEntries(plain),
          ...amounts,
          state: state && slurmState(state),
          host_list: fields.hosts('host_list'),
        },
        times: { submit_time: fields.time('submit_time'), ...period },
        key: listsAllocations ? (fields.text('key') ?? fields.text('job_id')) : undefined,
      };
    }
  }
}
