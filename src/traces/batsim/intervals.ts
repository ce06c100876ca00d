import type { Runner } from '../../engine/runner';
import { MAX_HOSTS } from '../hostlist';

/* Batsim writes a set of hosts as `0-2 7 10-11`. Both ends of a range are included, and items may overlap. */

const TOO_MANY = `names more than ${MAX_HOSTS.toLocaleString('en')} hosts`;

const MACROS = String.raw`
CREATE OR REPLACE MACRO hpcnb.interval_bounds(text) AS list_transform(regexp_extract_all(text, '[^ ]+'),
  lambda item: [try_cast(split_part(item, '-', 1) AS BIGINT), try_cast(split_part(item, '-', -1) AS BIGINT)]);

CREATE OR REPLACE MACRO hpcnb.interval_size(text) AS
  list_sum(list_transform(hpcnb.interval_bounds(text), lambda ends: ends[2] - ends[1] + 1));

CREATE OR REPLACE MACRO hpcnb.interval_problem(text) AS CASE
  WHEN NOT regexp_full_match(text, ' *(\d{1,9}(-\d{1,9})?( +|$))*') THEN 'is not a set of host numbers such as "0-2 7"'
  WHEN list_bool_or(list_transform(hpcnb.interval_bounds(text), lambda ends: ends[2] < ends[1])) THEN 'has a range that runs backwards'
  WHEN hpcnb.interval_size(text) > ${MAX_HOSTS} THEN '${TOO_MANY}' END;

CREATE OR REPLACE MACRO expand_intervals(text) AS CASE
  WHEN hpcnb.interval_problem(text) IS NOT NULL THEN error('"' || left(text, 200) || '" ' || hpcnb.interval_problem(text) || '.')
  ELSE list_sort(list_distinct(flatten(list_transform(hpcnb.interval_bounds(text), lambda ends: generate_series(ends[1], ends[2])))))::INTEGER[] END;

CREATE OR REPLACE MACRO interval_set(hosts) AS list_transform([list_sort(list_distinct(hosts))], lambda ids:
  ltrim(array_to_string(list_transform(ids, lambda id, place: CASE
    WHEN place = 1 OR ids[place - 1] < id - 1 THEN ' ' || id
    WHEN ids[place + 1] IS DISTINCT FROM id + 1 THEN '-' || id END), '')))[1]`;

/** Adds `expand_intervals(text)`, which counts a set before it expands it, and its inverse, `interval_set(hosts)`. */
export function defineIntervalSets(db: Runner): Promise<void> {
  return db.run(MACROS);
}
