import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { identifier, readFiles } from '../../engine/sql';
import { storeFolder } from '../../engine/stored';
import type { Input, LoadContext, Mapping, SampleSource } from '../format';
import { knownNodes } from '../model/nodeNames';
import type { Role } from '../roles';
import type { ColumnSchema } from '../schema/types';
import { assemble } from './assemble';
import { memoryOperands } from './batch';
import { planColumns, type Column } from './columns';
import { readServer } from './live';
import { placeSeries } from './nodes';
import { isUrl } from './options';
import { MEMORY_USED } from './ready';
import { readSaved } from './saved';
import { groupBy, metricOf, type Series } from './series';

/** Makes one table of samples of all servers and saved responses, since a counter can run through several. */
export async function loadPrometheus(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  const [out, work] = [await storeFolder(db), await mkdtemp(join(db.database.scratch, 'points-'))];
  try {
    const points = await readSaved(
      db,
      inputs.filter(({ path }) => !isUrl(path)),
      join(work, 'saved.csv'),
    );
    for (const input of inputs.filter(({ path }) => isUrl(path))) await readServer(db, input, context, work, points);
    const { selects, notes } = points;
    const series = placeSeries(withLabels(points.series, notes), await knownNodes(db, context.earlier ?? []), notes);
    const columns = planColumns(series, notes);
    const { files, nodes } =
      columns.length > 0 ? await assemble(db, selects, columns, { out, work }, notes) : { files: [], nodes: [] };
    const source = await sourceOf(db, inputs, files, columns, context.relation());
    if (
      !source.schema?.some(({ role }) => role === 'power') &&
      source.schema?.some(({ role }) => role?.endsWith('_power'))
    )
      notes.push(
        'CPU and GPU power are only parts of a node’s. To count energy from one of them, name it with the option power.',
      );

    const byInput = groupBy(series, ({ input }) => input);
    const tables = inputs.map((input) => {
      const own = byInput.get(input) ?? [];
      const relation = `range(${own.reduce((total, { size }) => total + size, 0)})`;
      return {
        holds: 'samples',
        table: { input, relation, types: new Map(own.map((each) => [metricOf(each), 'DOUBLE'])) },
      };
    });
    return { sources: [{ ...source, nodeGroups: nodes }], tables, notes };
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

function withLabels(all: Series[], notes: string[]): Series[] {
  return [...groupBy(all, ({ input }) => input)].flatMap(([{ path, options }, series]) => {
    const wanted = Object.entries(options?.labels ?? {});
    const kept = series.filter(({ labels }) => wanted.every(([name, value]) => (labels[name] ?? value) === value));
    if (kept.length < series.length)
      notes.push(`${path}: ${series.length - kept.length} series with other labels were left out.`);
    return kept;
  });
}

async function sourceOf(
  db: Runner,
  inputs: Input[],
  files: string[],
  columns: Column[],
  relation: string,
): Promise<SampleSource> {
  const none = '(SELECT NULL::VARCHAR AS hpcnb_node, NULL::TIMESTAMP AS hpcnb_time LIMIT 0)';
  await db.define(`CREATE VIEW ${relation} AS FROM ${files.length > 0 ? readFiles(files) : none}`);
  const types = new Map((await db.columns(`FROM ${relation}`)).map(({ name, type }) => [name, type]));
  const described = [...columns, ...(memoryOperands(columns) ? [{ name: MEMORY_USED.metric, rule: MEMORY_USED }] : [])];
  const counts = described.map(({ name }) => `count(${identifier(name)})`);
  const { filled } = await db.row<{ filled: number[] }>(
    `SELECT [${counts.join(', ')}] AS filled, count(*) FROM ${relation}`,
  );

  const taken = new Set<Role | undefined>();
  const schema = described.map(({ name, rule: { meaning, unit, role } }, index): ColumnSchema => {
    const holds = role && !taken.has(role) && !!filled[index] && taken.add(role);
    return { name, type: 'DOUBLE', meaning, unit, ...(holds && { role }) };
  });
  const path = inputs.length > 1 ? `${inputs[0]?.path} and others` : (inputs[0]?.path ?? '');
  const input = {
    path,
    files,
    header: [...types.keys()],
    ...(files.length > 0 && { parquetOptions: ', hive_partitioning = false' }),
  };
  return {
    holds: 'samples',
    table: { input, relation, types },
    from: relation,
    node: 'hpcnb_node',
    times: { timestamp: { sql: 'hpcnb_time', local: false } },
    others: described.map(({ name }) => ({ name, sql: identifier(name) })),
    schema,
    clean: true,
    ownTimes: true,
    matched: true,
  };
}
