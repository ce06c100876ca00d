import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../../support/browser.mjs';
import { cli } from '../../support/cli';
import { tempFolder } from '../../support/files';

const MARKUP = '</script><b id=injected>';
const NOTEBOOK = `# Report ${MARKUP}

![A dot](dot.svg)

\`\`\`sql cell
CREATE TABLE t AS SELECT '${MARKUP}' AS label, 3 AS n; FROM t
\`\`\`

\`\`\`json chart
{"data": {"table": "t"}, "mark": "bar", "encoding": {"x": {"field": "n", "type": "quantitative"}, "y": {"field": "label"}}}
\`\`\`
`;

test('an HTML report shows prose, pictures, tables and charts from one file, with text kept as text', async () => {
  const folder = tempFolder({
    'n.hpcnb': NOTEBOOK,
    'dot.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>',
  });
  const report = join(tempFolder(), 'report.html');
  expect((await cli(['run', join(folder, 'n.hpcnb'), '--html', report])).status).toBe(0);

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(report).href);

  await page.getByRole('cell', { name: MARKUP }).waitFor();
  await page.locator('[data-output] :is(svg.marks, canvas)').first().waitFor();
  expect(await page.locator('h1').textContent()).toBe(`Report ${MARKUP}`);
  expect(await page.locator('img').evaluate((image) => image.naturalWidth)).toBe(7);
  expect(await page.locator('#injected').count()).toBe(0);
  expect(requests.filter((url) => !url.startsWith('data:'))).toEqual([pathToFileURL(report).href]);
});
