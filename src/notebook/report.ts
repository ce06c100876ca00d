import MarkdownIt from 'markdown-it';
import { readFile } from 'node:fs/promises';
import { extname, resolve } from 'node:path';
import type { Output } from '../protocol/outputs';
import type { Cell } from './file/cells';

export interface RanCell extends Cell {
  outputs: Output[];
  error?: string | undefined;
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
export async function htmlReport(title: string, cells: RanCell[], folder: string, viewer: string): Promise<string> {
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
</main>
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

function code({ kind, text, outputs, error }: RanCell): string {
  const source = `<pre class="source">${escape(text)}</pre>`;
  return [
    kind.endsWith('chart') ? `<details><summary>Chart specification</summary>${source}</details>` : source,
    ...outputs.map((output) => `<div data-output="${escape(JSON.stringify(output))}"></div>`),
    error === undefined ? '' : `<pre class="error">${escape(error)}</pre>`,
  ].join('\n');
}
