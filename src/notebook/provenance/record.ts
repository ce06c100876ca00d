import { keyBy } from 'es-toolkit';
import { dependencies, version } from '../../../package.json';
import type { FileState } from '../flow/files';
import { hashOf } from '../flow/hash';
import type { NotebookCell } from '../flow/node';
import type { ShownCells } from '../flow/shown';
import type { Digest } from './digest';

/** How a report carries its record. */
export const RECORD_TAG = '<script type="application/json" id="hpcnb-record">';

/** What a run was given and what it showed. */
export interface RunRecord {
  time: string;
  versions: Record<string, string>;
  /** The options of the command line. */
  given: { param: string[]; set: string[]; 'every-row'?: boolean | undefined };
  parameters: Record<string, unknown>;
  inputs: FileState[];
  /** Every cell but prose, in order. */
  cells: { source: string; outputs: Digest[] }[];
}

export function recordOf(cells: NotebookCell[], shown: ShownCells, given: RunRecord['given']): RunRecord {
  const code = cells.filter(({ kind }) => kind !== 'markdown');
  const results = code.flatMap(({ id }) => shown.resultsOf(id));
  return {
    time: new Date().toISOString(),
    versions: {
      hpcnb: version,
      duckdb: dependencies['@duckdb/node-api'],
      node: process.versions.node,
      platform: `${process.platform}-${process.arch}`,
    },
    given,
    parameters: Object.fromEntries(results.flatMap(({ parameter }) => (parameter ? [parameter] : []))),
    inputs: Object.values(
      keyBy(
        results.flatMap(({ inputs }) => inputs),
        ({ path }) => path,
      ),
    ),
    cells: code.map(({ id, kind, text }) => ({
      source: hashOf(kind, text),
      outputs: shown.digestsOf(id),
    })),
  };
}
