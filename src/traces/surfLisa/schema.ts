import type { TableSchema } from '../schema/types';
import schema from './surf-lisa.trace.yaml';

export const [jobTable, sampleTable, hardwareTable] = schema.tables as [TableSchema, TableSchema, TableSchema];
