import { minBy } from 'es-toolkit';
import type { TimeRange } from '../../protocol/chart';
import type { Bar, Choices, Frame, NodeRange, Subject } from '../../protocol/explorer';
import { counted } from '../../protocol/counted';
import { timeText } from '../../protocol/elapsed';
import { durationText } from '../../protocol/explorerText';
import { numberText } from './numbers';
import type { Point } from './plot';
import { at } from './sight';

type Facts = Record<string, string>;

/** What is under the pointer: a tooltip, and what a click there does. */
interface Probe {
  facts?: Facts;
  action?: { subject: Subject; during?: TimeRange } | { places: NodeRange };
}

/** A bar can be hit from this part of the map's width away, since some are thinner than a pixel. */
const REACH = 0.002;

export function probe(frame: Frame, choices: Choices, { region, x, y }: Point): Probe {
  if (region === 'outside') return {};
  const { view, grid } = frame;
  const [time, place] = [at(view.time, x), at(view.places, y)];
  const column = Math.floor((time - grid.start) / grid.step);
  const during: TimeRange = [grid.start + column * grid.step, grid.start + (column + 1) * grid.step];
  const period = `${timeText(during[0], choices.elapsed)}, for ${durationText(grid.step)}`;
  if (region === 'strips') return { facts: { time: period, ...stripFacts(frame, during[0]) } };

  const row = Math.floor((place - view.places[0]) / grid.nodesPerRow);
  const node = frame.rowNames[row] ?? '';
  const top = view.places[0] + row * grid.nodesPerRow;
  const ofRow: Probe['action'] =
    grid.nodesPerRow > 1 ? { places: [top, top + grid.nodesPerRow] } : { subject: { node } };
  if (region === 'labels') {
    const rack = frame.racks.find(({ places }) => places[0] <= place && place < places[1]);
    return rack ? { facts: { rack: rack.name }, action: { places: rack.places } } : { facts: { node }, action: ofRow };
  }

  const bar = barAt(frame, time, place);
  const facts = { node, time: period, ...cellFacts(frame, choices, row * grid.columns + column) };
  if (bar) {
    const job = [bar.job_id, bar.state, bar.user].filter(Boolean).join(' · ');
    return { facts: { job, ...facts }, action: { subject: { run: bar.run_id } } };
  }
  // Where jobs are too many to draw, the host finds the one that was there.
  return { facts, action: frame.hasBars ? ofRow : { ...ofRow, during } };
}

function rowsOf<Row>({ figure }: Frame, table: string): Row[] {
  return (figure.data[table] ?? []) as Row[];
}

function barAt(frame: Frame, time: number, place: number): Bar | undefined {
  const distance = (bar: Bar): number => Math.max(0, bar.start_time - time, time - bar.end_time);
  const reach = REACH * (frame.view.time[1] - frame.view.time[0]);
  const bars = rowsOf<Bar>(frame, 'explored_bars');
  return minBy(
    bars.filter((bar) => bar.top <= place && place < bar.bottom && distance(bar) <= reach),
    distance,
  );
}

function cellFacts({ cells, view, states }: Frame, { metrics }: Choices, index: number): Facts {
  const value = cells[index];
  if (value === undefined) return {};
  if (view.metric === null) return { 'main state': states[value ?? -1] ?? 'no job' };
  const isFiltered = Object.values(view.filters).some(({ length }) => length > 0);
  const unit = metrics.find(({ name }) => name === view.metric)?.unit;
  const text = numberText(value, unit) || (isFiltered ? 'no reading, or none of the filtered jobs' : 'no reading');
  return { [`${view.metric} (whole node)`]: text };
}

function stripFacts(frame: Frame, time: number): Facts {
  const then = <Row>(table: string): Row[] =>
    rowsOf<Row & { time: number }>(frame, table).filter((row) => row.time === time);
  const states = then<{ state: string; allocated: number }>('explored_allocation').sort(
    (a, b) => b.allocated - a.allocated,
  );
  const [power] = then<{ kw: number; nodes: number }>('explored_power');
  return {
    ...Object.fromEntries(states.map(({ state, allocated }) => [state, numberText(allocated)])),
    ...(power && { power: `${numberText(power.kw, 'kW')} from ${counted(power.nodes, 'node')}` }),
  };
}
