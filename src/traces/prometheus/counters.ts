/**
 * Common table expressions that turn the counters in `readings (part, time, value)` into `rates` of the same shape.
 * `parts` describes each counter. A rate stands at the start of its interval, since a sample holds until the next.
 *
 * A fall is a wrap if that takes no more than twice the counter's fastest rise. Any other is a restart from zero.
 * A rate is NULL where it cannot be known: at the end, and where a counter had the time to wrap unseen.
 */
export const RATES = `counts AS (
  SELECT part, time, value, restless AND value = lag(value) OVER (PARTITION BY part ORDER BY time) AS repeated
  FROM readings JOIN parts USING (part) WHERE is_counter AND value IS NOT NULL),
steps AS (
  SELECT part, time, value, lead(value) OVER later AS next, (lead(time) OVER later - time) / 1000 AS seconds
  FROM counts WHERE repeated IS NOT TRUE WINDOW later AS (PARTITION BY part ORDER BY time)),
habits AS (
  SELECT part, max(value) AS top, bool_or(next < value) AS falls, max((next - value) / seconds) FILTER (next >= value) AS rise
  FROM steps GROUP BY part),
ranges AS (
  SELECT *, CASE WHEN falls THEN list_filter(wraps, lambda each: each >= top)[1] WHEN wraps[-1] >= top THEN wraps[-1] END AS wrap
  FROM habits JOIN parts USING (part)),
slopes AS (
  SELECT part, time, factor / seconds * CASE
    WHEN seconds * fastest > wrap THEN NULL
    WHEN next >= value THEN next - value
    WHEN next + wrap - value <= seconds * coalesce(2 * rise, fastest, 'inf') THEN next + wrap - value
    WHEN next > seconds * fastest OR mode IS NOT NULL THEN NULL
    ELSE next END AS value, seconds * fastest > wrap AS unseen
  FROM steps JOIN ranges USING (part)),
rates AS (
  SELECT part, time, value, unseen FROM slopes
  UNION ALL
  SELECT part, repeats.time, slopes.value, false FROM (FROM counts WHERE repeated) repeats ASOF JOIN slopes USING (part, time)
  UNION ALL
  SELECT part, time, value, false FROM readings JOIN parts USING (part) WHERE is_counter AND value IS NULL)`;
