import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const HOST = '127.0.0.1';
const QUICK_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

/** Every process, with its parent and its group. */
export function processes() {
  const lines = execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,pgid=,stat=,args='], { encoding: 'utf8' }).split('\n');
  return lines.flatMap((line) => {
    const [pid, parent, group, state, ...words] = line.trim().split(/\s+/);
    if (!pid || state.startsWith('Z')) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), command: words.join(' ') };
  });
}

/** A standalone master on loopback, at first with no workers. */
export async function startCluster() {
  const folder = mkdtempSync(join(tmpdir(), 'hpcnb-spark-'));
  const program = process.env.SPARK_HOME ? join(process.env.SPARK_HOME, 'bin', 'spark-class') : 'spark-class';
  // The drivers that the tests start inherit these.
  Object.assign(process.env, { SPARK_LOCAL_IP: HOST, SPARK_LOCAL_DIRS: folder, SPARK_LAUNCHER_OPTS: QUICK_JVM });
  const daemons = [];
  const stop = async () => {
    for (const daemon of daemons.splice(0).filter(({ exitCode }) => exitCode === null)) {
      process.kill(-daemon.pid, 'SIGKILL');
      await once(daemon, 'exit');
    }
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };

  /** Resolves with the match once the daemon's log has `ready`. */
  const start = (name, args, ready) => {
    const env = { ...process.env, SPARK_DAEMON_JAVA_OPTS: `${QUICK_JVM} -Dspark.master.rest.enabled=false` };
    const address = ['--host', HOST, '--port', '0', '--webui-port', '0'];
    const daemon = spawn(program, [`org.apache.spark.deploy.${name}`, ...address, ...args], { env, detached: true });
    daemons.push(daemon);
    let log = '';
    return new Promise((resolve, reject) => {
      daemon.stderr.on('data', (chunk) => ready.test((log += chunk)) && resolve(ready.exec(log)));
      daemon.on('error', reject).on('exit', () => reject(new Error(`${name} ended:\n${log}`)));
    });
  };

  const [, master, page] = await start('master.Master', [], /master at (spark:\S+).*started at (http:\S+).*ALIVE/s);
  const state = async () => (await fetch(`${page}/json/`)).json();
  return {
    master,
    stop,
    state,
    async addWorker() {
      const args = ['--cores', '1', '--memory', '1g', '--work-dir', join(folder, `worker-${daemons.length}`), master];
      await start('worker.Worker', args, /Successfully registered/);
    },
    /** The executors that are running. */
    executors: () => processes().filter(({ parent }) => daemons.some(({ pid }) => pid === parent)),
    /** Applications that the master has not ended, after it has had a moment to notice. */
    async applications() {
      await setTimeout(200);
      return (await state()).activeapps;
    },
    /** Small data needs few partitions. The zones are awkward on purpose. */
    properties: {
      'spark.driver.host': HOST,
      'spark.driver.extraJavaOptions': `${QUICK_JVM} -Duser.timezone=America/Chicago`,
      'spark.executor.extraJavaOptions': `${QUICK_JVM} -Duser.timezone=Asia/Kathmandu`,
      'spark.sql.session.timeZone': 'Europe/Amsterdam',
      'spark.sql.shuffle.partitions': 4,
      'spark.sql.adaptive.coalescePartitions.enabled': false,
    },
  };
}
