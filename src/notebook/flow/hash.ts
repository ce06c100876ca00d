import { createHash } from 'node:crypto';

/** 128 bits that stand for some JSON values. */
export function hashOf(...values: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(values)).digest('hex').slice(0, 32);
}
