import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { gridIn } from '../support/gridPage.mjs';
import { startWorkbench } from '../support/workbench.mjs';
import { FULL_DATASET, LAB, LAB_SCHEMA } from '../unit/schema/samples';

let workbench;
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
const onDisk = (name) => readFileSync(join(workbench.folder, name), 'utf8');
const press = (keys) => workbench.page.keyboard.press(keys);

async function editor() {
  const frame = await workbench.frame('.hp-card');
  return {
    frame,
    field: (label) => frame.getByLabel(label, { exact: true }),
    click: (name) => frame.getByRole('button', { name, exact: true }).click(),
    tab: (name) => frame.getByRole('tab', { name }).click(),
  };
}

async function open(name) {
  await workbench.open(name);
  return editor();
}

/** Takes the name that a file dialog offers. */
async function acceptDialog(name) {
  await expect.poll(() => workbench.page.locator('.quick-input-box input').inputValue()).toContain(name);
  await workbench.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
}

async function acceptSave(name) {
  await acceptDialog(name);
  await workbench.page.locator('.tab.active', { hasText: name }).waitFor();
}

describe('in a trusted workspace', () => {
  const dataset = JSON.stringify(FULL_DATASET, null, 2);
  beforeAll(async () => {
    const faulty = { 'meter.csv': `${LAB['meter.csv']}n2,2024-03-01 11:00:00,4000\n`, 'faulty.trace.yaml': LAB_SCHEMA };
    const files = {
      ...inFolder('lab', { ...LAB, 'lab.trace.yaml': LAB_SCHEMA }),
      ...inFolder('faulty', { ...LAB, ...faulty }),
      ...inFolder('raw', LAB),
      ...inFolder('blank', { 'meter.csv': LAB['meter.csv'], 'blank.trace.yaml': '' }),
      'full.json': dataset,
    };
    workbench = await startWorkbench({ files });
  });
  afterEach(() => workbench.command('View: Close All Editors'));
  afterAll(() => workbench?.close());

  test('form, text, preview, undo and save stay in step', async () => {
    const { frame, field, click, tab } = await open('lab/lab.trace.yaml');
    await frame
      .getByRole('img', { name: 'placements (run_id) refers to runs (run_id)' })
      .waitFor({ state: 'attached' });
    await frame.locator('.hp-card-head', { hasText: 'meter' }).click();
    await click('Live preview');
    const { row } = gridIn(frame);
    const watts = async () => (await row(1))[2];
    await expect.poll(watts).toBe('100.0');
    await workbench.screenshot('schema-diagram-light');

    await tab('Columns');
    await field('invalid of watts').fill('-1, off, 100');
    await press('Control+s');
    await expect.poll(() => onDisk('lab/lab.trace.yaml')).toBe(LAB_SCHEMA.replace('off]', 'off, 100]'));
    await expect.poll(watts).toBe(null);
    await press('Control+z');
    await expect.poll(() => field('invalid of watts').inputValue()).toBe('-1, off');
    await expect.poll(watts).toBe('100.0');

    // On the way to the tab's close button.
    await field('unit of host').click();
    await press('x');
    await workbench.page.locator('.tab.active').hover();
    await expect.poll(() => field('unit of host').getAttribute('value')).toBe('x');
    await press('Control+z');
    await expect.poll(() => field('unit of host').inputValue()).toBe('');

    await field('type of watts').fill('word');
    await press('Enter');
    await frame.getByText('type: must be a type').waitFor();

    await click('Show text');
    await workbench.page.locator('.monaco-editor .view-line', { hasText: 'per outlet' }).getByText('watts').dblclick();
    await workbench.page.keyboard.insertText('time');
    await frame.getByText('is the name of an earlier column').waitFor();
    await workbench.page.locator('.squiggly-error').first().waitFor();
    await press('Control+z');
    await field('type of watts').waitFor();
    await press('Control+s');
    await expect.poll(() => onDisk('lab/lab.trace.yaml')).toBe(LAB_SCHEMA);
  });

  test('the check shows counts and rows, in every theme', async () => {
    const { frame, click, tab } = await open('faulty/faulty.trace.yaml');
    await tab('Check');
    await click('Check the data');
    await frame.getByText('2 violations in 11 rows of 3 tables.').waitFor();
    const above = frame.locator('.hp-finding', { hasText: 'In 1 row, watts is above 1000.' });
    expect(await above.locator('td').allTextContents()).toEqual(['meter.csv:6', 'n2', '2024-03-01 11:00:00', '4000.0']);
    const colours = new Set();
    for (const theme of ['dark', 'light']) {
      await workbench.setTheme(theme);
      await frame.locator(`body.vscode-${theme}`).waitFor();
      colours.add(await above.evaluate((element) => getComputedStyle(element).color));
      await workbench.screenshot(`schema-check-${theme}`);
    }
    expect(colours.size).toBe(2);
  });

  test('a folder gives a schema, and that a notebook which runs', async () => {
    await workbench.page.getByRole('treeitem', { name: 'raw', exact: true }).click({ button: 'right' });
    await workbench.page.getByRole('menuitem', { name: 'Infer a Trace Schema from Files' }).click({ delay: 300 });
    await acceptSave('raw.trace.yaml');
    const { field, click, tab } = await editor();
    await tab('Mapping');
    expect(await field('start_time of jobs').inputValue()).toBe('began');
    await field('state of jobs').fill("upper('done')");
    await click('Remove the mapping of allocations');
    await tab('Relationships');
    await click('Remove relationship 1');
    await field('from of relationship 1').waitFor({ state: 'detached' });
    await click('Add relationship');
    await expect.poll(() => field('from of relationship 1').inputValue()).toBe('placements');
    await click('New notebook');
    await workbench.page.locator('.tab.active', { hasText: 'Untitled' }).waitFor();
    expect(onDisk('raw/raw.trace.yaml')).toContain("state: upper('done')\n  samples:");
    await workbench.page.getByRole('button', { name: 'Run All' }).click();
    await (await workbench.frame('[role="gridcell"]')).getByText('50.5').first().waitFor();
    await workbench.command('View: Revert and Close Editor');
  });

  test('an empty file is filled from the folder that the user picks', async () => {
    await workbench.open('blank/blank.trace.yaml');
    await (await workbench.frame('.hp-message')).getByRole('button', { name: 'Infer from files…' }).click();
    await workbench.pick('A folder');
    await acceptDialog('blank');
    await (await editor()).frame.locator('.hp-card', { hasText: 'watts' }).waitFor();
    await workbench.command('View: Revert and Close Editor');
  });

  test('JSON opens as text, and as a dataset on request', async () => {
    await workbench.open('full.json');
    await workbench.page.locator('.monaco-editor .view-line', { hasText: 'PushStreaming' }).waitFor();
    await workbench.command('hpcnb: Open in Schema Editor');
    const { field, click, tab } = await editor();
    await tab('Columns');
    await field('type of Done').selectOption('DOUBLE');
    await workbench.page.locator('.tab.active.dirty').waitFor();
    await workbench.command('File: Save');
    await expect.poll(() => onDisk('full.json')).toBe(dataset.replace('"bool"', '"Double"'));
    await click('Save as trace schema…');
    await acceptSave('full.trace.yaml');
    expect(onDisk('full.trace.yaml')).toContain('COUNT(Runs[Id])');
  });

  test('a built-in schema opens as a copy', async () => {
    await workbench.command('hpcnb: Open a Copy of a Built-in Schema');
    await workbench.pick('SURF Lisa');
    await (await editor()).frame.locator('.hp-card', { hasText: 'prom_table_cleaned' }).waitFor();
    expect(existsSync(join(workbench.folder, 'surf-lisa.trace.yaml'))).toBe(true);
  });
});

describe('in Restricted Mode', () => {
  const schema = LAB_SCHEMA.replace('\n  - name: placements', "      - {name: c, type: BIGINT, sql: '6 * 7'}\n$&");
  beforeAll(
    async () =>
      (workbench = await startWorkbench({
        files: { ...LAB, 'lab.trace.yaml': schema },
        trusted: false,
        theme: 'dark',
      })),
  );
  afterAll(() => workbench?.close());

  test('tables show, and no SQL of the schema runs', async () => {
    const { frame, click, tab } = await open('lab.trace.yaml');
    await click('Live preview');
    await expect
      .poll(() => gridIn(frame).row(1))
      .toEqual(['1', 'ok', '2024-03-01 10:00:00', '2024-03-01 11:00:00', null]);
    await tab('Mapping');
    await click('Preview jobs');
    await frame.getByText('runs only in a trusted workspace').waitFor();
    await workbench.screenshot('schema-restricted-dark');
  });
});
