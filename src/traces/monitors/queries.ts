export * from './basis';
export * from './energy';
export * from './hosts';
export * from './jobs';
