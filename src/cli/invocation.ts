import type { Database } from '../engine/database';

/** A command line, after its command. */
export interface Invocation {
  operands: string[];
  param?: string[];
  set?: string[];
  html?: string;
  verify?: boolean;
  'every-row'?: boolean;
  record?: string;
  'checkpoint-limit'?: string;
  out?: string;
  /** The one database of the process. */
  database: () => Promise<Database>;
  /** Fires on Ctrl+C. */
  signal: AbortSignal;
}

export class UsageError extends Error {}

export function pairs(flag: string, texts: string[] = []): Map<string, string> {
  return new Map(
    texts.map((text) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
      if (name === undefined || value === undefined) throw new UsageError(`${flag} takes NAME=VALUE, not "${text}".`);
      return [name, value];
    }),
  );
}
