import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assignLanes } from '../../../src/analysis/explorer/lanes';
import { realDataTest, shared } from '../../support/files';
import { openSession } from '../../support/session';
import { DAY, iso, SMALL } from '../../support/smallTrace';
import { jobsOn, randomTrace, sum, traceFiles } from '../../support/traces';

const NO_FILTERS = { state: [], user: [], partition: [] };
const near = (value) => (value === null ? null : expect.closeTo(value, 2));
const mean = (values) => (values.length > 0 ? sum(values) / values.length : null);

async function explore(files, step = {}, options = {}) {
  const opened = await openSession(files, options);
  const outputs = await opened.step({ load: Object.keys(files), explore: null, ...step });
  const output = outputs.find(({ kind }) => kind === 'explorer');
  const ask = (name, body) => opened.session.handlers[name]({ id: output.id, ...body }, new AbortController().signal);
  const viewWith = (changes) => ({ ...output.frame.view, places: null, ...changes });
  return {
    ...opened,
    output,
    ask,
    frame: (changes) => ask('explorerFrame', { view: viewWith(changes) }),
    detail: (subject, more) => ask('explorerDetail', { view: viewWith({}), subject, ...more }),
  };
}

/** A frame's columns, in seconds. */
const columnsOf = ({ grid }) =>
  Array.from({ length: grid.columns }, (_, i) => [i, i + 1].map((edge) => (grid.start + edge * grid.step) / 1000));

/** Random traces, slowed down so that views fall on the samples and on each level of sums. */
const traces = fc.sample(randomTrace, { seed: 5, numRuns: 3 }).map(({ jobs, samples }, index) => {
  const zero = samples[0].time;
  const slowed = (time) => time && zero + (time - zero) * [1, 13, 70][index % 3];
  return {
    jobs: jobs.map((job) => ({ ...job, start: slowed(job.start), end: slowed(job.end) })),
    samples: samples.map((sample) => ({ ...sample, time: slowed(sample.time) })),
  };
});

describe.each(traces.map((trace, index) => [index, trace]))('random trace %i', (_, trace) => {
  const { jobs, samples } = trace;
  const ran = jobs.filter(({ start, end, state }) => start !== null && (end !== null || state === 'RUNNING'));

  test('cells and strips equal a count by hand, at each zoom and filter', async () => {
    const { output, frame } = await explore(traceFiles(trace));
    const { period } = output.choices;
    const [from, to] = output.frame.view.time;
    const overlap = (job, [a, b]) => Math.max(0, Math.min(job.end ?? period[1] / 1000, b) - Math.max(job.start, a));
    const third = (to - from) / 3;
    for (const [time, state] of [[period], [[from, to]], [[from + third, to - third]], [[from, to], 'COMPLETED']]) {
      const shown = await frame({ time, filters: { ...NO_FILTERS, state: state ? [state] : [] } });
      const chosen = ran.filter((job) => !state || job.state === state);
      const columns = columnsOf(shown);
      const power = (node, [a, b]) =>
        mean(
          samples.filter((s) => s.node === node && a <= s.time && s.time < b && s.power !== null).map((s) => s.power),
        );
      const isHeld = (node, column) => chosen.some((job) => job.nodes.includes(node) && overlap(job, column) > 0);

      expect(shown.rowNames.slice(0, 4)).toEqual(['n1', 'n2', 'n10', 'n11']);
      expect(shown.cells).toEqual(
        shown.rowNames.flatMap((node) =>
          columns.map((column) => near(state && !isHeld(node, column) ? null : power(node, column))),
        ),
      );

      const strip = (table, field) =>
        columns.map(([a]) => {
          const rows = shown.figure.data[table].filter((row) => row.time === a * 1000);
          return rows.length > 0 ? sum(rows.map((row) => row[field])) : null;
        });
      const total = (values) => near(values.length > 0 ? sum(values) : null);
      expect(strip('explored_power', 'kw').map((kw) => kw && kw * 1000)).toEqual(
        columns.map((column) =>
          total(shown.rowNames.map((node) => power(node, column)).filter((watts) => watts !== null)),
        ),
      );
      const weight = (job) => (ran.every(({ cores }) => cores !== null) ? job.cores : job.nodes.length);
      expect(strip('explored_allocation', 'allocated')).toEqual(
        columns.map((column) =>
          total(chosen.map((job) => (weight(job) * overlap(job, column)) / (column[1] - column[0])).filter(Boolean)),
        ),
      );
    }
  });

  test("a job's nodes have the samples of the join, and the jobs that shared them", async () => {
    const { detail, rows } = await explore(traceFiles(trace));
    for (const { run_id: run, job_id } of await rows('SELECT run_id, job_id FROM jobs ORDER BY run_id LIMIT 4')) {
      const job = ran.find(({ id }) => id === job_id);
      const shares = (other, node) =>
        other !== job &&
        other.nodes.includes(node) &&
        Math.max(job.start, other.start) < Math.min(job.end ?? Infinity, other.end ?? Infinity);
      const expected = (job?.nodes ?? []).map((node) => {
        const own = samples.filter((s) => s.node === node && jobsOn([job], node, s.time).length > 0);
        const values = own.map(({ power }) => power).filter((power) => power !== null);
        const maximum = values.length > 0 ? Math.max(...values) : null;
        return [node, [own.length, near(mean(values)), maximum, ran.filter((other) => shares(other, node)).length]];
      });
      const { nodes, isOpen } = await detail({ run });
      expect(isOpen).toBe(job?.end === null);
      const found = nodes.map((n) => [n.node, [n.samples, n.means[0] ?? null, n.maxima[0] ?? null, n.neighbourCount]]);
      expect(Object.fromEntries(found)).toEqual(Object.fromEntries(expected));
    }
  });
});

