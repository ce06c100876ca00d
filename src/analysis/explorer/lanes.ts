import { defineTextFunction } from '../../engine/functions';
import type { Runner } from '../../engine/runner';

/**
 * Gives each interval, in order of start, the first lane that is free. `lanes` is how many its run of overlapping
 * intervals uses, so that a job alone on its node gets the node's whole height.
 */
export function assignLanes(intervals: [start: number, end: number][]): { lane: number; lanes: number }[] {
  let ends: number[] = [];
  const placed = intervals.map(([start, end]) => {
    if (ends.every((each) => each <= start)) ends = [];
    const free = ends.findIndex((each) => each <= start);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = end;
    return { lane, ends };
  });
  return placed.map(({ lane, ends }) => ({ lane, lanes: ends.length }));
}

/** Adds `with_lanes(jobs)`, which takes structs in order of `start_time`, and adds `lane` and `lanes` to each. */
export async function defineLanes(db: Runner): Promise<void> {
  await defineTextFunction(db.connection, 'hpcnb_lanes', (json) =>
    JSON.stringify(assignLanes(JSON.parse(json) as [number, number][])),
  );
  await db.run(`CREATE MACRO with_lanes(jobs) AS list_transform(
    list_zip(jobs, from_json(
      hpcnb_lanes(to_json(list_transform(jobs, lambda item: [epoch_ms(item['start_time']), epoch_ms(item['end_time'])]))::VARCHAR),
      '[{"lane": "INTEGER", "lanes": "INTEGER"}]')),
    lambda pair: struct_concat(pair[1], pair[2]))`);
}
