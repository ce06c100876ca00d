import { z } from 'zod';
import { ROLE_NAMES } from '../roles';

/* The one definition of a trace schema: its types, its validation and its JSON Schema all come from here. */

const name = z.string().min(1);
const names = z.array(name).min(1);
const value = z.union([z.string(), z.number()]);
type Field = z.ZodOptional<typeof value>;
const sql = (meaning: string): Field => value.optional().describe(`${meaning} A column, or SQL over the columns.`);
const time = (meaning: string): Field => sql(`${meaning} A time, or a number of seconds (or of the column's unit).`);
const power_bi = z
  .record(z.string(), z.unknown())
  .optional()
  .describe('Further fields for Power BI push-dataset JSON, which are written as they are.');

const SCALAR =
  'BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\\(\\d+, ?\\d+\\)|VARCHAR|DATE|TIME|TIMESTAMP|INTERVAL|JSON';

export const column = z.strictObject({
  name: name.describe('As in the header, whatever its case, spaces and underscores.'),
  type: z
    .string()
    .regex(new RegExp(`^(${SCALAR})(\\[\\])*$`), 'must be a type such as VARCHAR, BIGINT, DOUBLE, BOOLEAN or TIMESTAMP')
    .meta({ examples: ['VARCHAR', 'BIGINT', 'DOUBLE', 'BOOLEAN', 'TIMESTAMP'] }),
  unit: name.optional().describe('Such as W, %, B, s or ms.'),
  role: z.enum(ROLE_NAMES).optional().describe('What the metric measures, so that one analysis serves every trace.'),
  meaning: z.string().optional(),
  invalid: z.array(value).optional().describe('Values that mean unknown. They become NULL.'),
  min: z.number().optional().describe('The lowest value that the check accepts.'),
  max: z.number().optional().describe('The highest value that the check accepts.'),
  values: z.array(value).optional().describe('The only values that the check accepts.'),
  pattern: name.optional().describe('A regular expression that each whole value matches.'),
  aliases: names.optional().describe('Other names that files give to this column.'),
  optional: z.boolean().optional().describe('Whether a file may lack this column, which is then NULL.'),
  format: name.optional().describe('How times are spelt, as for strptime. Only needed where that is ambiguous.'),
  sql: name
    .optional()
    .describe('Computes a column that no file has, from the others, `file_path` and `file_row` (counted from 0).'),
  power_bi,
});

export const table = z.strictObject({
  name,
  meaning: z.string().optional().describe('What one row is.'),
  files: names.optional().describe('Patterns such as jobs-*.csv. Without them, any file with these columns is taken.'),
  header: z.boolean().optional().describe('False if files may have no header, and hold the columns in this order.'),
  key: names.optional().describe('The columns that tell one row from another.'),
  columns: z.array(column).min(1),
  power_bi,
});

export const relationship = z.strictObject({
  name: name.optional(),
  from: name.describe('The table on the many side.'),
  columns: names,
  to: name.describe('The table on the one side.'),
  keys: names.optional().describe("The columns that they refer to. By default, that table's key."),
  power_bi,
});

export const view = z.strictObject({
  name,
  meaning: z.string().optional(),
  sql: name.describe('A query over the tables and the views before this one.'),
});

const source = {
  from: name.describe('A table, a view, or a query over them.'),
  others: z.array(name).optional().describe('The further columns to keep. By default, all that are not mapped.'),
};
const node = name.describe("The node's name. A column, or SQL over the columns.");

export const jobs = z.strictObject({
  ...source,
  job_id: name.describe('A column, or SQL over the columns.'),
  key: sql('What allocations call this run, where job ids repeat.'),
  submit_time: time('When it entered the queue.'),
  start_time: time('When it began.'),
  end_time: time('When it ended.'),
  state: sql("How it ended, in Slurm's words."),
  user: sql('Who ran it.'),
  account: sql('Who pays.'),
  partition: sql('Its partition or queue.'),
  node_count: sql('How many nodes it had.'),
  cores: sql('Its cores, on all nodes together.'),
  gpus: sql('Its GPUs, on all nodes together.'),
  host_list: sql('Its nodes, such as n[01-04],n07, where no table lists allocations.'),
});

export const allocations = z.strictObject({
  ...source,
  job: name.describe("The job's key, or its id if jobs have no key. A column, or SQL over the columns."),
  node,
  start_time: name.describe('When the job took the node.'),
  end_time: time('When it gave it back.'),
  running: sql('Whether one with no end is still going on. By default, whether its job is.'),
  cores: sql('Its cores on this node.'),
  gpus: sql('Its GPUs on this node.'),
});

export const nodes = z.strictObject({
  ...source,
  node,
  cores: sql("The node's cores."),
  gpus: sql("The node's GPUs."),
});

export const samples = z.strictObject({ ...source, node, timestamp: name.describe('When the node was read.') });

export const schema = z
  .strictObject({
    version: z.literal(1, 'must be 1; a higher one needs a newer hpcnb').optional().describe('Of this file format.'),
    name,
    meaning: z.string().optional(),
    timezone: name.optional().describe('The zone of times that name none, such as UTC or Europe/Amsterdam.'),
    calendar: z.boolean().optional().describe('False if times count from the start of the trace, not from 1970.'),
    tables: z.array(table).min(1),
    relationships: z.array(relationship).optional(),
    views: z.array(view).optional(),
    model: z
      .strictObject({
        jobs: jobs.optional(),
        allocations: allocations.optional(),
        nodes: nodes.optional(),
        samples: samples.optional(),
      })
      .optional()
      .describe('How the tables map onto the common model.'),
    power_bi,
  })
  .meta({ title: 'hpcnb trace schema' });