describe('energy and coverage', () => {
  async function compare({ ask, rows }, runs) {
    const found = [];
    for (const run of runs) found.push(await ask('explorerEnergy', { run }));
    const expected = await rows(
      `SELECT energy_kwh, coverage, cost FROM job_summary WHERE run_id IN [${runs}] ORDER BY run_id`,
    );
    const exact = (value) => (value === null ? null : expect.closeTo(value, 9));
    expect(found).toMatchObject(
      expected.map((row) => Object.fromEntries(Object.entries(row).map(([key, value]) => [key, exact(value)]))),
    );
    expect(expected.some(({ energy_kwh }) => energy_kwh > 0)).toBe(true);
    expect(await rows("FROM duckdb_databases() WHERE database_name LIKE 'hpcnb%'")).toEqual([]);
  }

  const JOBS = [
    ['a', 'COMPLETED', 100, 700, 'n1', 2],
    ['b', 'FAILED', 400, 1000, 'n1 n2', 12],
    ['c', 'COMPLETED', -50, 200, 'n2', 1],
    ['d', 'COMPLETED', 0, 500, 'unwatched', 1],
    ['e', 'PENDING', null, null, '', 1],
    ['f', 'RUNNING', 900, null, 'n1', 4],
    // This one needs the other nodes, and comes last since it fills the session's summary.
    ['g', 'COMPLETED', 0, 500, 'lone', 1],
  ];
  const files = traceFiles({
    jobs: JOBS.map(([id, state, start, end, nodes, cores]) => ({ id, state, start, end, nodes: [nodes], cores })),
    samples: [
      ...Array.from({ length: 40 }, (_, i) => ({ node: 'n1', time: 30 * i, power: i === 9 ? null : 100 + i })),
      ...Array.from({ length: 50 }, (_, i) => ({ node: 'n2', time: 60 * i + (i > 9 ? 200 : 0), power: 300 - i })),
      { node: 'lone', time: 100, power: 50 },
    ],
  });

  test.each([
    [{ price: 0.3 }, [1, 2, 3, 4, 5, 6, 7]],
    [{ split: 'equal' }, [2, 6]],
    [{ rule: 'published' }, [1, 2, 3]],
    [{ split: 'capacity', node_cores: 16 }, [1, 2]],
  ])('equal those of job_summary under %o', async (join, runs) => {
    await compare(await explore(files, { join }), runs);
  });

  test('equal those of job_summary for metrics at different intervals', async () => {
    const loads = Array.from({ length: 12 }, (_, i) => ['n1', 'n2'].map((node) => `${node},${iso(300 * i + 7)},${i}`));
    const more = { ...files, 'load.csv': ['node,time,load', ...loads.flat()].join('\n') };
    await compare(await explore(more), [1, 2, 3, 6]);
  });

  test("come without the session's sort of every sample", async () => {
    const { ask, session } = await explore(files);
    expect((await ask('explorerEnergy', { run: 3 })).coverage).toBeCloseTo(200 / 250);
    // n1 is observed until 1,200 s, and n2 until 3,200 s.
    expect((await ask('explorerEnergy', { run: 6 })).coverage).toBeCloseTo(300 / 2300, 9);
    expect(session.connection.deferred.isFilled('energy')).toBe(false);
  });

  realDataTest('equal those of job_summary on a real cluster', async () => {
    const load = ['jobs.sacct.txt', 'power.csv'].map((name) => shared('ttu-nocona-2021-08-11', name));
    const explorer = await explore({}, { load });
    expect(explorer.output.frame.racks.map(({ name }) => name)).toEqual(['cpu-23', 'cpu-24', 'cpu-25', 'cpu-26']);
    const kw = explorer.output.frame.figure.data.explored_power.map((row) => row.kw);
    expect(sum(kw) / 60).toBeCloseTo(336.5124, 4);
    const runs = await explorer.rows(
      'SELECT run_id FROM jobs QUALIFY row_number() OVER (ORDER BY run_id) IN (1, 300, 900) ORDER BY 1',
    );
    await compare(
      explorer,
      runs.map(({ run_id }) => run_id),
    );
  });
});

