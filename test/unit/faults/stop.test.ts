import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Runner } from '../../../src/engine/runner';
import { openNotebook, sql, step } from '../../support/notebook';
import { SMALL } from '../../support/smallTrace';
import { ENERGY, WATT_HOURS } from './support';

const CELLS = {
  load: step('load: [jobs.csv, samples.csv]'),
  make: sql(`CREATE TABLE mine AS ${ENERGY}; INSERT INTO mine VALUES ('4', 0); DELETE FROM mine WHERE job_id = '4'`),
  keep: step('checkpoint: mine'),
  read: sql('FROM mine ORDER BY job_id'),
  chart: {
    kind: 'yaml chart',
    text: '{data: {table: job_samples}, mark: bar, encoding: {x: {field: share, aggregate: sum}}}',
  },
  export: step('export: out'),
  exported: sql("SELECT count(*) FROM 'out/*.parquet'"),
  monitors: step('export: {format: batsim, to: monitors}'),
  written: sql("SELECT count(*) FROM 'monitors/jobs.csv'"),
};

/** STOP_EVERY=1 tries every statement, which takes minutes. */
const EVERY = Number(process.env.STOP_EVERY ?? 29);

test(
  'stopped during any statement, a notebook then runs to the right result',
  { timeout: 3_600_000 / EVERY },
  async () => {
    const watch = Runner.prototype['watch'];
    let onStatement = () => {};
    const spy = vi.spyOn(Runner.prototype as never, 'watch').mockImplementation(function (text, call) {
      return watch.call(this, text, () => call().finally(onStatement));
    });
    onTestFinished(() => spy.mockRestore());

    for (let moment = 1; ; moment += EVERY) {
      const book = openNotebook(CELLS, { files: SMALL });
      await book.open();
      const controller = new AbortController();
      let left = moment;
      onStatement = () => void (--left === 0 && controller.abort());
      try {
        for (const id of Object.keys(CELLS)) await book.run(id, 'all', { signal: controller.signal });
      } catch (error) {
        expect(error, `stopped at ${moment}`).toMatchObject({ name: 'AbortError' });
      }
      if (!controller.signal.aborted) return expect(moment).toBeGreaterThan(100);

      for (const id of Object.keys(CELLS)) await book.run(id, 'stale');
      const found = [book.rows('read'), book.rows('exported'), book.rows('written'), await book.stale()];
      // 30 samples on each of two nodes, 10 on one, and 30 on one.
      expect(found, `stopped at ${moment}`).toEqual([WATT_HOURS, [['100']], [['3']], []]);
      expect(readdirSync(book.folder).sort()).toEqual(['.hpcnb-cache', 'jobs.csv', 'monitors', 'out', 'samples.csv']);
      await book.close();
    }
  },
);
