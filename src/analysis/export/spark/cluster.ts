import { once } from 'node:events';
import { connect } from 'node:net';

/** The user's Spark cluster, as the options of `export` give it. */
export interface Cluster {
  master: string;
  /** The program; by default the one under SPARK_HOME, or on the PATH. */
  submit?: string | undefined;
  properties?: Record<string, string> | undefined;
  /** How many seconds tasks may go without a worker. */
  wait?: number | undefined;
}

const CONNECT_MS = 5000;

/** Spark itself tries an absent standalone master for a minute. One of several, as with standby masters, is enough. */
export async function checkMaster(master: string, signal: AbortSignal): Promise<void> {
  if (!master.startsWith('spark://')) return;
  const addresses = master.slice('spark://'.length).split(',');
  try {
    await Promise.any(addresses.map((address) => knock(address, signal)));
  } catch (error) {
    signal.throwIfAborted();
    const causes = ((error as AggregateError).errors as NodeJS.ErrnoException[]).map(
      ({ message, code }) => message || code,
    );
    throw new Error(
      `The Spark master ${master} cannot be reached: ${causes.join('; ')}. Check the address, and that the master is running.`,
      { cause: error },
    );
  }
}

async function knock(address: string, signal: AbortSignal): Promise<void> {
  const [, host, port] = /^\[?(.+?)\]?:(\d+)$/.exec(address) ?? [];
  if (!host) throw new Error('it must be written as spark://HOST:PORT');
  const socket = connect({ host, port: Number(port), timeout: CONNECT_MS });
  socket.on('timeout', () => socket.destroy(new Error(`no answer in ${CONNECT_MS / 1000} s`)));
  await once(socket, 'connect', { signal }).finally(() => socket.destroy());
}
