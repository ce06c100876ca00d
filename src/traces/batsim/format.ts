import type { TraceFormat } from '../format';
import { tableFor } from '../schema/match';
import schema from './batsim.trace.yaml';
import { claimFolder, claimJson } from './claim';

/** The results of Batsim and batsim-py. */
export const batsim: TraceFormat = {
  name: schema.name,
  schema,
  schemaOf: (header) => tableFor(schema, header),
  recognises: (header) => !!tableFor(schema, header),
  claim: (entry, db) => (entry.names ? claimFolder(db, entry, batsim) : claimJson(entry.path, entry.head)),
  load: async (...given) => (await import('./load')).loadRuns(...given),
};