const barsOf = (frame) =>
  frame.figure.data.explored_bars
    .map(({ job_id, top }) => `${job_id} on ${frame.rowNames[Math.floor(top) - frame.view.places[0]]}`)
    .sort();

describe('the step', () => {
  test('starts at the view that it is given', async () => {
    const view = {
      metric: 'state',
      from: '2024-03-01 00:05',
      to: '2024-03-01 00:25',
      nodes: ['r1n*', 'r2n[1-3]'],
      user: "o'hara",
    };
    const { frame } = (await explore(SMALL, { explore: view })).output;
    expect(frame.view.time).toEqual([(DAY + 300) * 1000, (DAY + 1500) * 1000]);
    expect(frame.rowNames).toEqual(['r1n2', 'r1n10', 'r2n1']);
    expect(barsOf(frame)).toEqual(['2 on r1n2']);
  });

  test('takes a metric as its short form, and power by default', async () => {
    const { output, step } = await explore(SMALL);
    expect(output.frame.view.metric).toBe('power');
    expect((await step('explore: load'))[0].frame.cells.slice(0, 3)).toEqual([0, 1, 2]);
  });

  test('says what is wrong, and where', async () => {
    const { step } = await explore(SMALL);
    await expect(step('explore: heat')).rejects.toThrow('no metric "heat". It has: state, power, load.');
    await expect(step('explore: {user: bob}')).rejects.toMatchObject({ span: { start: 16, end: 19 } });
    await expect(step('explore: {nodes: gpu*}')).rejects.toThrow('No node matches "gpu*"');
    await expect(step('explore: {from: 2024-02-30}')).rejects.toThrow('from must be a time');
    await expect(step('explore: {from: 2025-01-01}')).rejects.toThrow('2024-03-01 00:00:00 to 2024-03-01 01:00:00');
    await expect((await openSession()).step('explore:')).rejects.toThrow('Run a load step first');
  });

  test('works with jobs only, and with samples only', async () => {
    const jobs = await explore({ 'jobs.csv': SMALL['jobs.csv'] });
    expect(barsOf(jobs.output.frame)).toEqual(['1 on r1n10', '1 on r1n2', '2 on r1n2', '3 on r2n1']);
    expect((await jobs.detail({ run: 2 })).nodes).toMatchObject([{ samples: 0, neighbours: [{ job_id: '1' }] }]);
    expect(await jobs.ask('explorerEnergy', { run: 2 })).toMatchObject({ energy_kwh: null });

    const samples = await explore({ 'samples.csv': SMALL['samples.csv'] });
    expect(Object.keys(samples.output.frame.figure.data)).toEqual(['explored_power']);
    expect(await samples.detail({ node: 'r2n1' }, { during: samples.output.frame.view.time })).toMatchObject({
      kind: 'node',
      jobs: [],
    });
    await expect(samples.step('explore: state')).rejects.toThrow('no jobs');
  });

  test('refuses the views of a trace that another has replaced', async () => {
    const { step, frame } = await explore(SMALL);
    await step('load: jobs.csv');
    await expect(frame({})).rejects.toThrow('Run the cell again');
  });
});

test('a gap is empty on the map and breaks the line in a history', async () => {
  const { output, detail } = await explore(SMALL);
  const row = output.frame.cells.slice(0, output.frame.grid.columns);
  expect(row).toEqual([...Array(40).fill(100), ...Array(10).fill(null), ...Array(10).fill(100)]);
  const { figure, jobs } = await detail({ node: 'r1n2' });
  expect(figure.data.explored_series.sort((a, b) => a.time - b.time).map(({ mean_1 }) => mean_1)).toEqual(row);
  expect(jobs.map(({ job_id }) => job_id)).toEqual(['1', '2']);
});

