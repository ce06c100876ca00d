import { describe, expect, test } from 'vitest';
import { openSession } from '../../support/session';

const FILES = {
  'jobs.csv': 'job_id,start,end,node_list\n7,2024-01-01 00:00:00,2024-01-01 01:00:00,n1',
  'samples.csv': `node,time,power_kw,cpu,"it's used",a,b\nn1,2024-01-01 00:00:00,0.5,0.25,2,30,40`,
};

async function loaded(options = '') {
  const session = await openSession(FILES);
  await session.step(`load: {paths: ., ${options}}`);
  return session;
}

describe('roles', () => {
  test('are read in their own units, and are NULL where no metric has them', async () => {
    const { rows } = await loaded(`roles: {gpu: CPU in fraction, memory: it's used in GiB, slot_temperature: [b, a]}`);
    const values = { power: 500, cpu: null, gpu: 25, memory: 2 ** 31, slot_temperature: [40, 30], slot_power: null };
    expect(await rows('FROM readings')).toMatchObject([values]);
    expect(await rows('FROM job_readings')).toMatchObject([{ job_id: '7', share: 1, ...values }]);
    expect(await rows(`FROM metrics WHERE role = 'memory'`)).toEqual([
      { name: "it's used", unit: 'GiB', role: 'memory', role_unit: 'B', meaning: null },
    ]);
  });

  test('give energy its power', async () => {
    const { rows } = await loaded('roles: {power: a}');
    expect(await rows('SELECT power FROM readings')).toEqual([{ power: 30 }]);
  });

  test('leave the columns that a query does not name unread', async () => {
    const { rows } = await loaded('roles: {cpu_power: a}');
    for (const view of ['readings', 'job_readings']) {
      const plan = JSON.stringify(await rows(`EXPLAIN SELECT sum(cpu_power) FROM ${view}`));
      expect(plan).not.toContain('power_kw');
      expect(JSON.stringify(await rows(`EXPLAIN SELECT sum(power) FROM ${view}`))).toContain('power_kw');
    }
  });

  test.for([
    ['roles: {cpu: cpu}', 'Say which, as in "roles: {cpu: cpu in cores}"'],
    ['roles: {power: a in V}', 'one of these units: W, mW, kW'],
    ['roles: {gpu: nope in %}', 'names nope, but the metrics are: power_kw, cpu'],
    ['roles: {fan: a}', 'roles must be one of power, cpu'],
    ['roles: {power: [a, b]}', 'The role power takes one metric, not a and b.'],
  ])('refuse %s', async ([options, message]) => {
    await expect(loaded(options)).rejects.toThrow(message);
  });
});

describe('a cell with needs', () => {
  test.for([
    ['role gpu', 'Needs a metric with the role gpu.'],
    ['role power, role gpu, role cpu', 'Needs metrics with the roles gpu and cpu.'],
    [
      'jobs.state, nodes.cpu_model',
      'Needs values in the column state of jobs and values in the column cpu_model of nodes.',
    ],
    ['empty', 'Needs rows in empty.'],
    ['role gpu (a GPU (any kind), please)', 'Needs a GPU (any kind), please.'],
  ])('says that it lacks %s, and does not run', async ([needs, text]) => {
    const { run } = await loaded();
    await run('sql cell', 'CREATE TABLE empty (n INTEGER)');
    const note = [{ kind: 'note', text }];
    expect(await run('sql cell', `-- Why.\n-- needs: ${needs}\n-- needs: absent\nFROM absent`)).toEqual(note);
    expect(await run('yaml chart', `# needs: ${needs}\nmark: bar\ndata: {table: absent}`)).toEqual(note);
  });

  test('runs when they are met, and its mistakes still fail', async () => {
    const { run } = await loaded();
    const needs = '-- needs: role power, jobs, jobs.start_time\n';
    expect(await run('sql cell', `${needs}SELECT power FROM readings\n-- needs: role gpu`)).toMatchObject([
      { kind: 'table' },
    ]);
    await expect(run('sql cell', `${needs}SELECT powre FROM readings`)).rejects.toThrow('powre');
    await expect(run('sql cell', '-- needs: role gpuu')).rejects.toThrow('There is no role "gpuu"');
    await expect(run('sql cell', '-- needs: jbos')).rejects.toThrow('jbos does not exist');
    await expect(run('sql cell', '-- needs: a big GPU')).rejects.toThrow('is not a need');
  });
});
