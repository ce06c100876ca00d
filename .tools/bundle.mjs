import { build, transform } from 'esbuild';
import { readFile } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import { dist, readJson, root } from './paths.mjs';
import { esbuildSchemas } from './schemas.mjs';

const { bin } = readJson('package.json');

const common = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  write: false,
  metafile: true,
  loader: { '.css': 'text' },
  plugins: [esbuildSchemas],
  logLevel: 'warning',
};

/** lzfjs calls `new Buffer`, of which Node warns the user once the code is outside node_modules. */
const withoutBufferConstructor = {
  name: 'Buffer.from',
  setup: (build) =>
    build.onLoad({ filter: /lzfjs.lzf\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replaceAll('new Buffer(', 'Buffer.from('),
    })),
};

/** One self-contained script for a browser. Returns its `files` and the `inputs` that went into them. */
export async function bundleView(name, { source, ...options }) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: { [name]: source },
    target: 'chrome120',
    minify: true,
    ...options,
  });
  return { files: outputFiles, inputs: inputsOf(metafile) };
}

/**
 * Programs for Node, as CommonJS files side by side in dist, so `__dirname` is dist in all of them.
 *
 * Whatever is loaded with `import()` goes into a file of its own, because merely parsing it would slow every start.
 * esbuild splits only ES modules, and VS Code loads only CommonJS, so each file is converted afterwards.
 */
export async function bundleHosts(entryPoints) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints,
    platform: 'node',
    format: 'esm',
    splitting: true,
    mainFields: ['module', 'main'],
    plugins: [...common.plugins, withoutBufferConstructor],
    external: ['vscode', '@duckdb/node-bindings-*'],
    // Its build for Node awaits an optional native module at top level, which CommonJS cannot do.
    alias: { 'vega-canvas': './node_modules/vega-canvas/build/vega-canvas.browser.js' },
  });
  const files = await Promise.all(outputFiles.map((file) => toCommonJs(file, metafile)));
  return { files, inputs: inputsOf(metafile) };
}

async function toCommonJs({ path, text }, metafile) {
  const name = relative(root, path).replaceAll(sep, '/');
  const wrapsCommonJs = metafile.inputs[metafile.outputs[name].entryPoint]?.format === 'cjs';
  const { code } = await transform(text.replace(/^#!.*/, ''), {
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
    banner: `${Object.values(bin).includes(name) ? '#!/usr/bin/env node\n' : ''}'use strict';`,
    // Splitting leaves a CommonJS package with a default export only; this gives it back its named ones.
    footer: wrapsCommonJs ? 'module.exports = module.exports.default;' : '',
  });
  // Each module that imports vscode would ask the editor for it again, and copy its hundreds of members.
  const once = code.replaceAll('__toESM(require("vscode"))', '(vscodeApi ??= require("vscode"))');
  return { path, text: once === code ? code : `${once}var vscodeApi;\n` };
}

function inputsOf(metafile) {
  return Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
}
