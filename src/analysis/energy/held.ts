import type { Runner } from '../../engine/runner';
import { store } from '../../engine/stored';
import { HOUR } from '../join/match';
import { onNodes } from '../join/spans';

/* Times here are microseconds since 1970. */

/**
 * Makes `hpcnb.held`, with how long each sample holds: until the node's next one; before a gap, and at the end, for
 * the node's median interval. A gap is over twice that. Gives SQL for the time at which the last one ends.
 */
export async function holdSamples(db: Runner, message: string, value: string, batches: string[]): Promise<string> {
  if (batches.length === 1) {
    await store(db, message, 'hpcnb.held', [heldSamples(value, batches[0])]);
  } else {
    await store(
      db,
      message,
      'hpcnb.stepped',
      batches.map((nodes) => withSteps(value, nodes)),
    );
    await db.run(`CREATE OR REPLACE TABLE hpcnb.usual_steps AS ${usualSteps('hpcnb.stepped')};
      CREATE OR REPLACE VIEW hpcnb.held AS ${held('hpcnb.stepped', 'hpcnb.usual_steps')}`);
  }
  const { last } = await db.row<{ last: string | null }>('SELECT max(until)::VARCHAR AS last FROM hpcnb.held');
  return `make_timestamp(${last ?? 'NULL'}::BIGINT)`;
}

/** The rows of `hpcnb.held`, as one query. */
export function heldSamples(value: string, nodes = 'true'): string {
  return `WITH stepped AS MATERIALIZED (${withSteps(value, nodes)}) ${held('stepped', `(${usualSteps('stepped')})`)}`;
}

function withSteps(value: string, nodes: string): string {
  return `
  SELECT node, since, value, lead(since) OVER (PARTITION BY node ORDER BY since, value) - since AS step
  FROM (SELECT node, epoch_us(timestamp) AS since, ${value} AS value FROM hpcnb.samples WHERE ${nodes})
  WHERE node IS NOT NULL AND since IS NOT NULL AND isfinite(value)`;
}

export async function releaseSamples(db: Runner): Promise<void> {
  await db.run('DROP VIEW hpcnb.held; DROP TABLE IF EXISTS hpcnb.held_rows; DROP VIEW IF EXISTS hpcnb.stepped');
}

/** Each node's median interval. A node with one sample takes the median of the other nodes' medians. */
function usualSteps(stepped: string): string {
  return `WITH steps AS (
  SELECT node, step, sum(n) OVER (PARTITION BY node ORDER BY step) * 2 - sum(n) OVER (PARTITION BY node) AS past_middle
  FROM (SELECT node, nullif(step, 0) AS step, count(nullif(step, 0)) AS n FROM ${stepped} GROUP BY ALL)),
medians AS (
  SELECT node, (min(step) FILTER (past_middle >= 0) + min(step) FILTER (past_middle > 0)) // 2 AS own FROM steps GROUP BY node)
SELECT node, coalesce(own, median(own) OVER ()::BIGINT) AS usual FROM medians`;
}

function held(stepped: string, usual: string): string {
  return `SELECT node, since, since + CASE WHEN step <= 2 * usual THEN step ELSE usual END AS until, value
FROM ${stepped} JOIN ${usual} USING (node) WHERE usual IS NOT NULL`;
}

/** A query for the periods from `since` to `until` in a relation, cut at every multiple of `slot`. */
export function inSlots(relation: string, slot: number): string {
  const slotOf = (micros: string): string => `floor((${micros}) / ${slot})::BIGINT`;
  return `SELECT * REPLACE (greatest(since, slot * ${slot}) AS since, least(until, (slot + 1) * ${slot}) AS until),
      floor(slot / ${HOUR / slot})::BIGINT AS hour
    FROM (SELECT *, unnest(generate_series(${slotOf('since')}, ${slotOf('until - 1')})) AS slot FROM ${relation} WHERE since < until)`;
}

/** A query for how long each held value overlaps each span, with the span's column `key`. */
export function overlaps(spans: string, key: string, nodes: string, slot: number): string {
  const readings = onNodes('hpcnb.held', nodes);
  const busy = `(
    SELECT node, ${key}, greatest(epoch_us(from_time), first) AS since, least(epoch_us(until_time), last) AS until
    FROM ${spans} JOIN (SELECT node, min(since) AS first, max(until) AS last FROM ${readings} GROUP BY node) USING (node))`;
  return `SELECT busy.node, ${key}, busy.hour, value, least(reading.until, busy.until) - greatest(reading.since, busy.since) AS overlap
    FROM (${inSlots(readings, slot)}) reading JOIN (${inSlots(busy, slot)}) busy
    ON reading.node = busy.node AND reading.slot = busy.slot AND reading.since < busy.until AND busy.since < reading.until`;
}
