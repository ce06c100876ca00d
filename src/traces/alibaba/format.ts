import type { Runner } from '../../engine/runner';
import type { Input, Table, TraceFormat } from '../format';
import { placeOf } from '../input/cells';
import { stem } from '../input/names';
import { schemaFormat } from '../schema/format';
import { refuseMisfit, tableFor, withHeader } from '../schema/match';
import schema from './alibaba-2018.trace.yaml';

/** The files of the 2017 trace, with their numbers of columns. Three have the names of 2018's. */
const COLUMNS_IN_2017 = new Map([
  ['batch_task', 8],
  ['batch_instance', 12],
  ['container_usage', 12],
  ['container_event', 8],
  ['server_usage', 8],
  ['server_event', 7],
]);

const described = schemaFormat(schema);

export const alibaba: TraceFormat = {
  ...described,

  adopt(input) {
    const adopted = withHeader(schema, input);
    if (adopted) return adopted;
    refuse2017(input);
    return void refuseMisfit(schema, input);
  },

  async load(db, inputs, context) {
    const mapping = await described.load(db, inputs, context);
    for (const { table } of mapping.tables) {
      if (table.types.has('task_type')) await refuseSwapped(db, table.relation, table.input);
      await refuseStrayRows(db, table);
    }
    return mapping;
  },
};

function refuse2017({ path, header }: Input): void {
  // Some copies end each line with a comma.
  if (![header.length, header.findLastIndex(Boolean) + 1].includes(COLUMNS_IN_2017.get(stem(path)) ?? -1)) return;
  // A 2018 row that has lost a field still has ids such as j_1.
  if (header.some((cell) => /^(j|m|c|ins)_\d+$|^(job|task)_name$/.test(cell))) return;
  // A header under one of the other names may be anyone's.
  if (!schema.tables.some(({ name }) => name === stem(path)) && !/^\d+$/.test(header[0] ?? '')) return;
  throw new Error(
    `${path} has, on line 1, the layout of the Alibaba 2017 trace (cluster-trace-v2017), which hpcnb does not read. ` +
      'Use the 2018 trace, or describe these files in a trace schema.',
  );
}

/** Early copies of the publisher's schema had these two columns the wrong way round, and headers were made from it. */
async function refuseSwapped(db: Runner, relation: string, { path }: Input): Promise<void> {
  const swapped = await db.rows(`FROM (SELECT task_type FROM ${relation} LIMIT 1) WHERE starts_with(task_type, 'j_')`);
  if (swapped.length > 0)
    throw new Error(
      `In ${path}, the header on line 1 has job_name and task_type the wrong way round. Swap the two names.`,
    );
}

/** A title or a row of totals has a word in the first column, and none in the others. */
async function refuseStrayRows(db: Runner, table: Table): Promise<void> {
  const { columns = [] } = tableFor(schema, table.input.header, table.input.path) ?? {};
  const [first, ...texts] = columns.filter(({ type }) => type === 'VARCHAR');
  if (!first) return;
  // A spreadsheet adds up these codes too.
  const others = texts.filter(({ name }) => name !== 'task_type' && name !== 'failure_domain_2');
  const tests = [
    ...others.map(({ name }) => `${name} IS NULL`),
    `NOT regexp_full_match(${first.name}, '${first.pattern ?? ''}')`,
  ];
  const [stray] = await db.rows<{ cell: string }>(
    `SELECT ${first.name} AS cell FROM ${table.relation} WHERE ${tests.join(' AND ')} LIMIT 1`,
  );
  if (stray)
    throw new Error(
      `${placeOf(table, first.name)} holds "${stray.cell}", which is no name from the trace. Remove that row.`,
    );
}
