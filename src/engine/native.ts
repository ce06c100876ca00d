import type * as DuckDB from '@duckdb/node-api';
import { dependencies } from '../../package.json';

const VERSION = `v${dependencies['@duckdb/node-api'].replace(/-r\.\d+$/, '')}`;

let loading: Promise<typeof DuckDB> | undefined;

/** DuckDB's client, on the native library that it was made for. */
export function loadDuckDB(): Promise<typeof DuckDB> {
  return (loading ??= import('@duckdb/node-api').then(
    (duckdb) => {
      // The system's loader hands over any library of the same name that the process already has.
      if (duckdb.version() === VERSION) return duckdb;
      throw new Error(`DuckDB ${duckdb.version()} was loaded in place of ${VERSION}. ${CLASH}`);
    },
    (error: NodeJS.ErrnoException) => {
      const [reason] = error.message.split('\nRequire stack:');
      throw new Error(`DuckDB's native library cannot be loaded. ${advice(error)}\n${reason}`, { cause: error });
    },
  ));
}

const CLASH =
  'Another extension has loaded its own DuckDB, or a library path leads to one. ' +
  'Disable that extension in this workspace and reload the window, or take that folder off the path.';

function advice({ code, message }: NodeJS.ErrnoException): string {
  if (/version .(GLIBC|GLIBCXX|CXXABI)_/.test(message))
    return "This system's C or C++ library is too old for it. Use a machine or container with glibc 2.28 or later, such as RHEL 8.";
  if (/(undefined symbol|symbol not found).*duckdb/i.test(message)) return CLASH;
  if (/failed to map segment/.test(message))
    return 'Its folder is on a file system that runs no programs (noexec), or ulimit -v leaves too little memory.';
  const platform = `${process.platform}-${process.arch}`;
  return code === 'MODULE_NOT_FOUND'
    ? `This copy of hpcnb has none for ${platform}. Install the package for that platform; over SSH, it is the remote machine's that counts.`
    : `Install hpcnb for ${platform} again.`;
}
