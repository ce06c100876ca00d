import type { Database } from '../../engine/database';
import { defineTextFunction } from '../../engine/functions';
import type { Runner } from '../../engine/runner';

/** Gives each of a node's allocations, in order of start, the lowest cores that are free. */
function numberCores(allocations: [start: number, end: number, cores: number][]): number[][] {
  const freeFrom: number[] = [];
  return allocations.map(([start, end, count]) => {
    const cores: number[] = [];
    for (let core = 0; cores.length < count; core++) {
      if ((freeFrom[core] ?? start) > start) continue;
      cores.push(core);
      freeFrom[core] = end;
    }
    return cores;
  });
}

const defined = new WeakSet<Database>();

/** SQL for the core ids of each item of `list`, which holds one node's `[start, end, cores]` in order. */
export async function coreIds(db: Runner, list: string): Promise<string> {
  if (!defined.has(db.database)) {
    await db.fork((aside) =>
      defineTextFunction(aside.connection, 'hpcnb_core_ids', (json) =>
        JSON.stringify(numberCores(JSON.parse(json) as [number, number, number][])),
      ),
    );
    defined.add(db.database);
  }
  return `from_json(hpcnb_core_ids(to_json(${list})::VARCHAR), '[["BIGINT"]]')`;
}
