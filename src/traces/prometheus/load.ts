import { partition, sumBy } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import type { Input, LoadContext, Mapping } from '../format';
import { knownNodes } from '../model/nodeNames';
import { readServer } from './live';
import { placeSeries } from './nodes';
import { isUrl } from './options';
import { withWorkFolder } from './pointFile';
import { samplesFromSeries } from './samples';
import { readSaved } from './saved';
import { groupBy, metricOf, type Series } from './series';

/** Makes one table of samples of all servers and saved responses, since a counter can run through several. */
export function loadPrometheus(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  return withWorkFolder(db, async (work) => {
    const [servers, saved] = partition(inputs, ({ path }) => isUrl(path));
    const points = await readSaved(db, saved, work);
    for (const server of servers) await readServer(db, server, context, work, points);
    const { notes } = points;
    const series = placeSeries(withLabels(points.series, notes), await knownNodes(db, context.earlier ?? []), notes);
    const path = `${inputs[0]?.path}${inputs.length > 1 ? ' and others' : ''}`;
    const source = await samplesFromSeries(db, { ...points, series }, path, context.relation());
    const roles = source.schema?.flatMap(({ role }) => role ?? []) ?? [];
    if (!roles.includes('power') && roles.some((role) => role.endsWith('_power')))
      notes.push(
        'CPU and GPU power are only parts of a node’s. To count energy from one of them, name it with the option power.',
      );

    const byInput = groupBy(series, ({ input }) => input);
    const tables = inputs.map((input) => {
      const own = byInput.get(input) ?? [];
      const types = new Map(own.map((each) => [metricOf(each), 'DOUBLE']));
      return { holds: 'samples', table: { ...source.table, input, types, rows: sumBy(own, ({ size }) => size) } };
    });
    return { sources: [source], tables, notes };
  });
}

function withLabels(all: Series[], notes: string[]): Series[] {
  return [...groupBy(all, ({ input }) => input)].flatMap(([{ path, options }, series]) => {
    const wanted = Object.entries(options?.labels ?? {});
    const kept = series.filter(({ labels }) => wanted.every(([name, value]) => (labels[name] ?? value) === value));
    if (kept.length < series.length)
      notes.push(`${path}: Left out ${series.length - kept.length} series with other labels.`);
    return kept;
  });
}
