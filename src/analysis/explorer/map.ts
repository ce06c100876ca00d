import { clamp, uniq } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { FILTERS, TENTHS, type ExplorerView, type Frame, type Grid } from '../../protocol/explorer';
import { rangeText } from '../../protocol/elapsed';
import { coveredBy, gridOver, SECOND } from './grid';
import { mapChart, type MapLook } from './mapChart';
import * as steps from './mapSteps';
import { Canvas, LINE } from './marks';
import { drawFigure, runSteps, type Compile, type Recipe, type Step } from './recipe';
import { domainOf, meansOf, meansOfSamples, type Rollup } from './rollup';
import type { Survey } from './survey';
import { ExploreOptionError, fittedPlaces, fittedTime } from './view';

const MOST_BARS = 2000;
/** A thinner row has no room for both a metric and bars. In pixels. */
const SHARED_ROW = 12.5;
const HEIGHT = { row: 24, least: 72, most: 500 };
const MOST_RACKS = 100;
/** Enough for a colour and a tooltip, and keeps a frame small. */
const DIGITS = 6;

export interface Listed {
  node: string;
  rack: string;
}

/** Makes `explored_nodes`, and gives its rows in order. */
export async function listNodes(db: Runner, hostList: string): Promise<Listed[]> {
  await runSteps(db, [steps.nodesStep(hostList)]);
  const nodes = await db.rows<Listed>('SELECT node, rack FROM explored_nodes ORDER BY place');
  if (nodes.length > 0) return nodes;
  const { example } = await db.row<{ example: string }>('SELECT min(node) AS example FROM nodes');
  throw new ExploreOptionError('nodes', `No node matches "${hostList}". The trace has names such as ${example}.`);
}

/** One view of the map. `explored_nodes` must hold its nodes. */
export class NodeMap {
  private readonly view: Frame['view'];
  private readonly grid: Grid;

  constructor(
    asked: ExplorerView,
    private readonly survey: Survey,
    private readonly nodes: Listed[],
    private readonly rollup: Rollup | undefined,
  ) {
    const [time, places] = [fittedTime(asked.time, survey), fittedPlaces(asked.places, nodes.length)];
    this.view = { ...asked, time, places };
    this.grid = gridOver(time, places, rollup?.interval ?? SECOND);
  }

  async draw(db: Runner, compile: Compile): Promise<Frame> {
    const { view, grid, survey, rollup } = this;
    const { jobCount, look } = await this.plan(db);
    await runSteps(db, this.laterSteps(look, rollup && meansOf(rollup, grid)));
    const figure = await drawFigure(db, mapChart(new Canvas(view.time, true, survey.states), look), compile);
    return {
      view,
      nodeCount: this.nodes.length,
      grid,
      cells: look.metric || !look.hasBars ? await this.readCells(db) : [],
      states: survey.states,
      rowNames: Array.from({ length: grid.rows }, (_, row) => this.rowName(row)),
      racks: this.racks(),
      jobCount,
      hasBars: look.hasBars,
      figure: { ...figure, spec: withCanvasImage(figure.spec) },
    };
  }

  /** The same picture from the samples themselves, which is all that a notebook has. */
  async recipe(db: Runner): Promise<Recipe> {
    const { view, grid, survey, rollup } = this;
    const { look } = await this.plan(db);
    const later = this.laterSteps(look, rollup && meansOfSamples(rollup.readings, grid));
    const filters = FILTERS.flatMap((name) => view.filters[name]);
    return {
      title: [view.metric ?? 'Job state', rangeText(view.time, survey.elapsed), ...filters].join(', '),
      steps: [steps.nodesStep(view.nodes), ...(look.allocation ? [this.jobsStep()] : []), ...later],
      chart: mapChart(new Canvas(view.time, false, survey.states), look),
    };
  }

  private jobsStep(): Step {
    return steps.jobsStep(steps.filterTests(this.view.filters), coveredBy(this.grid), this.survey);
  }

  private jobsShown(): string {
    const { places, time } = this.view;
    return `explored_jobs JOIN explored_nodes USING (node)
    WHERE ${steps.onPlaces(places)} AND ${steps.during('start_time', 'end_time', time)}`;
  }

