/* The queries behind `tables.ts`, which loads them on first use. */

export { hostNumbers, monitorJobs, monitorRuns, numberedHosts, reportedSummary } from './basis';
export * from './energy';
export * from './hosts';
export * from './jobs';
