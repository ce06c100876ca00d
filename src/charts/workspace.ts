import { randomUUID } from 'node:crypto';
import type { Connection } from '../engine/connection';
import type { Runner } from '../engine/runner';
import { nested, type Relation } from './relation';

/** Up to this many rows are copied, so that a costly query runs once however many marks read it. */
const COPY_ROWS = 500_000;

/** Temporary tables that hold the steps of a chart. Equal steps share a table. */
export class Workspace {
  private readonly tables = new Map<string, { name: string; size: number }>();

  /** Computes the rows once. */
  async store(db: Runner, relation: Relation, tail = ''): Promise<Relation & { size: number }> {
    const inner = nested(relation, tail);
    const table = this.tables.get(inner.from) ?? { name: `hpcnb_chart_${randomUUID().replaceAll('-', '')}`, size: 0 };
    if (!this.tables.has(inner.from)) {
      this.tables.set(inner.from, table);
      await db.run(`CREATE TEMP TABLE ${table.name} AS FROM ${inner.from}`);
      table.size = (await db.row<{ size: number }>(`SELECT count(*) AS size FROM ${table.name}`)).size;
    }
    return { ...inner, from: table.name, size: table.size };
  }

  /** A copy of the rows, of known size and order, if they are few. Finding that they are not takes a moment. */
  async copy(db: Runner, relation: Relation): Promise<Relation> {
    if (relation.size !== undefined) return relation;
    const copy = await this.store(db, relation, `LIMIT ${COPY_ROWS + 1}`);
    return copy.size > COPY_ROWS ? { ...relation, size: Infinity } : { ...copy, order: copy.order ?? 'rowid' };
  }

  /** Drops the tables in a task of its own, since the one that made them may have been stopped. */
  release(connection: Connection): void {
    const drops = [...this.tables.values()].map(({ name }) => `DROP TABLE IF EXISTS ${name}`);
    this.tables.clear();
    // A connection that has closed took its tables with it.
    if (drops.length) connection.use({}, (db) => db.run(drops.join('; '))).catch(() => undefined);
  }
}
