import { isEqual } from 'es-toolkit';
import { elapsedSql } from '../../engine/results/text';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { TimeRange } from '../../protocol/chart';
import type { ExplorerView, JobDetail, JobLink, Metric, NodeDetail } from '../../protocol/explorer';
import { counted } from '../../protocol/counted';
import { contains } from '../join/match';
import { SECOND, timestamp } from './grid';
import { historyRecipe, MOST_HISTORY_BARS, type History } from './history';
import { during, filterTests, jobsStep } from './mapSteps';
import { drawFigure, plainRows, runSteps, type Compile, type Recipe } from './recipe';
import { finite, finiteMean, isAmong } from './rollup';
import { STATE, type Survey } from './survey';

const MOST = { metrics: 4, drawnNodes: 32, listedNodes: 1000, neighbours: 8, listedJobs: 100 };

const natural = new Intl.Collator('en', { numeric: true }).compare;

/** What a click on the map leads to, for one view of it. */
export class Details {
  private readonly metrics: Metric[];

  constructor(
    private readonly db: Runner,
    private readonly survey: Survey,
    private readonly view: ExplorerView,
    private readonly interval: number,
  ) {
    const shown = ({ name }: Metric): number => Number(name === view.metric);
    this.metrics = survey.metrics.toSorted((a, b) => shown(b) - shown(a)).slice(0, MOST.metrics);
  }

  /** The job that passes the filters and was longest on a node in a period. */
  async runOn(node: string, time: TimeRange): Promise<number | undefined> {
    const [from, to] = time.map(timestamp);
    const { query } = jobsStep([isAmong([node]), ...filterTests(this.view.filters)], time, this.survey);
    const [job] = await this.db.rows<JobLink>(
      `FROM (${query}) ORDER BY least(end_time, ${to}) - greatest(start_time, ${from}) DESC, run_id LIMIT 1`,
    );
    return job?.run_id;
  }

  async job(run: number, compile: Compile): Promise<JobDetail> {
    const { db, metrics } = this;
    const { link, nodes, time, isOpen } = await this.findJob(run);
    const record = await this.record(`SELECT * EXCLUDE (run_id) FROM jobs WHERE run_id = ${run}`);
    const detail = { kind: 'job', ...link, record, time, isOpen, metrics } as const;
    if (!time) return { ...detail, nodes: [], figure: null, notes: ['This job held no node.'] };

    const { steps, chart } = this.jobHistory(link, nodes, time);
    await runSteps(db, steps);
    const notes = await this.barNotes();
    if (!isEqual(this.sampledPart(time), time))
      notes.push('The figure has the part of the job that the telemetry spans.');
    if (nodes.length > MOST.drawnNodes) {
      const listed = nodes.length > MOST.listedNodes ? `, and the table the first ${MOST.listedNodes}` : '';
      notes.push(`The figure has the first ${MOST.drawnNodes} of the job's ${counted(nodes.length, 'node')}${listed}.`);
    }
    const figure = await drawFigure(db, chart, compile);
    return { ...detail, nodes: await this.nodesOfJob(run, nodes.slice(0, MOST.listedNodes), time), figure, notes };
  }

  async jobRecipe(run: number): Promise<Recipe> {
    const { link, nodes, time } = await this.findJob(run);
    if (!time) throw new Error('This job held no node, so there is nothing to draw.');
    return this.jobHistory(link, nodes, time);
  }

  async node(node: string, compile: Compile): Promise<NodeDetail> {
    const { db } = this;
    const record = await this.record(`FROM nodes WHERE ${isAmong([node])}`);
    if (record.length === 0) throw new Error(`There is no node ${node}.`);
    const { steps, chart } = this.nodeRecipe(node);
    await runSteps(db, steps);
    const jobs = await plainRows<NodeDetail['jobs'][number] & { total: number; runs: number }>(
      db,
      `SELECT run_id, held.job_id, ${STATE} AS state, "user", held.start_time, held.end_time, held.cores, count(*) OVER () AS total,
        count(DISTINCT run_id) OVER () AS runs
      FROM allocations held JOIN jobs USING (run_id)
      WHERE ${isAmong([node])} AND ${during('held.start_time', "coalesce(held.end_time, 'infinity')", this.view.time)}
      ORDER BY held.start_time, run_id LIMIT ${MOST.listedJobs}`,
    );
    const total = jobs[0]?.total ?? 0;
    const listed = total > jobs.length ? `; the first ${jobs.length} are listed` : '';
    const notes = [
      `The dashed lines mark the time on the map, in which the node had ${counted(jobs[0]?.runs ?? 0, 'job')}${listed}.`,
    ];
    notes.push(...(await this.barNotes()));
    return { kind: 'node', node, record: record.slice(1), jobs, figure: await drawFigure(db, chart, compile), notes };
  }

  nodeRecipe(node: string): Recipe {
    const { home } = this.survey;
    const marked = this.view.time;
    const time: TimeRange = [Math.min(home[0], marked[0]), Math.max(home[1], marked[1])];
    return this.history({ title: `Node ${node}`, nodes: [node], time, marked });
  }

