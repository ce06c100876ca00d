import type { TableSchema } from '../types';
import type { Rule } from './rules';

const columns = (type: string, names: string, min?: number): TableSchema['columns'] =>
  names.split(' ').map((name) => ({ name, type, min }));

/** What holds for any trace. It is the check of a format that has no schema. */
export const MODEL_RULES: { table: TableSchema; rules: Rule[] }[] = [
  {
    table: {
      name: 'jobs',
      columns: [
        ...columns('VARCHAR', 'job_id'),
        ...columns('TIMESTAMP', 'start_time end_time'),
        ...columns('VARCHAR', 'state host_list'),
        ...columns('INTEGER', 'node_count cores gpus', 0),
      ],
    },
    rules: [
      {
        kind: 'range',
        columns: ['start_time', 'end_time'],
        fault: 'the job ends before it starts',
        where: 'end_time < start_time',
      },
    ],
  },
  {
    table: {
      name: 'samples',
      key: ['node', 'timestamp'],
      columns: [...columns('VARCHAR', 'node'), ...columns('TIMESTAMP', 'timestamp')],
    },
    rules: [],
  },
];
