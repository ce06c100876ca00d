import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../support/browser.mjs';
import { drag, mapPoints, settled, showExplorer } from '../support/explorer.mjs';
import { openSession } from '../support/session';
import { SMALL } from '../support/smallTrace';

let browser;
beforeAll(async () => (browser = await launchBrowser()));
afterAll(() => browser.close());

async function show({ files = SMALL, live = true } = {}) {
  const { step, session } = await openSession(files);
  const output = (await step({ load: Object.keys(files), explore: null })).find(({ kind }) => kind === 'explorer');
  const { page, errors } = await showExplorer(browser, output, live && session.handlers, { timezoneId: 'Asia/Tokyo' });
  page.setDefaultTimeout(20_000);
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  const point = await mapPoints(page);
  const status = async () => (await settled(page), page.getByRole('status').textContent());
  /** At a minute of the first view, and a place among its four nodes. */
  const at = (minute, place) => point(minute / 60, place / 4);
  const pixel = (position) =>
    page.evaluate(([x, y]) => {
      const canvas = document.querySelector('canvas');
      const { left, top } = canvas.getBoundingClientRect();
      return [...canvas.getContext('2d').getImageData(x - left, y - top, 1, 1).data];
    }, position);
  return { page, step, point, at, status, pixel };
}

test('readings, gaps and jobs are painted where they belong', async () => {
  const { page, at, pixel } = await show();
  const isClear = async (position) => (await pixel(position))[3] < 64;
  expect(await pixel(at(45, 3.25))).toEqual([253, 231, 37, 255]); // The top of viridis.
  expect(await Promise.all([39.5, 40.5, 49.5, 50.5].map((minute) => isClear(at(minute, 0.25))))).toEqual([
    false,
    true,
    true,
    false,
  ]);
  expect(await pixel(at(18, 0.8))).toEqual([0xd5, 0x5e, 0x00, 255]); // FAILED, in the second lane.
  expect(await isClear(at(22, 0.8))).toBe(true);

  await page.mouse.move(...at(45.5, 0.25));
  expect(await page.getByRole('tooltip').innerText()).toMatch(
    /r1n2\s+time\s+2024-03-01 00:45:00, for 1 min\s+power \(whole node\)\s+no reading/,
  );
  await page.mouse.move(...at(45.5, -0.8));
  expect(await page.getByRole('tooltip').innerText()).toContain('0.9 kW from 3 nodes');
});

test('the mouse and keys zoom and pan', async () => {
  const { page, point, at, status } = await show();
  await page.keyboard.down('Shift');
  await drag(page, at(10.5, 0.1), at(30.5, 2.1));
  await page.keyboard.up('Shift');
  expect(await status()).toMatch(/00:10:\d\d to 2024-03-01 00:30:\d\d · 2 of 4 nodes · 2 jobs/);
  await drag(page, point(0.75, 0.5), point(0.25, 0.5));
  expect(await status()).toMatch(/00:20:\d\d to 2024-03-01 00:40:\d\d · 2 of 4 nodes · 1 job /);
  await page.keyboard.press('ArrowRight');
  expect(await status()).toMatch(/00:25:\d\d to 2024-03-01 00:45:/);

  await page.getByRole('button', { name: 'Reset' }).click();
  expect(await status()).toContain('00:00:00 to 2024-03-01 01:00:00 · 4 nodes · 3 jobs');
  await page.mouse.move(...point(0.001, 0.5));
  await page.keyboard.down('Control');
  for (let notch = 0; notch < 2; notch++) await page.mouse.wheel(0, -100);
  await expect.poll(status).toMatch(/00:00:0\d to 2024-03-01 00:30:0/);
});

test('a job leads to those that shared its node, and to the node', async () => {
  const { page, at } = await show();
  const text = (selector) => page.locator(`.hpcnb-explorer-detail ${selector}`).allTextContents();
  await page.mouse.click(...at(15, 0.8));
  // A third of the allocated cores of a node at 100 W, for ten minutes.
  await expect.poll(() => text('.hpcnb-explorer-figures dd')).toEqual(['10 min', '0.005556 kWh', '100%']);
  expect(await text('h3')).toEqual(['Job 2 · FAILED']);
  expect(await text('td')).toEqual(['r1n2', '10', '100 W / 100 W', '14.5 / 19', '1']);

  await page.getByRole('button', { name: '1', exact: true }).click();
  await expect.poll(() => text('h3')).toEqual(['Job 1 · COMPLETED']);
  await page.getByRole('button', { name: 'r1n10' }).click();
  await expect.poll(() => text('h3')).toEqual(['Node r1n10']);
  await page.mouse.click(...at(-1, 3.5));
  await expect.poll(() => text('h3')).toEqual(['Node r10n1']);
});

test('filters narrow the jobs, and a refusal keeps the picture', async () => {
  const { page, status, step } = await show();
  await page.getByLabel('User').selectOption('ann');
  await page.getByLabel('Partition').selectOption('long');
  await page.getByLabel('Colour').selectOption('Job state');
  expect(await status()).toMatch(/4 nodes · 1 job$/);
  await page.getByLabel('Nodes', { exact: true }).fill('gpu*');
  await page.keyboard.press('Enter');
  expect(await status()).toMatch(/4 nodes · 1 job$/);
  expect(await page.getByRole('alert').textContent()).toContain('No node matches "gpu*"');

  await step('load: jobs.csv');
  await page.getByLabel('Time: zoom in').click();
  expect(await status()).toContain('00:00:00 to 2024-03-01 01:00:00');
  expect(await page.getByRole('alert').textContent()).toContain('Run the cell again');
});

test('names from the trace stay text', async () => {
  const name = '<b>\\';
  const files = Object.fromEntries(
    Object.entries(SMALL).map(([file, text]) => [file, text.replace(/r2n1|TIMEOUT|ann|load/g, name)]),
  );
  const { page, at } = await show({ files });
  await page.getByLabel('Colour').selectOption(name);
  await settled(page);
  await page.mouse.click(...at(45, 0.7));
  await expect.poll(() => page.locator('td').first().textContent()).toBe(name);
  expect((await page.getByRole('alert').allTextContents()).join('')).toBe('');
  expect(await page.locator('b').count()).toBe(0);
});

test('without a session it shows its first view, and says so', async () => {
  const { page, at, pixel } = await show({ live: false });
  expect(await pixel(at(45, 3.25))).toEqual([253, 231, 37, 255]);
  expect(await page.locator('footer').textContent()).toContain('not interactive');
  expect(await page.getByRole('button').count()).toBe(0);
});
