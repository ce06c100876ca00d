import { clamp, range } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { eachBatch } from '../../engine/stored';
import { counted } from '../../protocol/counted';

export const PLACED = 'node IS NOT NULL AND "timestamp" IS NOT NULL';
/** Sorting these takes a third of the memory that grouping by node and time does. Two alike by chance do no harm. */
const KEY = `CASE WHEN ${PLACED} THEN hash(node, "timestamp") END`;

export interface Repeats {
  /** A query for the samples with one of each set of equal rows, if there is any such set. */
  distinct?: string;
  /** Whether some that stay have the same node and time. */
  clash: boolean;
  notes: string[];
}

/** A pass sorts up to this many bytes of keys. Each reads all nodes and times, so past the most passes they spill. */
const PASS = { bytes: 500e6, bytesPerKey: 25, most: 8 };

/** Searches a query's samples by their nodes and times. Only those that share both are read whole. */
export async function findRepeats(db: Runner, samples: string): Promise<Repeats> {
  const { rows } = await db.row<{ rows: number }>(`SELECT count(*) AS "rows" FROM (${samples})`);
  const room = Math.min(PASS.bytes, db.database.limits.memory / 4);
  const passes = clamp(Math.ceil((rows * PASS.bytesPerKey) / room), 1, PASS.most);
  await db.run('CREATE TABLE hpcnb.repeated_keys (hpcnb_key UBIGINT, hpcnb_repeats BIGINT)');
  await eachBatch(db, 'Looking for repeated samples', range(passes), (pass) =>
    db.run(`INSERT INTO hpcnb.repeated_keys
    SELECT hpcnb_key, count(*) FROM (
      FROM (SELECT ${KEY} AS hpcnb_key FROM (${samples})) WHERE coalesce(hpcnb_key % ${passes}, 0) = ${pass}
      QUALIFY hpcnb_key IS NULL OR hpcnb_key = lag(hpcnb_key) OVER (ORDER BY hpcnb_key)) GROUP BY hpcnb_key`),
  );
  const { unplaced, suspects } = await db.row<{ unplaced: number | null; suspects: number | null }>(`
    SELECT sum(hpcnb_repeats) FILTER (hpcnb_key IS NULL) AS unplaced,
      sum(hpcnb_repeats + 1) FILTER (hpcnb_key IS NOT NULL) AS suspects FROM hpcnb.repeated_keys`);
  // Such as a spreadsheet's row of totals.
  const notes = unplaced ? [`${counted(unplaced, 'sample')} with no node or no time cannot join a job.`] : [];
  if (!suspects) return { clash: false, notes };

  const joining = (kind: string): string => `FROM (${samples}) ${kind} JOIN hpcnb.repeated_keys ON ${KEY} = hpcnb_key`;
  await db.define(`CREATE TABLE hpcnb.repeated_samples AS SELECT DISTINCT * ${joining('SEMI')}`);
  const { kept, clashes } = await db.row<{ kept: number; clashes: number }>(
    'SELECT count(*) AS kept, kept - count(DISTINCT (node, "timestamp")) AS clashes FROM hpcnb.repeated_samples',
  );
  if (kept < suspects) notes.push(`Left out ${counted(suspects - kept, 'exact repeat')} among the samples.`);
  if (clashes > 0)
    notes.push(
      `Kept ${counted(clashes, 'sample')} with the node and time of another, but other values. Energy takes the highest power.`,
    );
  const distinct = kept < suspects ? `${joining('ANTI')}\nUNION ALL FROM hpcnb.repeated_samples` : undefined;
  return { distinct, clash: clashes > 0, notes };
}
