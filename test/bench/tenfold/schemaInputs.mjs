import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataFolder } from '../inputs.mjs';
import { duck } from '../measure.mjs';

const NODES = 20;
const TICKS_PER_RUN = 10;
const WATTS = 300;

const numbers = (count) => Array.from({ length: count }, (_, index) => index);
const columnLines = (columns) => columns.map((column) => `      - { ${column} }`).join('\n');

function labSchema(metrics) {
  return `name: Lab
timezone: UTC
tables:
  - name: runs
    key: [run_id]
    columns:
${columnLines(['name: run_id, type: BIGINT', 'name: host, type: VARCHAR', 'name: began, type: TIMESTAMP', 'name: finished, type: TIMESTAMP'])}
  - name: meter
    key: [host, time]
    columns:
${columnLines(['name: host, type: VARCHAR', 'name: time, type: TIMESTAMP', 'name: power, type: DOUBLE, unit: W, role: power, min: 0'])}
${columnLines(numbers(metrics).map((index) => `name: m${index}, type: DOUBLE, min: 0, invalid: [-1]`))}
model:
  jobs: { from: runs, job_id: run_id, host_list: host, start_time: began, end_time: finished }
  samples: { from: meter, node: host, timestamp: time }
`;
}

/**
 * A folder with a trace and its schema. Every node draws the same power, is read each minute, and runs one job after
 * another. The samples are cut by time into `files`, and the last file also has `repeats` of the first one's.
 */
export async function labTrace({ samples, metrics = 4, files = 1, ending = 'csv', repeats = 0 }) {
  const folder = join(dataFolder, `lab-${[samples, metrics, files, ending, repeats].join('-')}`);
  const runs = samples / TICKS_PER_RUN;
  if (!existsSync(folder)) {
    const draft = `${folder}.draft`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft);
    const host = `'n' || i % ${NODES}`;
    const at = (minutes) => `TIMESTAMP '2024-01-01' + to_minutes(${minutes})`;
    const values = numbers(metrics).map((index) => `hash(i, ${index}) % 10000 / 100 AS m${index}`);
    const perFile = samples / files;
    const copies = numbers(files).map((file) => {
      const again = file === files - 1 ? repeats : 0;
      return `COPY (SELECT ${host} AS host, ${at(`i // ${NODES}`)} AS "time", ${WATTS}::DOUBLE AS power, ${values}
        FROM (FROM range(${file * perFile}, ${(file + 1) * perFile}) UNION ALL FROM range(${again})) t(i))
        TO '${join(draft, `meter-${file}.${ending}`)}'`;
    });
    await duck(`${copies.join(';')};
      COPY (SELECT i AS run_id, ${host} AS host, ${at(`i // ${NODES} * ${TICKS_PER_RUN}`)} AS began,
        began + to_minutes(${TICKS_PER_RUN}) AS finished FROM range(${runs}) t(i)) TO '${join(draft, 'runs.csv')}'`);
    const jobs = 'SELECT run_id AS job_id, host, began AS start_time, finished AS end_time';
    await duck(`COPY (${jobs} FROM '${join(draft, 'runs.csv')}') TO '${join(draft, 'jobs.csv')}'`);
    writeFileSync(join(draft, 'lab.trace.yaml'), labSchema(metrics));
    renameSync(draft, folder);
  }
  const meters = numbers(files).map((file) => join(folder, `meter-${file}.${ending}`));
  return {
    schema: join(folder, 'lab.trace.yaml'),
    /** Files that need the schema, and files that need none. */
    described: [join(folder, 'runs.csv'), ...meters],
    plain: [join(folder, 'jobs.csv'), ...meters],
    samples,
    runs,
    metrics,
    kwh: (samples * WATTS) / 60 / 1000,
  };
}

/** A schema's text. Each relationship leads from a table to an earlier one, and the first ones to `t0`. */
export function madeUpSchema({ tables, columns, relationships }) {
  const table = (index) => `  - name: t${index} # table ${index}
    key: [id]
    columns:
${columnLines(['name: id, type: BIGINT', ...numbers(columns - 1).map((at) => `name: c${at}, type: BIGINT, meaning: Column ${at} of its table`)])}`;
  const relationship = (index) => {
    const [from, round] = [1 + (index % (tables - 1)), Math.floor(index / (tables - 1))];
    return `  - { from: t${from}, columns: [c${round}], to: t${round === 0 ? from >> 3 : (index * 7) % from} }`;
  };
  const lines = ['name: Made up', 'tables:', ...numbers(tables).map(table), 'relationships:'];
  return [...lines, ...numbers(relationships).map(relationship), ''].join('\n');
}
