import { stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { clearKept } from '../notebook/kept/shelf';
import { UsageError, type Invocation } from './invocation';

export async function main({ operands }: Invocation): Promise<void> {
  const [path = '.', ...extra] = operands;
  if (extra.length > 0) throw new UsageError('hpcnb clear takes one notebook or folder.');
  const folder = resolve((await stat(path)).isDirectory() ? path : dirname(path));
  await clearKept(folder);
  console.error(`Cleared the checkpoints and saved outputs of the notebooks in ${folder}.`);
}
