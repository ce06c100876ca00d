export const iso = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19);

export const DAY = Date.parse('2024-03-01T00:00:00Z') / 1000;

/** An hour of four nodes. Job 2 shares r1n2 with job 1, and that node has no samples from 00:40 to 00:50. */
export const SMALL = {
  'jobs.csv': `job_id,state,user,partition,start_time,end_time,nodes,cores
1,COMPLETED,ann,short,${iso(DAY)},${iso(DAY + 1800)},r1n2 r1n10,8
2,FAILED,o'hara,long,${iso(DAY + 600)},${iso(DAY + 1200)},r1n2,2
3,TIMEOUT,ann,long,${iso(DAY + 1800)},${iso(DAY + 3600)},r2n1,4`,
  'samples.csv': `node,time,power,load
${['r1n2', 'r1n10', 'r2n1', 'r10n1']
  .flatMap((node, n) =>
    Array.from({ length: 60 }, (_, i) =>
      n === 0 && i >= 40 && i < 50 ? [] : `${node},${iso(DAY + 60 * i)},${100 * (n + 1)},${i}`,
    ).flat(),
  )
  .join('\n')}`,
};
