import { GTX, hostsInService, softwareHost, TITAN, type Host } from './hardware';
import type { Odds } from './random';

export interface Partition {
  name: string;
  hosts: Host[];
  /** What a job asks of one node, in units: cards on a GPU host, else cores. */
  units: Odds<number>;
  coresPerUnit: number;
  /** Whether a job takes whole nodes, and so may take several. */
  whole: boolean;
}

function partition(name: string, has: (host: Host) => boolean, units: number | Odds<number>, cores = 1): Partition {
  const whole = typeof units === 'number';
  return { name, hosts: hostsInService.filter(has), units: whole ? [[units, 1]] : units, coresPerUnit: cores, whole };
}

const isShared = ({ rack, slot }: Host): boolean => rack === 11 && slot <= 12;
// prettier-ignore
const fewCores: Odds<number> = [[1, 30], [2, 35], [3, 10], [4, 17], [8, 8]];
// prettier-ignore
const manyCores: Odds<number> = [[1, 35], [2, 30], [4, 10], [8, 10], [16, 15]];
// prettier-ignore
const fewCards: Odds<number> = [[1, 88], [2, 12]];

export const cpuPartitions: Odds<Partition> = [
  [partition('normal', (host) => host.cores === 16 && !isShared(host), 16), 72],
  [partition('shared', isShared, fewCores), 15],
  [partition('shared_52c_384g', ({ rack }) => rack === 37, manyCores), 12.4],
  [partition('fat', ({ rack }) => rack === 23, 48), 0.2],
  [{ name: 'sw', hosts: [softwareHost], units: fewCores, coresPerUnit: 1, whole: false }, 0.6],
];

export const gpuPartitions: Odds<Partition> = [
  [partition('gpu_shared', ({ gpu }) => gpu === GTX, fewCards, 3), 48],
  [partition('gpu_titanrtx_shared', ({ gpu }) => gpu === TITAN, fewCards, 6), 43],
  [partition('gpu', ({ gpu }) => gpu === GTX, 4, 3), 2],
  [partition('gpu_titanrtx', ({ gpu, cards }) => gpu === TITAN && cards === 4, 4, 6), 7],
];

export const partitions = [...cpuPartitions, ...gpuPartitions].map(([choice]) => choice);
