import { identifier } from '../../engine/sql';
import { tableByTable, type TraceFormat } from '../format';
import { findColumn, typedColumns } from '../input/cells';
import { timeColumn } from '../input/times';
import { isJobTable, mapJobTable } from './jobs';

export const NODE = 'node node_name host hostname node_id machine machine_id instance server';
export const TIME = 'timestamp time date_time ts epoch time_utc timestamp_utc date';

/** Any table with a job id, a start and an end. */
export const plainJobs: TraceFormat = {
  name: 'job table',
  recognises: isJobTable,
  load: tableByTable(mapJobTable),
};

/** Any table with a node, a time and metrics. */
export const plainSamples: TraceFormat = {
  name: 'sample table',
  recognises: (header) => [NODE, TIME].every((names) => findColumn(header, names)),

  load: tableByTable(async (db, table) => {
    const header = [...table.types.keys()];
    const [node = '', time = ''] = [NODE, TIME].map((names) => findColumn(header, names));
    const timestamp = await timeColumn(db, table, time);
    const metrics = header.filter((name) => name !== node && name !== time);
    return {
      holds: 'samples',
      table,
      from: table.relation,
      node: `${identifier(node)}::VARCHAR`,
      times: { timestamp: /utc\W*$/i.test(time) ? { ...timestamp, local: false } : timestamp },
      others: await typedColumns(db, table, metrics, 'metrics'),
    };
  }),
};
