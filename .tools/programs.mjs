import { existsSync, readFileSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

export const debian = existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));

/** The path of the first candidate that is installed. Each is an absolute path, or a name to look for on PATH. */
export function findProgram(candidates) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return candidates
    .flatMap((candidate) => (isAbsolute(candidate) ? candidate : folders.map((folder) => join(folder, candidate))))
    .find((path) => existsSync(path));
}
