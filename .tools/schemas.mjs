import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';

const SCHEMA = /\.trace\.yaml$/;
const asModule = (text) => `export default JSON.parse(${JSON.stringify(JSON.stringify(parse(text)))});`;

/** Lets source code import a trace schema as data. */
export const esbuildSchemas = {
  name: 'trace schemas',
  setup: (build) =>
    build.onLoad({ filter: SCHEMA }, async ({ path }) => ({ contents: asModule(await readFile(path, 'utf8')) })),
};

export const viteSchemas = {
  name: 'trace schemas',
  transform: (text, path) => (SCHEMA.test(path) ? asModule(text) : undefined),
};
