/**
 * A query for how long each sample holds: until the node's next one; before a gap, and at the end, for the node's
 * median interval. A gap is over twice that. A node with one sample takes the median of the other nodes' medians.
 * Times are microseconds since 1970.
 */
export function heldSamples(value: string): string {
  return `WITH stepped AS MATERIALIZED (
  SELECT node, since, value, lead(since) OVER (PARTITION BY node ORDER BY since, value) - since AS step
  FROM (SELECT node, epoch_us(timestamp) AS since, ${value} AS value FROM hpcnb.samples)
  WHERE node IS NOT NULL AND since IS NOT NULL AND isfinite(value)),
steps AS (
  SELECT node, step, sum(n) OVER (PARTITION BY node ORDER BY step) * 2 - sum(n) OVER (PARTITION BY node) AS past_middle
  FROM (SELECT node, nullif(step, 0) AS step, count(nullif(step, 0)) AS n FROM stepped GROUP BY ALL)),
medians AS (
  SELECT node, (min(step) FILTER (past_middle >= 0) + min(step) FILTER (past_middle > 0)) // 2 AS own FROM steps GROUP BY node)
SELECT node, since, since + CASE WHEN step <= 2 * usual THEN step ELSE usual END AS until, value
FROM stepped JOIN (SELECT node, coalesce(own, median(own) OVER ()::BIGINT) AS usual FROM medians) USING (node)
WHERE usual IS NOT NULL`;
}