  private jobHistory({ run_id: run, job_id }: JobLink, nodes: string[], marked: TimeRange): Recipe {
    const [from, to] = this.sampledPart(marked);
    const margin = Math.ceil(Math.max((to - from) / 20, 3 * this.interval) / SECOND) * SECOND;
    const time: TimeRange = [from - margin, to + margin];
    return this.history({ title: `Job ${job_id}`, nodes: nodes.slice(0, MOST.drawnNodes), time, marked, run });
  }

  /** The part of a job's time within the telemetry, or all of it if there is none. */
  private sampledPart(time: TimeRange): TimeRange {
    const { home } = this.survey;
    const part: TimeRange = [Math.max(time[0], home[0]), Math.min(time[1], home[1])];
    return part[0] < part[1] ? part : time;
  }

  private history(history: Omit<History, 'metrics' | 'interval'>): Recipe {
    return historyRecipe({ ...history, metrics: this.metrics, interval: this.interval }, this.survey);
  }

  private async findJob(run: number): Promise<{ link: JobLink; nodes: string[] } & Pick<JobDetail, 'time' | 'isOpen'>> {
    const [link] = await this.db.rows<JobLink>(
      `SELECT run_id, job_id, ${STATE} AS state FROM jobs WHERE run_id = ${run}`,
    );
    if (!link) throw new Error('There is no such job.');
    const { nodes, first, last, isOpen } = await this.db.row<{
      nodes: string[] | null;
      first: number;
      last: number;
      isOpen: boolean;
    }>(`
      SELECT list(DISTINCT node) AS nodes, min(epoch_ms(start_time)) AS first, count(end_time) < count(*) AS isOpen,
        max(coalesce(epoch_ms(end_time), ${this.survey.period[1]})) AS last
      FROM allocations WHERE run_id = ${run}`);
    return { link, nodes: nodes?.sort(natural) ?? [], time: nodes && [first, last], isOpen };
  }

  /** The known values of a query's first row, as text. */
  private async record(query: string): Promise<[string, string][]> {
    const times = this.survey.elapsed ? (await this.db.columns(query)).filter(({ type }) => type === 'TIMESTAMP') : [];
    const shown = times.map(({ name }) => `${elapsedSql(identifier(name))} AS ${identifier(name)}`);
    const from = shown.length > 0 ? `SELECT * REPLACE (${shown.join(', ')}) FROM (${query})` : query;
    const [row = {}] = await this.db.rows<Record<string, string | null>>(`SELECT COLUMNS(*)::VARCHAR FROM (${from})`);
    return Object.entries(row).filter((entry): entry is [string, string] => entry[1] !== null && entry[1] !== '');
  }

  private async barNotes(): Promise<string[]> {
    if (this.survey.states.length === 0) return [];
    const { count } = await this.db.row<{ count: number }>('SELECT count(*) AS count FROM explored_jobs');
    return count > MOST_HISTORY_BARS
      ? [`The figure has the longest ${MOST_HISTORY_BARS.toLocaleString('en')} of ${counted(count, 'allocation')}.`]
      : [];
  }

  private async nodesOfJob(run: number, nodes: string[], [from, to]: TimeRange): Promise<JobDetail['nodes']> {
    const values = this.metrics.map(({ name }) => identifier(name));
    const end = (side: string): string => `coalesce(${side}.end_time, 'infinity')`;
    const rows = await this.db.rows<JobDetail['nodes'][number]>(`
      WITH measured AS (
        SELECT node, count(*) AS samples, [${values.map(finiteMean).join(', ')}]::DOUBLE[] AS means,
          [${values.map((value) => `max(${finite(value)})::DOUBLE`).join(', ')}]::DOUBLE[] AS maxima
        FROM (FROM samples WHERE ${isAmong(nodes)} AND timestamp BETWEEN ${timestamp(from)} AND ${timestamp(to + 1)}) reading
        SEMI JOIN (FROM hpcnb.spans WHERE run_id = ${run}) span ON span.node = reading.node AND ${contains('span', 'reading.timestamp')}
        GROUP BY node),
      shared AS (
        SELECT node, count(*) AS neighbourCount,
          list({run_id: run_id, job_id: job_id, state: ${STATE}} ORDER BY start_time, run_id)[:${MOST.neighbours}] AS neighbours
        FROM (
          SELECT DISTINCT own.node, other.run_id FROM allocations own JOIN allocations other USING (node)
          WHERE own.run_id = ${run} AND other.run_id <> ${run} AND other.start_time <= ${timestamp(to + 1)} AND ${end('other')} >= ${timestamp(from)}
            AND greatest(own.start_time, other.start_time) < least(${end('own')}, ${end('other')}))
        JOIN jobs USING (run_id) GROUP BY node)
      SELECT node, coalesce(samples, 0) AS samples, coalesce(means, []) AS means, coalesce(maxima, []) AS maxima,
        coalesce(neighbours, []) AS neighbours, coalesce(neighbourCount, 0) AS neighbourCount
      FROM unnest([${nodes.map(literal).join(', ')}]) own(node) LEFT JOIN measured USING (node) LEFT JOIN shared USING (node)`);
    return rows.sort((a, b) => natural(a.node, b.node));
  }
}