test('a click on a cell finds the job that was there, or else the node', async () => {
  const { detail } = await explore(SMALL);
  const during = (from, to) => ({ during: [(DAY + from) * 1000, (DAY + to) * 1000] });
  expect(await detail({ node: 'r2n1' }, during(1700, 1900))).toMatchObject({ kind: 'job', job_id: '3' });
  expect(await detail({ node: 'r2n1' }, during(1700, 1800))).toMatchObject({ kind: 'node' });
  expect(await detail({ node: 'r1n10' }, during(1800, 1900))).toMatchObject({ kind: 'node' });
});

test('10,000 nodes share rows, which show their mean or main state', async () => {
  const numbers = Array.from({ length: 10_000 }, (_, i) => i);
  const state = (i) => (i % 25 < (i < 5000 ? 13 : 12) ? 'FAILED' : 'COMPLETED');
  const { output, frame } = await explore({
    'jobs.csv': [
      'job_id,state,start_time,end_time,nodes',
      ...numbers.map((i) => `${i},${state(i)},${iso(DAY)},${iso(DAY + 120)},c${i}`),
    ].join('\n'),
    'samples.csv': [
      'node,time,power',
      ...numbers.flatMap((i) => [0, 60].map((t) => `c${i},${iso(DAY + t)},${i}`)),
    ].join('\n'),
  });
  const rows = numbers.slice(0, 400);
  expect(output.frame.rowNames[1]).toBe('c25 to c49');
  expect(output.frame.cells).toEqual(rows.flatMap((row) => Array(2).fill(25 * row + 12)));
  const byState = await frame({ metric: null });
  expect(byState.cells.map((index) => byState.states[index])).toEqual(
    rows.flatMap((row) => Array(2).fill(row < 200 ? 'FAILED' : 'COMPLETED')),
  );
  expect(barsOf(await frame({ places: [9998, 10_000] }))).toEqual(['9998 on c9998', '9999 on c9999']);
});

test('inserted cells run, and hold the rows that the explorer drew', async () => {
  let cells;
  const insertCells = async (_id, given) => void (cells = given);
  const { output, ask, frame, detail, run, rows } = await explore(SMALL, {}, { insertCells });
  const sorted = (list) =>
    list
      .map((row) => JSON.stringify(row, (_, value) => (/^\d{4}-.*Z$/.test(value) ? Date.parse(value) : value)))
      .sort();
  const insert = async ({ figure }, request) => {
    await ask('explorerInsert', request);
    await run(cells[0].kind, cells[0].text);
    expect(await run(cells[1].kind, cells[1].text)).toMatchObject([{ kind: 'chart' }]);
    for (const [table, drawn] of Object.entries(figure.data))
      expect(sorted(await rows(`FROM ${table}`))).toEqual(sorted(drawn));
  };

  const map = await frame({ nodes: 'r[1-2]n*', filters: { ...NO_FILTERS, user: ['ann', "o'hara"] } });
  await insert(map, { view: map.view });
  const values = await rows('SELECT value FROM explored_cells ORDER BY top, time');
  expect(values.map(({ value }) => value)).toEqual(map.cells.filter((value) => value !== null));
  const states = await frame({ metric: null });
  await insert(states, { view: states.view });
  for (const subject of [{ run: 1 }, { node: 'r1n2' }])
    await insert(await detail(subject), { view: output.frame.view, subject });
});

test('jobs that overlap get different lanes, and no more lanes than the most at once', () => {
  const intervals = fc.array(fc.tuple(fc.nat(50), fc.integer({ min: 1, max: 15 })), { minLength: 1 });
  const property = fc.property(intervals, (pairs) => {
    const jobs = pairs.map(([start, length]) => [start, start + length]).sort((a, b) => a[0] - b[0]);
    const placed = assignLanes(jobs);
    const present = jobs.map(([time]) => placed.filter((_, i) => jobs[i][0] <= time && time < jobs[i][1]));
    for (const together of present) {
      expect(new Set(together.map(({ lane }) => lane)).size).toBe(together.length);
      expect(together.every(({ lane, lanes }) => lane < lanes && lanes === together[0].lanes)).toBe(true);
    }
    expect(Math.max(...placed.map(({ lanes }) => lanes))).toBe(Math.max(...present.map(({ length }) => length)));
  });
  fc.assert(property, { seed: 5 });
});
