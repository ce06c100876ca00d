import { tableFromIPC } from 'apache-arrow';
import { uniq } from 'es-toolkit';
import { launchBrowser, openView, screenshot } from '../../support/browser.mjs';
import { drawChart, timed } from '../charts.mjs';
import { insist } from '../measure.mjs';
import { withSession } from '../session.mjs';
import { KINDS } from './chartKinds.mjs';
import { crowdedNodes, JOB_MINUTES, NODE_CORES, weekOf } from './chartsTrace.mjs';
import { growth } from './growth.mjs';

/** The usual size is a week of fifty nodes. */
const SIZES = { small: 4000, usual: 500_000, unit: 'samples' };

const CROWDS = { small: 1, usual: 12, unit: 'jobs on a node' };

/** Times the join, energy, the explorer and each kind of chart. Leaves a picture of each chart in test-results. */
export async function tenfoldCharts() {
  const browser = await launchBrowser();
  try {
    const { page } = await openView(browser, 'src/webviews/output.ts');
    await timeAll(SIZES, weekOf, async (bench) => {
      await timeJoins(bench);
      await timeExplorer(bench, page);
      await timeCharts(bench, page);
    });
  } finally {
    await browser.close();
  }
  await timeAll(CROWDS, crowdedNodes, timeCrowds);
}

/** Runs `paths` in one session for each size, and then reports the growth of each that it timed. */
async function timeAll(sizes, generate, paths) {
  const seconds = new Map();
  for (const size of [sizes.small, sizes.usual, 10 * sizes.usual]) {
    const trace = await generate(size);
    const time = async (label, work, isRight) => {
      const [result, taken] = await timed(work);
      seconds.set(label, { ...seconds.get(label), [size]: taken });
      if (!(await isRight(result))) insist(`${label}: right for ${size} ${sizes.unit}`, false);
      return result;
    };
    await withSession(trace.folder, (session, run) => {
      const value = async (sql) => Object.values(await session.connection.use({}, (db) => db.row(sql)))[0];
      const ask = (name, request) => session.handlers[name](request, new AbortController().signal);
      return paths({ trace, time, run, value, ask });
    });
  }
  for (const [label, bySize] of seconds) await growth(label, sizes, (size) => ({ seconds: bySize[size] }));
}

const LOAD = 'load: [jobs.csv, power.parquet]';
const near = (a, b) => Math.abs(a / b - 1) < 1e-9;

async function timeJoins({ trace, time, run, value }) {
  const load = () => run('yaml step', LOAD);
  await time(
    'load, with the check of clocks',
    load,
    async () => (await value('SELECT count(*) FROM jobs')) === trace.jobs,
  );
  await time(
    'coverage',
    () => value('SELECT sum(coverage) FROM job_summary'),
    (sum) => near(sum, trace.jobs),
  );

  const joins = [
    ['{rule: published}', JOB_MINUTES + 1],
    ['{tolerance: 60}', JOB_MINUTES],
    ['{split: gpus, price: 0.3, grid_factor: 0.4}', JOB_MINUTES, 'energy by GPUs'],
    [`{split: capacity, node_cores: ${NODE_CORES}}`, JOB_MINUTES, 'energy by capacity'],
  ];
  for (const [options, samplesPerJob, energy] of joins) {
    const isJoined = async () => (await value('SELECT count(*) FROM job_samples')) === trace.jobs * samplesPerJob;
    await time(`join: ${options}, with its report`, () => run('yaml step', `join: ${options}`), isJoined);
    const total = 'SELECT sum(energy_kwh) + (SELECT sum(unallocated_kwh) FROM node_energy) FROM job_summary';
    if (energy)
      await time(
        energy,
        () => value(total),
        (kwh) => near(kwh, trace.kwh),
      );
  }
}

async function timeCrowds({ trace, time, run, value, ask }) {
  await run('yaml step', LOAD);
  const [{ id }] = await run('yaml step', 'explore:');
  const click = () => ask('explorerEnergy', { id, run: trace.running });
  await time("a running job's energy", click, ({ energy_kwh }) => near(energy_kwh, trace.runningKwh));
  await time(
    'energy',
    () => value('SELECT sum(energy_kwh) FROM job_summary'),
    (kwh) => near(kwh, trace.kwh),
  );
  await time(
    'shares',
    () => value('SELECT sum(share) FROM job_samples'),
    (sum) => near(sum, trace.samples),
  );
}

async function timeExplorer({ trace, time, run, ask }, page) {
  await run('yaml step', LOAD);
  const explore = async () => {
    const [output] = await run('yaml step', 'explore:');
    await drawChart(page, output);
    return output;
  };
  const { id, frame } = await time('explore', explore, ({ frame }) => frame.jobCount === trace.jobs);
  await screenshot(page.locator('.hpcnb-explorer'), `explorer-${trace.samples}`);
  const click = async () => [
    await ask('explorerDetail', { id, view: frame.view, subject: { run: 1 } }),
    await ask('explorerEnergy', { id, run: 1 }),
  ];
  await time(
    'a job in the explorer',
    click,
    ([{ nodes }, { coverage }]) => nodes[0].samples === JOB_MINUTES && coverage === 1,
  );
}

async function timeCharts({ trace, time, run, ask }, page) {
  await run('sql cell', 'CREATE VIEW racked AS SELECT *, node[:2] AS rack FROM samples');
  const picture = (label) => screenshot(page.locator('.hpcnb-chart'), `${label.replace(/\W+/g, '-')}-${trace.samples}`);
  const draw = async (spec) => {
    const [output] = await run('json chart', JSON.stringify({ data: { table: 'racked' }, ...spec }));
    await drawChart(page, output);
    return output;
  };
  for (const [label, [spec, isRight]] of Object.entries(KINDS)) {
    // A small table goes to the view as it is.
    await time(
      label,
      () => draw(spec),
      (output) => trace.samples === SIZES.small || isRight(rowsOf(output), trace),
    );
    await picture(label);
  }

  let zoomed;
  const host = `host${trace.samples}`;
  await page.exposeFunction(host, async (name, request) => {
    zoomed = { ...request, output: await ask(name, request) };
    return zoomed.output;
  });
  await page.evaluate((host) => (window.ask = (name, request) => window[host](name, request)), host);
  await draw(KINDS['lines by rack'][0]);
  const zoom = () =>
    page.evaluate(async () => {
      for (let clicks = 0; clicks < 3; clicks++) {
        document.querySelector('[title^="Zoom in"]').click();
        while (document.querySelector('[aria-busy=true]')) await new Promise(requestAnimationFrame);
      }
    });
  await time('zooming in three times, down to each minute', zoom, () => {
    const [from, to] = zoomed.range;
    const instants = uniq(rowsOf(zoomed.output).map((row) => row.timestamp)).filter((at) => from <= at && at <= to);
    return instants.length >= Math.floor((to - from) / 60_000);
  });
  await picture('zoomed');
}

function rowsOf({ data }) {
  return Object.values(data).flatMap((base64) =>
    tableFromIPC(Buffer.from(base64, 'base64'))
      .toArray()
      .map((row) => row.toJSON()),
  );
}
