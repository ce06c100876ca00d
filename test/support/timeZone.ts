import { beforeAll, vi } from 'vitest';

/** Puts the process in a time zone for the tests of one file. */
export function inTimeZone(zone) {
  beforeAll(() => {
    vi.stubEnv('TZ', zone);
    return () => vi.unstubAllEnvs();
  });
}
