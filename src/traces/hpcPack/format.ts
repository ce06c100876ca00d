import { mapValues } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { counted } from '../../protocol/counted';
import type { Mapping, Source, Time, TraceFormat } from '../format';
import { schemaFormat } from '../schema/format';
import { refuseNearMiss } from '../schema/match';
import dataset from './hpc-pack.trace.yaml';

/** The original collector counts milliseconds from 08:00 on the local clock, which is Unix time only in UTC+8. */
export const COLLECTOR_OFFSET = 'INTERVAL 8 HOURS';

const described = schemaFormat(dataset);

export const hpcPack: TraceFormat = {
  ...described,
  adopt: (input) => refuseNearMiss(dataset, input),
  async load(db, inputs, context) {
    const mapping = await described.load(db, inputs, context);
    const notes = [...(mapping.notes ?? []), ...(await repeatedJobs(db, mapping))];
    const isLocal =
      inputs.every(({ timezone }) => timezone) && (await isFromCollector(db, mapping.views?.NodeAllocation));
    return { ...mapping, notes, sources: isLocal ? mapping.sources.map(onLocalClock) : mapping.sources };
  },
};

async function repeatedJobs(db: Runner, { views }: Mapping): Promise<string[]> {
  if (!views?.JobInfo) return [];
  const { repeats } = await db.row<{ repeats: number }>(
    `SELECT count(*) - count(DISTINCT JobId) AS repeats FROM (${views.JobInfo})`,
  );
  return repeats > 0
    ? [`JobInfo repeats a job in ${counted(repeats, 'row')}; the table jobs has its last finish.`]
    : [];
}

/** `allocations` is a query for NodeAllocation. */
export async function isFromCollector(db: Runner, allocations: string | undefined): Promise<boolean> {
  if (!allocations) return false;
  const { fits } = await db.row<{ fits: boolean | null }>(`
    SELECT bool_and("Time" = date_trunc('hour', epoch_ms(StartTimeMs) + ${COLLECTOR_OFFSET})) AS fits FROM (${allocations})`);
  return fits === true;
}

function onLocalClock(source: Source): Source {
  const times = mapValues((source.times ?? {}) as Record<string, Time>, ({ sql }) => ({
    sql: `(${sql} + ${COLLECTOR_OFFSET})`,
    local: true,
  }));
  return { ...source, times: times as never };
}
