const local = (minute) => new Date(Date.UTC(2024, 2, 4, 1, minute)).toISOString().slice(0, 19);

const job = (id, user, state, [submit, start, end], cores, nodes, { gpus = 0, cpu = '', limit = 120, rss } = {}) => {
  const times = [submit, start, end].map(local).join('|');
  const tres = `cpu=${cores},mem=64G${gpus ? `,gres/gpu=${gpus}` : ''}`;
  const rest = `${times}|${limit}|${cores}|${tres}|${nodes}|${cpu}`;
  return [`${id}|${user}|lab|main|${state}|${rest}|`, ...(rss ? [`${id}.batch||lab||${state}|${rest}|${rss}`] : [])];
};

const ticks = Array.from({ length: 49 }, (_, tick) => tick * 5);

/**
 * Three nodes of four cores, for four hours. Job 1 uses one of its two nodes, job 2 none of its GPUs, and five short
 * jobs ask for too much. The job log is in Berlin time, and the telemetry in epoch seconds.
 */
export const MY_CLUSTER = {
  'jobs.txt': [
    'JobID|User|Account|Partition|State|Submit|Start|End|TimelimitRaw|NCPUS|AllocTRES|NodeList|TotalCPU|MaxRSS',
    ...job(1, 'ada', 'COMPLETED', [-60, 0, 120], 8, 'n[1-2]', { cpu: '08:00:00', rss: '1G' }),
    ...job(2, 'bo', 'FAILED', [30, 60, 120], 4, 'n3', { gpus: 2 }),
    ...[0, 1, 2, 3, 4].flatMap((n) =>
      job(3 + n, 'cy', 'COMPLETED', [0, 180 + 12 * n, 192 + 12 * n], 1, 'n1', {
        limit: 600,
        cpu: '00:12:00',
        rss: '2G',
      }),
    ),
  ].join('\n'),
  'nodes.csv': [
    'node,time,power,cpu_busy,gpu_util',
    ...['n1', 'n2', 'n3'].flatMap((node) =>
      ticks.map(
        (minute) =>
          `${node},${Date.UTC(2024, 2, 4, 0, minute) / 1000},1200,${node === 'n1' && minute < 120 ? 100 : 0},${node === 'n3' ? 0 : ''}`,
      ),
    ),
  ].join('\n'),
};
