import { randomUUID } from 'node:crypto';
import type { Connection } from '../../engine/connection';
import type { Runner } from '../../engine/runner';
import { nested, select, valid, type Relation, type Value } from './relation';

/** Up to this many rows are copied, so that a costly query runs once however many marks read it. */
export const COPY_ROWS = 500_000;

/** A step of DuckDB's plan for a query. */
interface Operator {
  name: string;
  children: Operator[];
  extra_info: { Filters?: unknown };
}

function isScan({ name, children, extra_info }: Operator): boolean {
  return (
    /^(PROJECTION|SEQ_SCAN|PARQUET_SCAN|READ_PARQUET)$/.test(name) && !extra_info.Filters && children.every(isScan)
  );
}

/** What a chart has computed so far, by its SQL. It lasts as long as the chart can be zoomed. */
export class Results {
  readonly tables: string[] = [];
  readonly known = new Map<string, unknown>();

  /** Drops the tables in a task of its own, since the one that made them may have been stopped. */
  release(connection: Connection): void {
    const drops = this.tables.splice(0).map((name) => `DROP TABLE IF EXISTS ${name}`);
    this.known.clear();
    // A connection that has closed took its tables with it.
    if (drops.length) connection.use({}, (db) => db.run(drops.join('; '))).catch(() => undefined);
  }
}

/** Runs the steps of a chart, each only once. */
export class Workspace {
  constructor(
    readonly db: Runner,
    private readonly results: Results,
  ) {}

  /** Computes the rows into a temporary table. `tail` ends their query. */
  async store(relation: Relation, tail = ''): Promise<Relation & { size: number }> {
    const inner = nested(relation, tail);
    const table = await this.once(inner.from, async () => {
      const from = `hpcnb_chart_${randomUUID().replaceAll('-', '')}`;
      this.results.tables.push(from);
      await this.db.run(`CREATE TEMP TABLE ${from} AS FROM ${inner.from}`);
      return { from, ...(await this.db.row<{ size: number }>(`SELECT count(*) AS size FROM ${from}`)) };
    });
    return { ...inner, ...table };
  }

  /** A copy of the rows, of known size and order, if they are few. Finding that they are not takes a moment. */
  async copy(relation: Relation): Promise<Relation> {
    if (relation.size !== undefined) return relation;
    if (await this.isLargeScan(relation)) return { ...relation, size: Infinity };
    const copy = await this.store(relation, `LIMIT ${COPY_ROWS + 1}`);
    if (copy.size <= COPY_ROWS) return { ...copy, order: copy.order ?? 'rowid' };
    await this.db.run(`DROP TABLE IF EXISTS ${copy.from}`);
    return { ...relation, size: Infinity };
  }

  /** The values of a query that has one row. */
  row<Row>(sql: string): Promise<Row> {
    return this.once(sql, () => this.db.row<Row>(sql));
  }

  /** The least and greatest value, if there is any. */
  async extent(relation: Relation, value: Value): Promise<[number, number] | undefined> {
    const ends = ['min', 'max'].map((end) =>
      value.timestamp ? `epoch_ms(${end}(${value.timestamp})) AS ${end}` : `${end}(${valid(value)}) AS ${end}`,
    );
    const { min, max } = await this.row<{ min: number | null; max: number | null }>(select(relation, ends));
    if (min !== null && max !== null) return [min, max];
    // An infinite time has no milliseconds, and hides the last one that has.
    return value.timestamp ? this.extent(relation, { kind: 'number', sql: value.sql }) : undefined;
  }

  /** Rows that are only read from storage can be counted without reading their columns. */
  private async isLargeScan(relation: Relation): Promise<boolean> {
    const rows = select(relation, ['1']);
    const plan = await this.row<{ explain_value: string }>(`EXPLAIN (FORMAT json) ${rows}`);
    if (!(JSON.parse(plan.explain_value) as Operator[]).every(isScan)) return false;
    const beyond = `SELECT count(*) > 0 AS found FROM (${rows} LIMIT 1 OFFSET ${COPY_ROWS})`;
    return (await this.row<{ found: boolean }>(beyond)).found;
  }

  private async once<T>(sql: string, compute: () => Promise<T>): Promise<T> {
    const { known } = this.results;
    if (!known.has(sql)) known.set(sql, await compute());
    return known.get(sql) as T;
  }
}
