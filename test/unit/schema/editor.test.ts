import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SchemaEditor } from '../../../src/notebook/schema/editor';
import { previewRows } from '../../../src/protocol/tableRows';
import { removeColumn, removeTable, renameColumn, renameRelation } from '../../../src/webviews/schema/changes';
import { root, tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { FULL_DATASET, LAB, LAB_SCHEMA } from './samples';

function openEditor(text, { name = 'lab.trace.yaml', files = LAB, trusted = true } = {}) {
  const folder = tempFolder({ ...files, [name]: text });
  const seen = { folder, text };
  const editor = new SchemaEditor(join(folder, name), {
    text: () => seen.text,
    setText: async (text) => ((seen.text = text), editor.changed()),
    save: async () => undefined,
    data: () => undefined,
    chooseData: async () => [folder],
    saveAs: async (name, text) => (seen.saved = { name, text }),
    showNotebook: async (cells) => (seen.cells = cells),
    isTrusted: () => trusted,
    limits: () => ({}),
  });
  onTestFinished(() => editor.close());
  const ask = (request, body = {}) => editor.handlers[request](body, new AbortController().signal);
  const state = () => ask('schemaState', { after: 0 });
  const edit = async (change) => {
    const { revision, schema } = await state();
    change(schema);
    await ask('schemaEdit', { revision, schema });
  };
  return { seen, ask, state, edit };
}

test('a rename reaches keys, relationships and the mapping, and no other byte', async () => {
  const { seen, edit } = openEditor(LAB_SCHEMA);
  await edit((schema) => renameColumn(schema, schema.tables[2], schema.tables[2].columns[1], 'taken'));
  await edit((schema) => renameRelation(schema, schema.tables[0], 'tries'));
  expect(seen.text).toBe(LAB_SCHEMA.replace(/\btime\b/g, 'taken').replace(/: runs/g, ': tries'));
});

test('a rename finds names that the mapping spells in another case', async () => {
  const { seen, edit } = openEditor(LAB_SCHEMA.replace('{from: meter, node: host', '{from: Meter, node: HOST'));
  await edit((schema) => renameColumn(schema, schema.tables[2], schema.tables[2].columns[0], 'box'));
  await edit((schema) => renameRelation(schema, schema.tables[2], 'outlets'));
  expect(seen.text).toContain('samples: {from: outlets, node: box,');
});

test('a dataset refuses a relationship that it could not keep', async () => {
  const text = JSON.stringify(FULL_DATASET);
  const { seen, edit } = openEditor(text, { name: 'full.json' });
  await expect(edit(({ relationships }) => relationships[0].columns.push('Run'))).rejects.toThrow('one column');
  expect(seen.text).toBe(text);
});

const builtIn = readdirSync(join(root, 'src/traces'), { recursive: true }).filter((name) =>
  name.endsWith('.trace.yaml'),
);

test.each(builtIn)('%s has its own bytes again after an edit and its reverse', async (name) => {
  const text = readFileSync(join(root, 'src/traces', name), 'utf8');
  const { seen, edit } = openEditor(text);
  await edit(({ tables }) => tables[0].columns.push({ name: 'added', type: 'DOUBLE', invalid: [-1] }));
  expect(seen.text).toContain('name: added');
  await edit(({ tables }) => tables[0].columns.pop());
  expect(seen.text).toBe(text);
});

test('a removal takes what depends on it, or is refused', async () => {
  const { seen, edit, state } = openEditor(LAB_SCHEMA);
  await expect(edit((s) => removeColumn(s, s.tables[2], s.tables[2].columns[0]))).rejects.toThrow('samples uses host');
  await edit((schema) => removeTable(schema, schema.tables[1]));
  expect(seen.text).toBe(
    LAB_SCHEMA.replace(/ {2}- name: placements\n.*\n.*\n.*\n/, '').replace(/\n {2}- \{from.*/, ' []'),
  );
  expect((await state()).problems).toEqual([]);
});

test('an edit that is out of date, or would break the shape, leaves the text alone', async () => {
  const { seen, ask, edit, state } = openEditor(LAB_SCHEMA);
  await expect(edit(({ tables }) => (tables[0].columns[0].type = 'WORD'))).rejects.toThrow('type: must be a type');
  await expect(ask('schemaEdit', { ...(await state()), revision: -1 })).rejects.toThrow('changed meanwhile');
  expect(seen.text).toBe(LAB_SCHEMA);
});

test('the preview shows a table past its bad cells, and the model', async () => {
  const files = { ...LAB, 'meter.csv': 'host,time,watts\nn1,,-1\nn2,,high\nn3,,7\n' };
  const { table, notes } = await openEditor(LAB_SCHEMA, { files }).ask('schemaPreview', {
    kind: 'table',
    name: 'meter',
  });
  expect(previewRows(table).map((row) => row[2])).toEqual([null, null, '7.0']);
  expect(notes[1]).toBe('In 1 row, watts cannot be read as DOUBLE.');
  const model = await openEditor(LAB_SCHEMA).ask('schemaPreview', { kind: 'model', name: 'allocations' });
  expect(
    previewRows(model.table)
      .map((row) => `${row[1]} ${row[2]}`)
      .sort(),
  ).toEqual(['1 n1', '1 n2', '2 n1']);
});

test.each([true, false])('the SQL of a schema runs only with trust: %s', async (trusted) => {
  const text = LAB_SCHEMA.replace(
    '\n  - name: placements',
    "      - {name: c, type: BIGINT, max: 0, sql: '6 * 7'}\n$&",
  ).replace('job_id: run_id', `job_id: "error('it ran')"`);
  const { ask } = openEditor(text, { trusted });
  const { table } = await ask('schemaPreview', { kind: 'table', name: 'runs' });
  expect(previewRows(table)[0][4]).toBe(trusted ? '42' : null);
  await expect(ask('schemaPreview', { kind: 'model', name: 'jobs' })).rejects.toThrow(trusted ? 'it ran' : 'trusted');
  expect((await ask('schemaCheck')).findings.map(({ kind }) => kind)).toEqual(trusted ? ['range', 'unreadable'] : []);
});

test('opening a schema starts no database', async () => {
  const scratch = join(tempFolder(), 'scratch');
  const editor = new SchemaEditor(join(tempFolder(LAB), 'lab.trace.yaml'), {
    ...{ text: () => LAB_SCHEMA, data: () => undefined, isTrusted: () => true, limits: () => ({ scratch }) },
  });
  onTestFinished(() => editor.close());
  await editor.handlers.schemaState({ after: 0 });
  expect(existsSync(scratch)).toBe(false);
  await editor.handlers.schemaCheck({}, new AbortController().signal);
  expect(existsSync(scratch)).toBe(true);
});

test('inference fills an empty file, and only adds to another', async () => {
  const blank = openEditor('# mine');
  await blank.ask('schemaInfer');
  expect(blank.seen.text).toMatch(/^# mine\nversion: 1\n[^]*name: placements/);
  const { seen, ask } = openEditor(LAB_SCHEMA, { files: { ...LAB, 'hosts.csv': 'host,cores\nn1,4\nn2,4\n' } });
  await ask('schemaInfer');
  const table = `  - name: hosts
    key: [host]
    columns:
      - {name: host, type: VARCHAR}
      - {name: cores, type: BIGINT}
`;
  expect(seen.text).toBe(
    `${LAB_SCHEMA.replace('relationships', `${table}$&`)}  nodes: {from: hosts, node: host, cores: cores}\n`,
  );
});

test('a dataset is edited in place, and goes to a trace schema and back whole', async () => {
  const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
  const { seen, ask, edit } = openEditor(json(FULL_DATASET), { name: 'full.json' });
  await ask('schemaConvert');
  const yaml = openEditor(seen.saved.text, { name: seen.saved.name });
  await yaml.ask('schemaConvert');
  expect(yaml.seen.saved.name).toBe('full.dataset.json');
  expect(JSON.parse(yaml.seen.saved.text)).toEqual(FULL_DATASET);

  await edit((schema) => renameColumn(schema, schema.tables[0], schema.tables[0].columns[0], 'No'));
  await edit(({ tables }) => tables[1].columns.push({ name: 'At', type: 'TIMESTAMP' }));
  const expected = JSON.parse(json(FULL_DATASET).replace(/: "Id"/g, ': "No"'));
  expected.tables[1].columns.push({ name: 'At', dataType: 'DateTime' });
  expect(seen.text).toBe(json(expected));
});

test('other JSON is told apart', async () => {
  const { problems, schema } = await openEditor('{"name": "app"}', { name: 'package.json' }).state();
  expect([schema, problems[0].message]).toEqual([undefined, expect.stringContaining('no Power BI dataset')]);
});

test.each([
  ['its files', LAB_SCHEMA, {}, 'SELECT round(sum(energy_kwh), 9) AS n FROM job_summary', 0.6],
  ['no files', LAB_SCHEMA, { files: {} }, 'SELECT count(watts) AS n FROM meter', 0],
  [
    'a dataset',
    JSON.stringify(FULL_DATASET),
    { name: 'a.json', files: { 'Steps.csv': 'Run\n4\n' } },
    'SELECT Run AS n FROM Steps',
    4,
  ],
])('the notebook of a schema runs, with %s', async (_, text, options, sql, n) => {
  const { seen, ask } = openEditor(text, options);
  await ask('schemaNotebook');
  const { run, rows } = await openSession();
  for (const { kind, text } of seen.cells) await run(kind, text);
  expect(await rows(sql)).toEqual([{ n }]);
});
