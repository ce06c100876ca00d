import { identifier, noRows } from '../../engine/sql';
import { publicName } from '../../traces/model/names';
import type { TableSchema, TraceSchema } from '../../traces/schema/types';
import type { Cell } from '../file/cells';

/** A schema's words, as Markdown that is only text. */
const prose = (text = ''): string => text.replace(/\s+/g, ' ').replace(/[\\`*_~<>[\]#&$]/g, '\\$&');

/**
 * A notebook on the files at `paths`, which hold the tables `found`. With no files it makes the tables empty,
 * so that it still runs. Its paths are absolute, so it can be saved anywhere.
 */
export function schemaCells(schema: TraceSchema, schemaPath: string, paths: string[], found: TableSchema[]): Cell[] {
  const title = `# ${prose(schema.name)}\n\n${prose(schema.meaning)}`.trim();
  const load = (listed: string[]): string[] => [
    'load:',
    `  schema: ${JSON.stringify(schemaPath)}`,
    '  paths:',
    ...listed.map((path) => `    - ${JSON.stringify(path)}`),
  ];
  if (found.length === 0) {
    const step = load(['path/to/your/files']).map((line) => `    ${line}`);
    const advice =
      'No file of this schema was found, so its tables are empty. To read yours, replace the next cell with this step:';
    return [
      { kind: 'markdown', text: [title, advice, step.join('\n')].join('\n\n') },
      { kind: 'sql cell', text: schema.tables.map(emptyTable).join('\n\n') },
      ...schema.tables.flatMap(tableCells),
    ];
  }
  const { jobs, samples } = schema.model ?? {};
  const views = [jobs && 'jobs', samples && 'samples', ...(jobs && samples ? ['job_summary', 'join_report'] : [])];
  const model = views.flatMap((view): Cell[] => (view ? [{ kind: 'sql cell', text: `FROM ${view}` }] : []));
  return [
    { kind: 'markdown', text: title },
    { kind: 'yaml step', text: load(paths).join('\n') },
    ...found.flatMap(tableCells),
    ...(model.length > 0 ? [{ kind: 'markdown', text: '## In the common model' } as const, ...model] : []),
  ];
}

function emptyTable({ name, columns }: TableSchema): string {
  return `CREATE OR REPLACE VIEW ${identifier(publicName(name))} AS ${noRows(columns)};`;
}

function tableCells({ name, meaning }: TableSchema): Cell[] {
  return [
    { kind: 'markdown', text: `## ${prose(name)}\n\n${prose(meaning)}`.trim() },
    { kind: 'sql cell', text: `FROM ${identifier(publicName(name))}` },
  ];
}
