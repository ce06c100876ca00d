import type { TraceFormat } from '../format';
import { claim } from './claim';
import schema from './spark.trace.yaml';

/** Spark's event logs, a driver's text log, and the folders that the RAPIDS profiler writes. */
export const spark: TraceFormat = {
  name: schema.name,
  schema,
  claim,
  load: async (...given) => (await import('./load')).loadSpark(...given),
};
