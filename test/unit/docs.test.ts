import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { root, tempFolder } from '../support/files';
import { MY_CLUSTER } from '../support/myCluster';
import { openSession } from '../support/session';

const PAGES = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(root, page), 'utf8');
const [sparkLog] = readdirSync(join(root, 'notebooks/spark/spark-logs'));

/** These need a server, and have tests that start one. */
const NEEDS_SERVER = /(https?|spark):\/\//;

const wide = (...metrics) =>
  [`node,time,${metrics}`, ...[0, 1, 2].map((hour) => `n1,2024-03-04 0${hour}:30:00,${metrics.map(() => 50)}`)].join(
    '\n',
  );

/** A folder with something under each name that the manual uses. */
function examples() {
  const schema = /```yaml\n(version: 1\n.*?)```/s.exec(read('docs/schemas.md'))[1];
  const series = { metric: { __name__: 'node_power_watts', instance: 'n1:9100' }, values: [[1709514000, '300']] };
  const folder = tempFolder({
    'jobs.txt': MY_CLUSTER['jobs.txt'],
    'sacct.txt': MY_CLUSTER['jobs.txt'].replace('n3', 'gpu3'),
    'jobs.csv': 'job_id,state,start,end,node\n1,COMPLETED,2024-03-04 00:00:00,2024-03-04 03:00:00,n1',
    'power.csv': wide('power'),
    'cpu.csv': wide('CPU_usage'),
    'memory.csv': wide('Memory_usage'),
    'telemetry.csv': wide('psu_input', 'cpu_usage', 'used'),
    'lisa/jobs.txt': MY_CLUSTER['jobs.txt'],
    'lisa/power.csv': wide('power'),
    'power.json': JSON.stringify({ status: 'success', data: { resultType: 'matrix', result: [series] } }),
    'log.swf': '1 0 5 60 4 -1 -1 4 100 -1 1 1 1 -1 1 -1 -1 -1\n',
    'lab.trace.yaml': schema,
    'data/meter-1.csv': 'a,1709283600000,0.4\n',
    'batch_task.csv': 'M1,1,j_3,1,Terminated,100,110,50,0.2\nR2_1,1,j_3,1,Terminated,100,130,50,0.2\n',
    'energy.hpcnb': '```yaml step\nparams: {trace: lisa}\nload: $trace\n```\n\n```sql cell\nFROM job_summary\n```\n',
  });
  execFileSync('tar', ['czf', 'batch_task.tar.gz', 'batch_task.csv'], { cwd: folder });
  const copies = {
    notebooks: '',
    'my-cluster.hpcnb': 'my-cluster.hpcnb',
    runs: 'batsim/runs',
    FOLDER: 'hpc-pack/scheduler',
    'spark-events': 'spark/spark-logs',
    'application_1700000000000_0042.zstd': `spark/spark-logs/${sparkLog}`,
  };
  for (const [name, source] of Object.entries(copies))
    cpSync(join(root, 'notebooks', source), join(folder, name), { recursive: true });
  return folder;
}

function commandsOf(page) {
  const lines =
    read(page)
      .replaceAll('\\\n', '')
      .match(/^(?: {4}|\$ )?hpcnb (?:run|query|integrate|export|check|clear) .*/gm) ?? [];
  return lines
    .map((line) => line.replace(/^\W+/, ''))
    .filter((line) => !/PATH|NOTEBOOK/.test(line) && !NEEDS_SERVER.test(line));
}

const withCommands = PAGES.filter((page) => commandsOf(page).length > 0);

test.skipIf(process.platform === 'win32').each(withCommands)('the commands of %s run', async (page) => {
  const cwd = examples();
  for (const command of commandsOf(page)) {
    const local = command
      .replace(/(?<=data-integration.*)\/data\/lisa/, 'demo:surf-lisa')
      .replace('/data/alibaba', 'demo:alibaba')
      .replaceAll('/data/', '$PWD/');
    const script = `hpcnb() { "$NODE" "$CLI" "$@"; }; ${local}`;
    const env = { ...process.env, NODE: process.execPath, CLI: join(root, 'dist/cli.js') };
    await expect(promisify(execFile)('sh', ['-c', script], { cwd, env }), command).resolves.toBeDefined();
  }
});

const cellsOf = (page) =>
  [...read(page).matchAll(/^```(yaml|sql)(?: step| cell| chart)?\n(.*?)^```$/gms)]
    .filter(([, , text]) => !text.startsWith('version:') && !NEEDS_SERVER.test(text))
    .map(([, language, text]) => [
      language === 'sql' ? 'sql cell' : /^data:/m.test(text) ? 'yaml chart' : 'yaml step',
      text,
    ]);

test.each(PAGES.filter((page) => cellsOf(page).length > 0))('the cells of %s run', async (page) => {
  const { run } = await openSession({}, { folder: examples() });
  // What a page's examples take as given.
  if (!cellsOf(page)[0][1].startsWith('load:'))
    await run('yaml step', `load: ${page.includes('charts') ? 'demo:surf-lisa' : 'lisa'}`);
  await run('yaml step', 'params: {least: 0}');
  await run('sql cell', 'CREATE TABLE levels AS SELECT 1');
  for (const [kind, text] of cellsOf(page)) await expect(run(kind, text), text).resolves.toBeDefined();
});

test('links lead to a file, and to a heading in it', () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      const headings = () => [...read(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => slug(heading));
      return existsSync(join(root, target)) && (!anchor || headings().includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});
