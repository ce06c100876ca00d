import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { Database } from '../../../src/engine/database';
import { Runner } from '../../../src/engine/runner';
import { literal } from '../../../src/engine/sql';
import { splitStatements } from '../../../src/engine/statements';
import { Assistant } from '../../../src/notebook/assist/assistant';
import { Sketch } from '../../../src/notebook/assist/sketch';
import { SchemaEditor } from '../../../src/notebook/schema/editor';
import { tempFolder } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';
import { SMALL } from '../../support/smallTrace';
import { LAB, LAB_SCHEMA } from '../schema/samples';

function spyOn(owner, name) {
  const spy = vi.spyOn(owner, name);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test('opening and editing a notebook writes nothing and contacts nothing, where running it does', async () => {
  let requests = 0;
  const server = createServer((_, reply) => (requests++, reply.writeHead(404).end())).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const folder = tempFolder(SMALL);
  const target = literal(join(folder, 'written'));
  const cells = {
    copy: sql(`COPY (SELECT 1) TO ${target}`),
    load: step({ load: { paths: ['jobs.csv', url], timezone: 'UTC' } }),
    more: sql(
      `ATTACH ${target}; EXPLAIN ANALYZE COPY (SELECT 1) TO ${target}; FROM '${url}/a.csv'; INSTALL x FROM '${url}'`,
    ),
    chart: { kind: 'json chart', text: JSON.stringify({ data: { url }, mark: 'bar' }) },
  };
  const opened = spyOn(Database, 'open');
  const book = openNotebook(cells, { folder });
  await book.notebook.restore();
  await book.standings();
  await book.notebook.tidy();
  expect(opened).not.toHaveBeenCalled();

  const sketch = await Sketch.open();
  onTestFinished(() => sketch.close());
  await new Assistant().check(sketch, book.cells, new AbortController().signal);
  expect([requests, readdirSync(folder).sort()]).toEqual([0, Object.keys(SMALL)]);

  await expect(book.runAll()).rejects.toThrow();
  expect(requests).toBeGreaterThan(0);
  expect(readdirSync(folder)).toContain('written');
});

const RICH = parse(LAB_SCHEMA);
Object.assign(RICH.tables[0], { files: ['runs.csv'], meaning: 'a' });
Object.assign(RICH.tables[0].columns[2], { format: '%Y-%m-%d %H:%M:%S', aliases: ['start'] });
RICH.tables[0].columns.push({ name: 'computed', type: 'BIGINT', sql: '1' });
RICH.views = [{ name: 'seen', sql: 'FROM runs' }];

/** Each text in a value, once. Names that others refer to thus change everywhere together. */
const textsIn = (value) => (typeof value === 'string' ? [value] : Object.values(value).flatMap(textsIn));

test('without trust, no text of a schema reaches DuckDB as anything but a quoted name or value', async () => {
  const folder = tempFolder(LAB);
  const statements = spyOn(Runner.prototype, 'watch');
  const opened = spyOn(Database, 'open');
  for (const text of new Set(textsIn(RICH))) {
    // Marks alone, which matching a header overlooks. Outside quotes, the last is a token.
    const marked = JSON.stringify(RICH, (_, value) => (value === text ? `${text}'§"§\n§` : value));
    const host = { text: () => marked, data: () => undefined, isTrusted: () => false, limits: () => ({ threads: 1 }) };
    const editor = new SchemaEditor(join(folder, 'a.trace.yaml'), host);
    const ask = (name, body) => editor.handlers[name](body, new AbortController().signal);
    opened.mockClear();
    const { schema } = await ask('schemaState', { after: 0 });
    expect(opened).not.toHaveBeenCalled();
    const previews = (schema?.tables ?? []).filter((table) => textsIn(table).some((each) => each.includes('§')));
    await Promise.allSettled([
      ...previews.map(({ name }) => ask('schemaPreview', { kind: 'table', name })),
      (async () => ask('schemaCheck', {}))(),
    ]);
    await editor.close();
  }
  const withMark = statements.mock.calls.map(([text]) => text).filter((text) => text.includes('§'));
  expect(withMark.length).toBeGreaterThan(20);
  const isCode = (text) => splitStatements(text).some(({ tokens }) => tokens.some((token) => token.text === '§'));
  expect(withMark.filter(isCode)).toEqual([]);
});
