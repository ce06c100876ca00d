import type { z } from 'zod';
import type * as grammar from './grammar';

/** What a `.trace.yaml` file holds. */
export type TraceSchema = z.infer<typeof grammar.schema>;
export type TableSchema = z.infer<typeof grammar.table>;
export type ColumnSchema = z.infer<typeof grammar.column>;
export type Relationship = z.infer<typeof grammar.relationship>;
export type ModelSchema = NonNullable<TraceSchema['model']>;
