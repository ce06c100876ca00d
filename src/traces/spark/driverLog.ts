import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { literal } from '../../engine/sql';
import { maskedText } from './secrets';
import { shaped, valuesOf } from './tables/layout';

export const UNSUPPORTED = 'unsupported_operators_in_driver_log';

/** A query for what the RAPIDS plugin, in drivers' text logs, says that it left to the CPU. */
export async function unsupportedOperators(files: string[], signal: AbortSignal): Promise<string> {
  const counts = new Map<string, number>();
  for (const file of files) {
    for await (const line of createInterface(createReadStream(file, { signal }))) {
      if (!line.includes('cannot run on GPU') || line.includes('not all expressions can be replaced')) continue;
      const texts = [/<([^<>]*)>/.exec(line)?.[1], line.split('because')[1]?.trim()];
      const row = texts.map((text) => (text === undefined ? 'NULL' : literal(text.replaceAll('\0', '')))).join(', ');
      counts.set(row, (counts.get(row) ?? 0) + 1);
    }
  }
  if (counts.size === 0) return shaped(UNSUPPORTED);
  const rows = valuesOf(['operatorName', 'reason', 'count'], [...counts]);
  const masked = ['operatorName', 'reason'].map((name) => `${maskedText(`${name}::VARCHAR`)} AS ${name}`);
  return shaped(UNSUPPORTED, `SELECT * REPLACE (${masked.join(', ')}) ${rows}`);
}
