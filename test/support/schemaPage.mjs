import { openView } from './browser.mjs';

/**
 * The schema editor's page on its real host, with `file.text` for the document. Edits wait for `file.gate`.
 * `SchemaEditor` is given, since a benchmark has to bundle it first.
 */
export async function openSchemaPage(browser, SchemaEditor, path, text) {
  const file = { text, saved: text, closedWith: undefined, gate: undefined };
  const write = (text) => ((file.text = text), host.changed());
  const host = new SchemaEditor(path, {
    text: () => file.text,
    setText: async (text) => (await file.gate, write(text)),
    save: async () => void (file.saved = file.text),
    closeTab: async () => void (file.closedWith = file.text),
    data: () => undefined,
    isTrusted: () => true,
    limits: () => ({}),
  });
  const { page, errors } = await openView(browser, 'src/webviews/schema/editor.ts');
  // As JSON, like VS Code's messages. Playwright's own encoding is slow for large values.
  await page.exposeFunction('ask', async (name, body) =>
    JSON.stringify(await host.handlers[name](JSON.parse(body), new AbortController().signal)),
  );
  const show = () =>
    page.evaluate(() => {
      const { view, ask, document } = globalThis;
      const editor = new view.Editor(document.body, (name, body) => ask(name, JSON.stringify(body)).then(JSON.parse));
      void editor.follow();
    });
  return {
    page,
    errors,
    file,
    write,
    show,
    field: (label) => page.locator(`[aria-label=${JSON.stringify(label)}]`),
    tab: (name) => page.locator('[role=tab]', { hasText: name }).click(),
    close: () => Promise.all([page.close(), host.close()]),
  };
}
