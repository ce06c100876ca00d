import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inertColumn } from '../../engine/results/text';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import dataset from './hpc-pack.trace.yaml';
import type { Trace } from '../load';
import { datasetText, toPowerBi } from '../schema/powerBi';
import { hpcPack } from './format';
import { isMixed, tablesOf } from './queries';

/** Writes the five tables as CSV, and their declaration for Power BI. */
export async function writeDataset(db: Runner, trace: Trace, folder: string): Promise<string[]> {
  if (!trace.sides.includes('jobs'))
    throw new Error('No jobs are loaded, so the tables are empty. Load a table of jobs.');
  if (tablesOf(trace, hpcPack).length > 0 && (await isMixed(db)))
    throw new Error("HPC Pack's own tables are loaded, and lack the jobs of the other files. Export each on its own.");
  const empty: string[] = [];
  for (const { name, key = ['StartTimeMs', 'NodeId', 'CoreId', 'JobId'], columns } of dataset.tables) {
    db.announce(`Writing ${name}.csv`);
    const cells = columns.map(inertColumn);
    const copy = `COPY (SELECT ${cells.join(', ')} FROM ${name} ORDER BY ${key.map(identifier).join(', ')})
      TO ${literal(join(folder, `${name}.csv`))} (FORMAT csv, HEADER, TIMESTAMPFORMAT '%Y-%m-%d %H:%M:%S.0')`;
    if ((await db.row<{ Count: number }>(copy)).Count === 0) empty.push(`${name}.csv`);
  }
  const declared = toPowerBi({ ...dataset, name: 'HpcVisualizationDataset' }).dataset;
  await writeFile(join(folder, 'HpcDataset.json'), datasetText(declared));
  return empty.length > 0 ? [`The trace does not say enough to fill ${empty.join(', ')}.`] : [];
}
