// All in seconds; instants count from the epoch.
export const TICK = 30;
export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 24 * HOUR;

const at = (time: string): number => Date.parse(`${time}Z`) / 1000;

export const LOG_START = at('2022-10-03T00:00');
export const TELEMETRY_START = at('2022-10-11T06:00');
export const GPU_TELEMETRY_START = at('2022-10-11T09:00');
/** The cluster is drained by this time, so no job that shows in the telemetry is missing from the log. */
export const LOG_END = at('2022-10-12T05:00');
export const TELEMETRY_END = at('2022-10-12T06:00');
