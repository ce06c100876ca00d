import type { Offer, OnDemandTable } from '../engine/onDemand';
import type { Runner } from '../engine/runner';
import { identifier } from '../engine/sql';
import { publish } from './published';

type Query = (db: Runner) => Promise<string> | string;

/** A view of any loaded trace, which the first statement that names it makes, and the next load drops. */
export function derivedView(name: string, offer: Offer, query: Query): OnDemandTable {
  const columns = offer.columns.map(identifier).join(', ');
  const create = async (db: Runner): Promise<void> =>
    publish(db, name, `SELECT ${columns} FROM (\n${await query(db)})`);
  return { name, offer, create };
}

/** Rows that several such views read as `hpcnb.NAME`, computed once. */
export function workTable(name: string, query: Query): OnDemandTable {
  const create = async (db: Runner): Promise<void> => {
    const sql = await query(db);
    await db.database.onDemand.prepare(db, sql);
    await db.run(`CREATE TABLE hpcnb.${name} AS\n${sql}`);
  };
  return { name, create };
}
