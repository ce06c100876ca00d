import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { downloads } from './paths.mjs';
import { findProgram } from './programs.mjs';
import { node, run } from './run.mjs';
import { installAndBuild } from './setup.mjs';

/** Puts conda-forge's Spark, with a Java and a Python for it, on the PATH. */
function provideSpark() {
  const prefix = join(downloads, 'spark');
  if (!existsSync(join(prefix, 'bin', 'spark-submit'))) {
    const args = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'pyspark=4', 'openjdk=17'];
    if (!findProgram(['micromamba'])) {
      throw new Error(
        `These tests need Spark. Set SPARK_HOME, put spark-submit on the PATH, or run: conda ${args.join(' ')}`,
      );
    }
    run('micromamba', args);
  }
  process.env.PATH = join(prefix, 'bin') + delimiter + process.env.PATH;
}

try {
  if (!process.env.SPARK_HOME && !findProgram(['spark-submit'])) provideSpark();
  installAndBuild();
  node(['node_modules/vitest/vitest.mjs', 'run', '--project=spark', ...process.argv.slice(2)]);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
