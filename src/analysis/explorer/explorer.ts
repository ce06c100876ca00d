import type { Connection } from '../../engine/connection';
import type { Runner, Task } from '../../engine/runner';
import type { TimeRange } from '../../protocol/chart';
import type { Choices, ExplorerView, Frame, JobDetail, NodeDetail, Subject } from '../../protocol/explorer';
import { Details } from './details';
import { SECOND } from './grid';
import { listNodes, NodeMap, type Listed } from './map';
import type { Compile, Recipe } from './recipe';
import { Rollups, type Rollup } from './rollup';
import { surveyTrace, type Known, type Survey } from './survey';
import { checkedRun, firstView, fittedTime, type ExploreOptions } from './view';

/**
 * Answers the explorer's views of one trace. It has a connection of its own, so that it neither waits for a running
 * cell nor leaves tables in the notebook.
 */
export class Explorer {
  private readonly rollups: Rollups;
  private listed: { hostList: string; nodes: Listed[] } | undefined;

  private constructor(
    private readonly connection: Connection,
    private readonly survey: Survey,
    private readonly compile: Compile,
  ) {
    this.rollups = new Rollups(survey.watts);
  }

  static async open({ database, task }: Runner, known: Known, compile: Compile): Promise<Explorer> {
    const connection = await database.connect();
    try {
      return new Explorer(connection, await connection.use(task, (db) => surveyTrace(db, known)), compile);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  get choices(): Choices {
    const { metrics, filters, period, elapsed } = this.survey;
    return { metrics, filters, period, elapsed };
  }

  firstView(options: ExploreOptions): ExplorerView {
    return firstView(options, this.survey);
  }

  frame(task: Task, view: ExplorerView): Promise<Frame> {
    return this.connection.use(task, async (db) => (await this.map(db, view)).draw(db, this.compile));
  }

  detail(task: Task, view: ExplorerView, subject: Subject, during?: TimeRange): Promise<JobDetail | NodeDetail> {
    return this.connection.use(task, async (db) => {
      const details = await this.details(db, view);
      if ('run' in subject) return details.job(checkedRun(subject.run), this.compile);
      const run = during && (await details.runOn(subject.node, during));
      return run === undefined ? details.node(subject.node, this.compile) : details.job(run, this.compile);
    });
  }

  recipe(task: Task, view: ExplorerView, subject?: Subject): Promise<Recipe> {
    return this.connection.use(task, async (db) => {
      if (!subject) return (await this.map(db, view)).recipe(db);
      const details = await this.details(db, view);
      return 'run' in subject ? details.jobRecipe(checkedRun(subject.run)) : details.nodeRecipe(subject.node);
    });
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async map(db: Runner, view: ExplorerView): Promise<NodeMap> {
    if (this.listed?.hostList !== view.nodes) {
      // The table is replaced even if the list then fails.
      this.listed = undefined;
      this.listed = { hostList: view.nodes, nodes: await listNodes(db, view.nodes) };
    }
    return new NodeMap(view, this.survey, this.listed.nodes, await this.rollup(db, view));
  }

  private async details(db: Runner, view: ExplorerView): Promise<Details> {
    const interval = (await this.rollup(db, view))?.interval ?? SECOND;
    return new Details(db, this.survey, { ...view, time: fittedTime(view.time, this.survey) }, interval);
  }

  private rollup(db: Runner, { metric }: ExplorerView): Promise<Rollup | undefined> {
    const { metrics, states } = this.survey;
    if (metric === null ? states.length === 0 : !metrics.some(({ name }) => name === metric)) {
      throw new Error(metric === null ? 'This trace has no jobs to colour by state.' : `There is no metric ${metric}.`);
    }
    return this.rollups.of(db, metric);
  }
}
