import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openView, screenshot } from '../support/browser.mjs';
import { openCharts, quantity, time } from '../support/charts';

let browser;
beforeAll(async () => (browser = await launchBrowser()));
afterAll(() => browser.close());

const TABLE = `CREATE TABLE t AS SELECT TIMESTAMP '2022-07-01' + to_seconds(i * 30) AS ts, node,
  round(200 + 60 * n + 50 * sin(i / 900 + n) + hash(i, n) % 20 + if(i = 9000, 300, 0)) AS watts
  FROM range(30000) r(i), (VALUES (0, 'r1n1'), (2, '<b>r1n2</b>')) v(n, node) WHERE i NOT BETWEEN 15000 AND 17000`;
const color = { field: 'node' };
const SPEC = {
  data: { table: 't' },
  vconcat: [
    { title: 'Power of two nodes', mark: 'line', encoding: { x: time('ts'), y: quantity('watts'), color } },
    { mark: 'boxplot', encoding: { x: quantity('watts'), y: color, color } },
    {
      height: 90,
      mark: 'bar',
      encoding: { x: quantity('watts', { bin: { maxbins: 50 } }), y: { aggregate: 'count' }, color },
    },
  ],
};

test('a chart fits, follows the theme, shows values, zooms and saves, with no eval and in any zone', async () => {
  const saved = {};
  const { charts, prepare } = await openCharts(TABLE, { saveFile: async (name, bytes) => void (saved[name] = bytes) });
  const { page, errors } = await openView(browser, 'src/webviews/chart/chart.ts', {
    html: `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
      <body style="background: var(--vscode-editor-background)">`,
    viewport: { width: 800, height: 640 },
    timezoneId: 'Asia/Kathmandu',
  });
  await page.exposeFunction('host', (name, body) => charts.handlers[name](body, new AbortController().signal));
  await page.evaluate(
    (output) => void view.mountChart(document.body, output, (name, body) => host(name, body)),
    await prepare(SPEC),
  );
  const settled = () => page.locator('.hpcnb-chart[aria-busy=false] svg').boundingBox();
  const { width } = await settled();
  expect(width).toBeGreaterThan(760);
  expect(width).toBeLessThanOrEqual(784);
  await screenshot(page, 'chart-light');

  await page.evaluate(() => {
    document.documentElement.style.cssText = '--vscode-editor-foreground: #cccccc; --vscode-editor-background: #1f1f1f';
  });
  await expect.poll(() => page.getByText('Power of two nodes').getAttribute('fill')).toBe('rgb(204, 204, 204)');

  const line = await page.locator('.mark-line path[stroke="#0072b2"]').boundingBox();
  const spike = line.x + (line.width * 9000) / 29999;
  await page.mouse.move(spike, line.y + 3);
  await expect.poll(() => page.getByRole('tooltip').textContent()).toMatch(/2022-07-04 03:00:00.*<b>r1n2<\/b>/);
  await screenshot(page, 'chart-dark');

  await page.mouse.move(spike - 5, line.y + 40);
  await page.mouse.down();
  await page.mouse.move(spike + 5, line.y + 40);
  await page.mouse.up();
  await settled();
  // Ten pixels hold some 500 samples, of which the overview has at most 60.
  expect((await page.locator('.mark-line path').first().getAttribute('d')).split('L').length).toBeGreaterThan(300);
  await screenshot(page, 'chart-zoomed');

  for (const format of ['SVG', 'PNG']) await page.getByRole('button', { name: `Save as ${format}` }).click();
  await settled();
  expect(String(saved['chart.svg'])).toMatch(/^<svg.*fill="#1f2328".*Power of two nodes/s);
  expect(saved['chart.png'].subarray(1, 4).toString()).toBe('PNG');
  expect(errors).toEqual([]);
});