  private async plan(db: Runner): Promise<{ jobCount: number; look: MapLook }> {
    const { view, grid, survey, rollup } = this;
    await runSteps(db, [this.jobsStep()]);
    const { jobCount, bars } = await db.row<{ jobCount: number; bars: number }>(
      `SELECT count(DISTINCT run_id) AS jobCount, count(*) AS bars FROM ${this.jobsShown()}`,
    );
    const described = survey.metrics.find(({ name }) => name === view.metric);
    const shown = this.nodes.slice(...view.places).map(({ node }) => node);
    const metric = described && rollup && { ...described, domain: domainOf(rollup, shown) };
    const hasJobs = survey.states.length > 0;
    const fits = grid.nodesPerRow === 1 && bars <= MOST_BARS && (!metric || this.height / grid.rows >= SHARED_ROW);
    const whose = steps.filterTests(view.filters).length > 0 ? 'to the filtered jobs' : 'in the cluster';
    const allocation = `${survey.knowsCores ? 'Cores allocated' : 'Nodes held, once for each allocation,'} ${whose}`;
    const racks = this.racks();
    // The name of a sliver would lie beside the next rack.
    const isTall = ({ places }: Frame['racks'][number]): boolean =>
      ((places[1] - places[0]) * this.height) / shown.length >= LINE.axis / 3;
    const labels: MapLook['labels'] =
      racks.length > 0 ? racks.filter(isTall).map(({ name, places }) => [places[0], name]) : this.nodeLabels();
    return {
      jobCount,
      look: {
        grid,
        places: view.places,
        height: this.height,
        labels,
        hasRacks: racks.length > 0,
        metric,
        hasBars: hasJobs && fits,
        allocation: hasJobs ? allocation : undefined,
        hasPower: survey.watts !== undefined,
      },
    };
  }

  private laterSteps({ metric, hasBars, allocation, hasPower }: MapLook, means: string | undefined): Step[] {
    const { view, grid, survey } = this;
    return [
      ...(allocation ? [steps.heldStep(grid, survey), steps.allocationStep(grid, survey)] : []),
      ...(means ? [steps.readingsStep(means)] : []),
      ...(hasPower ? [steps.powerStep(grid)] : []),
      ...(metric || !hasBars ? [steps.cellsStep(view, view.places, grid)] : []),
      ...(hasBars ? [steps.barsStep(this.jobsShown(), ...(metric ? [TENTHS.metric / 10, TENTHS.bars / 10] : []))] : []),
    ];
  }

  /** The same at every zoom, so that nothing moves under the pointer. */
  private get height(): number {
    return clamp(this.nodes.length * HEIGHT.row, HEIGHT.least, HEIGHT.most);
  }

  private racks(): Frame['racks'] {
    const [first, end] = this.view.places;
    if (this.height / (end - first) >= LINE.axis) return [];
    const racks: Frame['racks'] = [];
    for (const [row, { rack }] of this.nodes.slice(first, end).entries()) {
      const last = racks.at(-1);
      if (last?.name === rack) last.places[1]++;
      else racks.push({ name: rack, places: [first + row, first + row + 1] });
    }
    // Names such as node0001 tell of no rack.
    return racks.length > 1 && racks.length <= MOST_RACKS ? racks : [];
  }

  /** As many as fit. */
  private nodeLabels(): MapLook['labels'] {
    const [first, end] = this.view.places;
    const every = Math.ceil(((end - first) * LINE.axis) / this.height);
    const labels = this.nodes.slice(first, end).map(({ node }, row): [number, string] => [first + row + 0.5, node]);
    return labels.filter((_, row) => row % (every > 2 ? 2 * every : every) === 0);
  }

  private rowName(row: number): string {
    const [first, end] = this.view.places;
    const top = first + row * this.grid.nodesPerRow;
    const ends = [top, Math.min(end, top + this.grid.nodesPerRow) - 1];
    return uniq(ends.map((place) => this.nodes[place]?.node)).join(' to ');
  }

  private async readCells(db: Runner): Promise<Frame['cells']> {
    const { view, grid, survey } = this;
    const row = `(top - ${view.places[0]}) // ${grid.nodesPerRow}`;
    const column = `(epoch_ms(time) - ${grid.start}) // ${grid.step}`;
    const [indexes = [], values = []] = await db.stream(
      `SELECT (${row} * ${grid.columns} + ${column})::INTEGER, ${view.metric === null ? 'state' : 'value::DOUBLE'} FROM explored_cells`,
      (result) => result.getColumns(),
    );
    const cells: Frame['cells'] = new Array<null>(grid.rows * grid.columns).fill(null);
    for (const [i, value] of values.entries()) {
      cells[indexes[i] as number] =
        typeof value === 'number' ? Number(value.toPrecision(DIGITS)) : survey.states.indexOf(value as string);
    }
    return cells;
  }
}

/** Vega draws a canvas that is given as an image mark's `image`, a channel that Vega-Lite does not have. */
function withCanvasImage(spec: object): object {
  return JSON.parse(JSON.stringify(spec), (key, value: Record<string, unknown> | null) =>
    key === 'update' && value?.url ? { ...value, url: undefined, image: { field: 'image' } } : value,
  ) as object;
}
