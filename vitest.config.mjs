import { defineConfig } from 'vitest/config';
import { viteSchemas } from './.tools/schemas.mjs';

const project = (name, options) => ({
  plugins: [viteSchemas],
  test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 120_000, hookTimeout: 120_000, ...options },
});

export default defineConfig({
  test: {
    projects: [
      // By default one core is left free, which on a machine with two would halve the speed.
      // Files share their processes, which saves a sixth of the time, so each has to undo what it changes there.
      project('unit', { maxWorkers: '100%', isolate: false }),
      // One workbench at a time: each keeps two cores busy, and packaging writes into dist.
      ...['ui', 'long'].map((name) =>
        project(name, { fileParallelism: false, expect: { poll: { timeout: 60_000, interval: 200 } } }),
      ),
      project('install', { fileParallelism: false, testTimeout: 300_000 }),
      project('spark', { testTimeout: 300_000, expect: { poll: { timeout: 120_000, interval: 100 } } }),
    ],
  },
});
