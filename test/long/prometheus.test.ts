import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasPrometheus, jobsCsv, series, startPrometheus, startProxy } from '../support/prometheus';
import { startWorkbench } from '../support/workbench.mjs';
import { tableWith } from '../support/workbench-notebook.mjs';

test.skipIf(!hasPrometheus)(
  'a notebook fetches with credentials once they are set, until they are forgotten',
  async () => {
    const server = await startPrometheus([
      series('ipmi_dcmi_power_consumption_watts', { instance: 'n1.site.org:9290' }, Array(60).fill(750)),
    ]);
    onTestFinished(server.stop);
    const { url, requests } = await startProxy(
      server.url,
      ({ authorization }, reply) => authorization !== 'Bearer sesame' && reply.writeHead(401).end(),
    );
    const notebook = `~~~yaml step\nload: [jobs.csv, ${url}]\n~~~\n\n~~~sql cell\nSELECT job_id, energy_kwh FROM job_summary\n~~~\n`;
    const workbench = await startWorkbench({
      files: { 'a.hpcnb': notebook.replaceAll('~', '`'), 'jobs.csv': jobsCsv(['n1', 0, 3600]) },
    });
    onTestFinished(() => workbench.close());
    const { page } = workbench;
    const answer = async (prompt, text) => {
      await page.locator('.quick-input-message', { hasText: prompt }).waitFor();
      await page.locator('.quick-input-box input').fill(text);
      await page.keyboard.press('Enter');
    };
    await workbench.open('a.hpcnb');
    await page.getByText('hpcnb (DuckDB)').first().waitFor();

    await workbench.command('hpcnb: Set Prometheus Credentials');
    await answer('The address of the server', url);
    await page.getByText('User and password').waitFor();
    await workbench.pick('Bearer token');
    await answer('The token', 'sesame');
    await page.getByText('secret storage').first().waitFor({ state: 'attached' });
    await workbench.command('Notebook: Run All');
    const table = (await workbench.frame(tableWith('energy_kwh'))).locator(tableWith('energy_kwh'));
    await expect.poll(() => table.locator('[role=gridcell]').allInnerTexts()).toEqual(['1', '0.75']);
    await workbench.screenshot('prometheus-loaded');

    await workbench.command('hpcnb: Forget Prometheus Credentials');
    await page.locator('.quick-input-title', { hasText: 'Forget' }).waitFor();
    await workbench.pick(url);
    await page.getByText('are forgotten').first().waitFor({ state: 'attached' });
    rmSync(join(workbench.folder, 'prometheus-data'), { recursive: true });
    await workbench.command('hpcnb: Restart Session');
    await workbench.command('Notebook: Run All');
    await workbench.frame('text=none were given for it');
    expect(requests.at(-1).authorization).toBeUndefined();
    await workbench.screenshot('prometheus-refused');
  },
);
