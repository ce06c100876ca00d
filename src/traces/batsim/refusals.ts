import type { Runner } from '../../engine/runner';
import type { Mapping } from '../format';
import { MAX_HOSTS } from '../hostlist';
import { TOTAL } from '../model/jobs';

/** Short sets can name a great many hosts, and each becomes a row. */
const MAX_FILE_HOSTS = 200_000_000;

const SETS = ['allocated_resources', 'machine_id'];
const TIMES = ['time', 'submission_time', 'starting_time', 'finish_time', 'waiting_time', 'execution_time'];
const NEEDED = ['time', 'new_pstate'];
const HOST_COUNTS =
  'nb_sleeping nb_switching_on nb_switching_off nb_idle nb_computing nb_unavailable nb_computing_machines'.split(' ');

const count = (number: number): string => number.toLocaleString('en');

/** A real cluster's exported jobs may lack only their submission. */
const TIMELESS = 'coalesce(submission_time, starting_time) IS NULL AND final_state IS NULL';

/** SQL for why a row of a table of jobs is none. A job may be called `sum`, so a total must also add up. */
function notJobs(relation: string): string[] {
  const addsUp = `abs(2 * execution_time - (SELECT sum(execution_time) FROM ${relation})) <= execution_time / 1000`;
  return [
    `if(regexp_full_match(job_id, ${TOTAL}, 'i') AND final_state IS NULL AND coalesce(${addsUp}, true), 'is a row of totals. Delete it', NULL)`,
    `if(${TIMELESS}, 'has no submission_time', NULL)`,
  ];
}

/** Stops at the first row that the model could not take, before any set is expanded. */
export async function refuseBadRows(db: Runner, { tables }: Mapping): Promise<void> {
  for (const { table } of tables) {
    const own = (names: string[]): string[] => names.filter((name) => table.types.has(name));
    const holds = (name: string, why: string): string =>
      `'column ${name} holds "' || left(${name}::VARCHAR, 200) || '", which ' || ${why}`;
    const problems = [
      ...own(NEEDED).map(
        (name) => `if(${name} IS NULL, 'row ' || (file_row + 1) || ' after the header has no ${name}', NULL)`,
      ),
      ...own(['job_id']).flatMap((name) => notJobs(table.relation).map((why) => holds(name, why))),
      ...own(['job_id']).map(
        () => `if(${TIMELESS}, 'row ' || (file_row + 1) || ' after the header has no submission_time', NULL)`,
      ),
      ...own(SETS).map((name) => holds(name, `hpcnb.interval_problem(${name})`)),
      ...own(TIMES).map((name) => holds(name, `if(abs(${name}) > 1e11, 'is not a time in seconds', NULL)`)),
      ...own(HOST_COUNTS).map((name) =>
        holds(name, `if(${name} > ${MAX_HOSTS}, 'is over ${count(MAX_HOSTS)} hosts', NULL)`),
      ),
    ];
    if (problems.length === 0) continue;
    const [bad] = await db.rows<{ problem: string }>(`
      SELECT coalesce(${problems.join(', ')}) AS problem
      FROM ${table.relation} WHERE problem IS NOT NULL LIMIT 1`);
    if (bad) throw new Error(`In ${table.input.path}, ${bad.problem}.`);

    for (const name of own(SETS)) {
      const { hosts } = await db.row<{ hosts: number }>(
        `SELECT sum(hpcnb.interval_size(${name})) AS hosts FROM ${table.relation}`,
      );
      if (hosts > MAX_FILE_HOSTS)
        throw new Error(
          `${table.input.path} names ${count(hosts)} hosts over all its rows, and the limit is ${count(MAX_FILE_HOSTS)}. Split the file.`,
        );
    }
  }
}
