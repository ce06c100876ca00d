import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = dirname(dirname(fileURLToPath(import.meta.url)));
export const dist = join(root, 'dist');

/** Large downloads, which all checkouts share. */
export const downloads = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hpcnb');

/** A JSON file of the project. */
export const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));
