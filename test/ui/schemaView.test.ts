import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { SchemaEditor } from '../../src/notebook/schema/editor';
import { launchBrowser } from '../support/browser.mjs';
import { openSchemaPage } from '../support/schemaPage.mjs';
import { LAB_SCHEMA } from '../unit/schema/samples';

let browser;
beforeAll(async () => (browser = await launchBrowser()));
afterAll(() => browser?.close());

async function open(text = LAB_SCHEMA) {
  const editor = await openSchemaPage(browser, SchemaEditor, 'lab.trace.yaml', text);
  onTestFinished(() => editor.close().then(() => expect(editor.errors).toEqual([])));
  await editor.show();
  await editor.tab('Columns');
  /** Holds edits back, as a slow link would, until the function that it gives is called. */
  const hold = () => {
    let release;
    editor.file.gate = new Promise((resolve) => (release = resolve));
    return release;
  };
  return { ...editor, hold, keyboard: editor.page.keyboard };
}

test('on a slow link, save waits for edits, and typing after Enter is kept', async () => {
  const { field, file, hold, keyboard } = await open();
  let release = hold();
  await field('unit of run_id').fill('s');
  await keyboard.press('Tab');
  await keyboard.press('Control+s');
  release();
  await expect.poll(() => file.saved).toBe(LAB_SCHEMA.replace('BIGINT}', 'BIGINT, unit: s}'));

  release = hold();
  await field('meaning of began').fill('When');
  await keyboard.press('Enter');
  await keyboard.type(' it began');
  release();
  await expect.poll(() => field('meaning of began').getAttribute('value')).toBe('When');
  await keyboard.press('Enter');
  await expect.poll(() => file.text).toContain('meaning: When it began}');
});

test('closing by keyboard waits for typing to be written', async () => {
  const { field, file, hold, keyboard } = await open();
  const release = hold();
  await field('unit of run_id').fill('s');
  await keyboard.press('Control+w');
  release();
  await expect.poll(() => file.closedWith).toBe(LAB_SCHEMA.replace('BIGINT}', 'BIGINT, unit: s}'));

  await field('meaning of began').fill('When');
  await keyboard.press('Control+k');
  await expect.poll(() => file.text).toContain('meaning: When}');
});

test('a second click during a removal takes no other column', async () => {
  const { page, field, file, hold } = await open();
  const release = hold();
  await field('Remove outcome').dblclick();
  release();
  await field('Remove outcome').waitFor({ state: 'detached' });
  await field('unit of began').fill('s');
  await page.keyboard.press('Enter');
  await expect
    .poll(() => file.text)
    .toBe(LAB_SCHEMA.replace(/.*outcome.*\n/, '').replace('TIMESTAMP}', 'TIMESTAMP, unit: s}'));
  expect(await page.locator('.hp-error').count()).toBe(0);
});

test('a large diagram opens on its first table, and a refusal moves no field', async () => {
  const tables = Array.from(
    { length: 40 },
    (_, at) => `  - {name: t${at}, key: [id], columns: [{name: id, type: BIGINT}]}`,
  );
  const links = tables.map((_, at) => `  - {from: t${at}, columns: [id], to: t0}`);
  const { page, field, tab, keyboard } = await open(
    ['name: a', 'tables:', ...tables, 'relationships:', ...links].join('\n'),
  );
  const place = await field('type of id').boundingBox();
  await field('type of id').fill('word');
  await keyboard.press('Enter');
  await page.getByText('must be a type').waitFor();
  expect(await field('type of id').boundingBox()).toEqual(place);
  await tab('Diagram');
  const { y, height } = await page.locator('.hp-card.hp-chosen').boundingBox();
  expect([y > 0, y + height < page.viewportSize().height]).toEqual([true, true]);
});

test('markup in names is text, odd list items survive, and broken text is shown as such', async () => {
  const name = '<img src=x>"&';
  const text = `name: a\ntables:\n  - name: '${name}'\n    columns: [{name: '${name}', type: VARCHAR, invalid: ["\\r", "a,b", "1"]}]\n`;
  const { page, field, file, tab, write, keyboard } = await open(text);
  await field(`invalid of ${name}`).press('End');
  await keyboard.type(', 2\n');
  await expect.poll(() => file.text).toBe(text.replace('"1"]', '"1", 2]'));
  await tab('Diagram');
  expect(await page.locator('.hp-card b').textContent()).toBe(name);
  expect(await page.locator('img').count()).toBe(0);

  write('name: a\ntables: [\n');
  await page.getByText('once its text is put right').waitFor();
  write(`name: a\ntables:\n${'  - {name: t}\n'.repeat(7)}`);
  await page.getByText('marks all 7 problems').waitFor();
  write(text);
  await page.locator('.hp-card').waitFor();
});
