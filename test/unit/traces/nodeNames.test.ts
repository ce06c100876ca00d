import { expect, test } from 'vitest';
import { NodeNames } from '../../../src/traces/model/nodeNames';
import { jobsCsv, response, series, T0 } from '../../support/prometheus';
import { application, logText } from '../../support/sparkLog.mjs';
import { load } from '../prometheus/load';

const words = (text) => text.split(' ').filter(Boolean);

test.each([
  ['ports and domains', 'n1', 'n1:9100 N1.site.org.:9400 https://n1.site.org:9290/metrics', 'n1 n1 n1'],
  ['dots in the names of nodes', 'n1.a n1.b n1', 'n1.a.site.org:1 n1.b:1 n1:1', 'n1.a n1.b n1'],
  ['jobs that have the domain', 'w1.site.org w2.a.org w2.b.org', 'w1:9100 w2:9100', 'w1.site.org w2'],
  [
    'addresses',
    '10 10.0.0.2 fe80::1',
    '10.0.0.1:9100 10.0.0.2:9100 [fe80::1]:9100 fe80::2',
    '10.0.0.1 10.0.0.2 fe80::1 fe80::2',
  ],
  ['one name in two domains', 'n1', 'n1.a.org:1 n1.b.org:1 n1:1', 'n1.a.org n1.b.org n1'],
  ['names that differ in case', 'Kiwi1 kiwi1', 'Kiwi1:1 kiwi1:1 Kiwi1.org:1 KIWI1:1', 'Kiwi1 kiwi1 Kiwi1 KIWI1'],
  ['idle nodes', 'n1', 'n1.site.org:1 n2.site.org:1 n3.else.org:1', 'n1 n2 n3.else.org'],
  ['near misses', 'n1 n01', 'n10:1 n001:1 n1-bmc', 'n10 n001 n1-bmc'],
  ['no jobs', '', 'n1.a.org:1 n2.a.org:1 n2.b.org:1 10.0.0.1:1 10.0.0.2:1', 'n1 n2.a.org n2.b.org 10.0.0.1 10.0.0.2'],
])('%s', (_, known, labels, expected) => {
  const { nodes } = new NodeNames(words(known)).match(words(labels));
  expect(words(labels).map((label) => nodes.get(label))).toEqual(words(expected));
});

test('renamings come first, and what stays unmatched is reported', () => {
  const node_names = [
    { host: '*-bmc.mgmt', node: '*' },
    { host: '10.0.0.9', node: 'n2' },
  ];
  const { nodes, notes } = new NodeNames(['n1', 'n2', 'n3'], [{ options: { node_names } }]).match(
    words('n1-bmc.mgmt:623 10.0.0.9:1 n3.a n3.b login'),
  );
  expect([nodes.get('n1-bmc.mgmt:623'), nodes.get('10.0.0.9:1')]).toEqual(['n1', 'n2']);
  expect(notes).toEqual([
    expect.stringContaining('kept apart: n3.a, n3.b.'),
    expect.stringContaining('1 of the 5 hosts with samples: login.'),
  ]);
});

test('a plain table is matched only when asked', async () => {
  const files = { 'jobs.csv': jobsCsv(['n1 n2', 0, 60]), 'a.csv': `node,time,power\nn1-bmc,${T0},1\nn2.org,${T0},2` };
  const joined = async (options) => (await load(files, options)).column('SELECT node FROM job_samples ORDER BY power');
  expect(await joined({})).toEqual([]);
  expect(await joined({ node_names: { '*-bmc': '*' } })).toEqual(['n1', 'n2']);
});

test("Spark's hosts meet Prometheus's", async () => {
  const events = application({
    id: 'app-1',
    name: 'a',
    start: T0 * 1000,
    queries: 1,
    tasks: 4,
    hosts: ['w1.site.org'],
    seed: 1,
  });
  const power = response([series('node_power_watts', { instance: 'w1:9100' }, Array(60).fill(100))]);
  const { rows } = await load({ 'app-1': logText(events), 'power.json': power });
  expect(await rows('SELECT node, sum(jobs_kwh) > 0 AS joined FROM node_energy GROUP BY node')).toEqual([
    { node: 'w1.site.org', joined: true },
  ]);
});
