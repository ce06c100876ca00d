import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseNotebook } from '../../../src/notebook/file/parse';
import { answers, runFiles, simulate, workload } from '../../support/batsimRun';
import { itemsOf, layOut } from '../../support/charts';
import { root } from '../../support/files';
import { openSession } from '../../support/session';
import { roughly } from './support';

const folder = join(root, 'notebooks/batsim');
const jobs = workload(11, 160, 16, 60);
const RUNS = {
  backfill: simulate(jobs, { hosts: 16, backfill: true }),
  fcfs: simulate(jobs, { hosts: 16 }),
  sleep: simulate(jobs, { hosts: 16, backfill: true, sleepAfter: 120 }),
};

// `vitest -u` writes them again.
test('the shipped runs are what the simulator writes', async () => {
  for (const [name, run] of Object.entries(RUNS))
    for (const [file, text] of Object.entries(runFiles(run, 'batsim 4')))
      await expect(text).toMatchFileSnapshot(join(folder, 'runs', name, file));
});

test('the notebook draws every chart, from the right figures', async () => {
  const { run, rows } = await openSession({}, { folder });
  const outputs = [];
  for (const { kind, text } of parseNotebook(readFileSync(join(folder, 'schedules.hpcnb'))).cells)
    outputs.push(...(await run(kind, text)));
  expect(outputs.filter(({ kind }) => kind === 'note')).toEqual([]);
  const charts = outputs.filter(({ kind }) => kind === 'chart');
  expect(charts).toHaveLength(7);
  for (const chart of charts) expect(itemsOf(await layOut(chart)).flat().length).toBeGreaterThan(5);
  expect(await rows('FROM host_monitor')).toEqual(
    Object.entries(RUNS).map(([simulation, run]) => roughly({ simulation, ...answers(run).host })),
  );
  expect(await rows('SELECT sum((end_host - first_host) * epoch(finish - start)) AS area FROM gantt')).toEqual([
    { area: answers(RUNS.sleep).host.time_computing },
  ]);
});
