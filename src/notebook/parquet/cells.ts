import type { Dataset } from '../../engine/parquet/dataset';
import { datasetQuery, readableScan } from '../../engine/parquet/query';
import type { Cell } from '../file/cells';

/** The name under which SQL reads the open file. */
export const DATA = 'data';

/** A notebook that runs `sql` over a dataset. Its paths are absolute, so it can be saved anywhere. */
export function queryCells(dataset: Dataset, sql: string): Cell[] {
  return [
    { kind: 'sql cell', text: `CREATE OR REPLACE VIEW ${DATA} AS\n${datasetQuery(dataset, readableScan(dataset))}` },
    { kind: 'sql cell', text: sql },
  ];
}

export function joinCells(paths: string[]): Cell[] {
  return [
    { kind: 'markdown', text: '# Jobs joined with node samples' },
    { kind: 'yaml step', text: ['load:', ...paths.map((path) => `  - ${JSON.stringify(path)}`)].join('\n') },
    { kind: 'sql cell', text: 'FROM job_samples' },
    { kind: 'markdown', text: 'What was matched, what was not, and why:' },
    { kind: 'sql cell', text: 'FROM join_report' },
  ];
}
