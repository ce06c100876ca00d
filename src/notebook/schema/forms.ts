import { z } from 'zod';
import type { Field, Forms } from '../../protocol/schema';
import * as grammar from '../../traces/schema/grammar';
import { POWER_BI_TYPES } from '../../traces/schema/powerBi';

type Property = z.core.JSONSchema.JSONSchema;

/** The fields of a part that hold plain values. They come from the grammar, so that the editor never lags behind it. */
function fieldsOf(part: z.ZodType): Field[] {
  const { properties = {}, required = [] } = z.toJSONSchema(part);
  return Object.entries(properties as Record<string, Property>).flatMap(([key, property]) => {
    const kind = kindOf(property);
    const options = (property.enum ?? property.examples)?.map(String);
    return kind ? { key, kind, help: property.description, required: required.includes(key), options } : [];
  });
}

function kindOf(property: Property): Field['kind'] | undefined {
  const { type } = property;
  const item = (property.items as Property | undefined)?.type;
  if (type === 'object' || item === 'object' || 'const' in property) return undefined;
  if (type === 'array') return item === 'string' ? 'names' : 'values';
  if (property.enum) return 'choice';
  return type === 'number' || type === 'boolean' ? type : 'text';
}

export const TRACE_FORMS: Forms = {
  schema: fieldsOf(grammar.schema),
  table: fieldsOf(grammar.table),
  column: fieldsOf(grammar.column),
  relationship: fieldsOf(grammar.relationship),
  view: fieldsOf(grammar.view),
  jobs: fieldsOf(grammar.jobs),
  allocations: fieldsOf(grammar.allocations),
  nodes: fieldsOf(grammar.nodes),
  samples: fieldsOf(grammar.samples),
};

const only = (fields: Field[], keys: string[]): Field[] => fields.filter(({ key }) => keys.includes(key));

/** What a dataset has a place for. */
export const POWER_BI_FORMS: Forms = {
  ...TRACE_FORMS,
  schema: only(TRACE_FORMS.schema, ['name']),
  table: only(TRACE_FORMS.table, ['name', 'meaning']),
  column: [
    ...only(TRACE_FORMS.column, ['name']),
    { key: 'type', kind: 'choice', required: true, options: Object.values(POWER_BI_TYPES) },
  ],
};
