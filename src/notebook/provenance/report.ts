import MarkdownIt from 'markdown-it';
import { readFile } from 'node:fs/promises';
import { extname, resolve } from 'node:path';
import type { Output } from '../../protocol/outputs';
import type { Cell } from '../file/cells';
import { RECORD_TAG, type RunRecord } from './record';

export interface RanCell extends Cell {
  outputs: Output[];
  error?: string | undefined;
  /** Why its outputs may not follow from the cells above. */
  warning?: string | undefined;
}

const IMAGE_TYPES: Record<string, string> = {
  '.svg': 'svg+xml',
  '.png': 'png',
  '.jpg': 'jpeg',
  '.jpeg': 'jpeg',
  '.gif': 'gif',
  '.webp': 'webp',
};

// A notebook's own HTML is shown as text, so that a report can run nothing but its viewer.
const markdown = new MarkdownIt({ html: false });
const escape = (text: string): string => markdown.utils.escapeHtml(text);

/** A notebook and its outputs as one HTML file that needs no network. `viewer` is the script that draws outputs. */
export async function htmlReport(
  title: string,
  cells: RanCell[],
  folder: string,
  viewer: string,
  record: RunRecord,
): Promise<string> {
  const sections = await Promise.all(
    cells.map(async (cell) => (cell.kind === 'markdown' ? prose(cell.text, folder) : code(cell))),
  );
  const script = viewer.replace(/<(?=\/script|!--)/gi, '\\x3C');
  const hash = Buffer.from(await crypto.subtle.digest('SHA-256', Buffer.from(script))).toString('base64');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<title>${escape(title)}</title>
<main>
${sections.join('\n')}
${provenance(record)}
</main>
${RECORD_TAG}${JSON.stringify(record).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</html>
`;
}

async function prose(text: string, folder: string): Promise<string> {
  const tokens = markdown.parse(text.replace(/^<!--[^]*?-->/gm, ''), {});
  for (const image of tokens.flatMap(({ children }) => children ?? []).filter(({ type }) => type === 'image')) {
    const source = markdown.normalizeLinkText(String(image.attrGet('src')));
    const type = IMAGE_TYPES[extname(source).toLowerCase()];
    const bytes = type && (await readFile(resolve(folder, source)).catch(() => undefined));
    if (bytes) image.attrSet('src', `data:image/${type};base64,${bytes.toString('base64')}`);
  }
  return markdown.renderer.render(tokens, markdown.options, {});
}

function code({ kind, text, outputs, error, warning }: RanCell): string {
  const source = `<pre class="source">${escape(text)}</pre>`;
  return [
    kind.endsWith('chart') ? `<details><summary>Chart specification</summary>${source}</details>` : source,
    warning === undefined ? '' : `<p class="warning">${escape(warning)}</p>`,
    ...outputs.map((output) => `<div data-output="${escape(JSON.stringify(output))}"></div>`),
    error === undefined ? '' : `<pre class="error">${escape(error)}</pre>`,
  ].join('\n');
}

function provenance({ time, versions, given, parameters, inputs, cells }: RunRecord): string {
  const table = (header: string[], rows: (string | number | undefined)[][]): string => {
    const line = (tag: string, texts: (string | number | undefined)[]): string =>
      `<tr>${texts.map((text) => `<${tag}>${escape(String(text ?? ''))}</${tag}>`).join('')}</tr>`;
    return rows.length > 0 ? `<table>${line('th', header)}${rows.map((row) => line('td', row)).join('')}</table>` : '';
  };
  const settings = [
    ...Object.entries(parameters).map(([name, value]) => [name, JSON.stringify(value)]),
    ...given.set.map((each) => ['--set', each]),
  ];
  return [
    '<details class="provenance"><summary>Provenance</summary>',
    `<p>Written at ${time}, with ${escape(
      Object.entries(versions)
        .map((entry) => entry.join(' '))
        .join(', '),
    )}.</p>`,
    table(['Parameter', 'Value'], settings),
    table(
      ['Input', 'Bytes', 'Fingerprint'],
      inputs.map(({ path, bytes, fingerprint }) => [path, bytes, fingerprint]),
    ),
    table(
      ['Cell', 'Digests of its outputs'],
      cells.map(({ outputs }, index) => [index + 1, outputs.map(({ hash }) => hash.slice(0, 12)).join(' ')]),
    ),
    '</details>',
  ].join('\n');
}
