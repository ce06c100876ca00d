import { basename, dirname, sep } from 'node:path';

/** What the monitors call the jobs that come from no simulation. */
export const REAL_CLUSTER = 'cluster';

export const BATSIM_NAME =
  /(jobs|schedule|machine_states|pstate_changes|consumed_energy|real_exec_info)\.(csv|json|parquet)(\.gz)?$/i;

interface RunFile {
  path: string;
  /** The table of the schema that it holds. */
  table: string;
}

interface Run<File = RunFile> {
  folder: string;
  prefix: string;
  files: File[];
}

/** Files by the name of their run. A run is the files of one folder that share a prefix. */
export function groupRuns<File extends RunFile>(files: File[]): Map<string, File[]> {
  const runs: Run<File>[] = [];
  // batsim-py lets its user name each file, so those come last, and look for a run to join.
  const rank = ({ path, table }: RunFile): number => (BATSIM_NAME.test(path) ? 0 : table === 'batsim_jobs' ? 1 : 2);
  for (const file of files.toSorted((a, b) => rank(a) - rank(b) || (a.path < b.path ? -1 : 1))) {
    const [folder, name] = [dirname(file.path), basename(file.path)];
    const beside = runs.filter((run) => run.folder === folder);
    const prefix = name.replace(rank(file) === 0 ? BATSIM_NAME : /\.\w+(\.gz)?$/, '');
    const run = rank(file) === 0 ? beside.find((each) => each.prefix === prefix) : runToJoin(file, beside);
    const rival = run && rivalIn(run, file);
    if (rival) throw new Error(`${rival.path} and ${file.path} hold the same table of one run. Load only one of them.`);
    if (run) run.files.push(file);
    else runs.push({ folder, prefix, files: [file] });
  }
  // Where such files make up a folder, the name of one of them says less than the folder's.
  for (const run of runs) {
    const isAlone = !runs.some((other) => other !== run && other.folder === run.folder);
    if (isAlone && run.files.length > 1 && run.files.every((file) => rank(file) > 0)) run.prefix = '';
  }
  return nameRuns(runs);
}

/** A run can have both a scheduler monitor and a simulation monitor. */
function rivalIn(run: Run, { table }: RunFile): RunFile | undefined {
  return table === 'batsim_schedule' ? undefined : run.files.find((each) => each.table === table);
}

function runToJoin<File extends RunFile>(file: File, beside: Run<File>[]): Run<File> | undefined {
  const fitting = beside.filter(({ prefix }) => beside.length === 1 || basename(file.path).startsWith(prefix));
  const [run] = fitting.toSorted((a, b) => b.prefix.length - a.prefix.length);
  return run && !rivalIn(run, file) ? run : undefined;
}

/** Each gets the shortest end of its path that no other has, in characters that suit a host list and a folder's name. */
function nameRuns<File>(runs: Run<File>[]): Map<string, File[]> {
  const paths = runs.map(({ folder, prefix }) =>
    [...folder.split(sep), prefix]
      .map((part) => part.replace(/[^\p{L}\d._-]+/gu, '_').replace(/^[._-]+|[._-]+$/g, ''))
      // Batsim's default prefix tells nothing.
      .filter((part) => part !== '' && part !== 'out'),
  );
  const named = new Map<string, File[]>();
  const taken = new Set([REAL_CLUSTER]);
  for (const [index, { files }] of runs.entries()) {
    const own = paths[index] ?? [];
    const others = paths.filter((parts) => parts.join(sep) !== own.join(sep));
    const end = (parts: string[], depth: number): string => parts.slice(-depth).join('.');
    let depth = 1;
    while (depth < own.length && others.some((parts) => end(parts, depth) === end(own, depth))) depth++;
    const wanted = end(own, depth) || 'out';
    let name = wanted;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${wanted}_${copy}`;
    taken.add(name.toLowerCase());
    named.set(name, files);
  }
  return named;
}
