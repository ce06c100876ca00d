import type { Runner } from '../../engine/runner';
import { unionOf } from '../../engine/sql';
import type { Mapping, TraceFormat } from '../format';
import { inModelClock, zoneNeeded } from '../model/clocks';
import { schemaFormat } from '../schema/format';
import { refuseNearMiss, tableFor } from '../schema/match';
import type { TypedTable } from '../schema/read';
import schema from './hpc-pack-scheduler.trace.yaml';

const described = schemaFormat(schema);

export const hpcPackScheduler: TraceFormat = {
  ...described,
  adopt: (input) => refuseNearMiss(schema, input),
  async load(db, inputs, context) {
    const mapping = await described.load(db, inputs, context);
    refuseMixedClocks(mapping);
    await defineInstants(db, mapping, 'AllocationHistory', ['StartTime', 'EndTime']);
    await defineInstants(db, mapping, 'NodeHistory', ['EventTime']);
    return mapping;
  },
};

const partsOf = ({ tables }: Mapping): TypedTable[] => tables.map(({ table }) => table as TypedTable);

/** The model compares only the clocks of what it maps, and node events are not among that. */
function refuseMixedClocks(mapping: Mapping): void {
  const zoneless = partsOf(mapping).filter(({ input }) => !input.timezone);
  const having = (open: boolean): string[] =>
    zoneless.filter(({ local }) => [...local.values()].includes(open)).map(({ input }) => input.path);
  if (having(true).length > 0 && having(false).length > 0) throw zoneNeeded(having(true), having(false));
}

/** Makes `hpcnb.pack_NAME`: the table with its times as milliseconds on the model's clock, file by file. */
async function defineInstants(db: Runner, mapping: Mapping, name: string, times: string[]): Promise<void> {
  const parts = partsOf(mapping)
    .filter(({ input }) => tableFor(schema, input.header, input.path)?.name === name)
    .map((table) => {
      const instants = times.map(
        (sql) => `epoch_ms(${inModelClock({ sql, local: table.local.get(sql) }, { table })}) AS ${sql}`,
      );
      return `SELECT * REPLACE (${instants.join(', ')}) FROM ${table.relation}`;
    });
  if (parts.length > 0) await db.run(`CREATE VIEW hpcnb.pack_${name} AS ${unionOf(parts)}`);
}
