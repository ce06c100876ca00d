import type { BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';

/** Differs after any write to a file. The change time moves even if size and modification time are put back. */
export function stampOf({ size, mtimeNs, ctimeNs, ino }: BigIntStats): string {
  return [size, mtimeNs, ctimeNs, ino].join();
}

export async function fileStamp(path: string): Promise<string> {
  return stampOf(await stat(path, { bigint: true }));
}
