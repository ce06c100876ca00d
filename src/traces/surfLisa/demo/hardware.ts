import { range } from 'es-toolkit';

const GIB = 2 ** 30;

const NO_GPU = { model: 'n/a', gib: 0, tdp: 0, limit: 0 };
export const TITAN = { model: 'NVIDIA_TITAN_RTX', gib: 24, tdp: 280, limit: 89 };
export const GTX = { model: 'NVIDIA_GeForce_GTX_1080_Ti', gib: 11, tdp: 250, limit: 91 };

/** `tdp` is in W for one socket or card, and `limit` in °C. */
interface Build {
  cpu: { model: string; cores: number; tdp: number; limit: number };
  sockets: number;
  gib: number;
  terabytes: number;
  gpu: typeof NO_GPU;
  cards: number;
}

export interface Host extends Build {
  name: string;
  rack: number;
  slot: number;
  cores: number;
}

function build(cpu: Build['cpu'], sockets: number, gib: number, terabytes: number, gpu = NO_GPU, cards = 0): Build {
  return { cpu, sockets, gib, terabytes, gpu, cards };
}

const gold = build({ model: 'gold_6130', cores: 16, tdp: 125, limit: 87 }, 1, 96, 1.91);
const silver = build({ model: 'silver_4110', cores: 8, tdp: 85, limit: 77 }, 2, 96, 1.99);
const wide = build({ model: 'gold_6230R', cores: 26, tdp: 150, limit: 85 }, 2, 384, 3.46);
const fat = build({ model: 'gold_6126', cores: 12, tdp: 125, limit: 86 }, 4, 2048, 13.07);
const titan = build({ model: 'gold_5118', cores: 12, tdp: 105, limit: 81 }, 2, 192, 2.6, TITAN, 4);
const gtx = build({ model: 'bronze_3104', cores: 6, tdp: 85, limit: 78 }, 2, 256, 2.61, GTX, 4);
const fatTitan = build({ model: 'gold_6230', cores: 20, tdp: 125, limit: 87 }, 2, 1536, 2.74, TITAN, 2);

function fill(racks: number[], first: number, last: number, kind: Build): Host[] {
  const slots = range(first, last + 1);
  const cores = kind.sockets * kind.cpu.cores;
  return racks.flatMap((rack) => slots.map((slot) => ({ ...kind, name: `r${rack}n${slot}`, rack, slot, cores })));
}

/** Lisa's 343 hosts, by rack and slot. */
export const hosts: readonly Host[] = [
  ...fill([10, 11, 12, 13, 14, 15], 1, 32, gold).filter(({ name }) => name !== 'r12n31'),
  ...fill([23], 23, 23, fat),
  ...fill([25], 3, 32, silver),
  ...fill([26], 2, 32, silver),
  ...fill([27], 2, 31, silver),
  ...fill([28, 29, 35, 36], 1, 5, titan),
  ...fill([30, 32], 1, 7, gtx),
  ...fill([31], 1, 6, gtx),
  ...fill([33], 2, 3, gtx),
  ...fill([33], 6, 6, { ...titan, terabytes: 1 }),
  ...fill([34], 1, 7, titan),
  ...fill([37], 1, 6, wide),
  ...fill([38], 1, 1, titan),
  ...fill([38], 2, 4, fatTitan),
].sort((a, b) => a.rack - b.rack || a.slot - b.slot);

/** The study's totals give the builds of the five hosts that lack telemetry, but not their names. */
const OUT_OF_SERVICE = ['r13n32', 'r15n32', 'r33n2', 'r33n3', 'r34n7'];
export const hostsInService = hosts.filter(({ name }) => !OUT_OF_SERVICE.includes(name));

/** Runs jobs, but is in neither the hardware table nor the telemetry. */
export const softwareHost: Host = { ...hosts[0]!, name: 'software2' };

/** A host's row in the hardware table. */
export function hardwareRow(host: Host): Record<string, string | number> {
  const { cpu, sockets, gpu, cards } = host;
  return {
    node: host.name,
    cpu_model: cpu.model,
    cpu_core_count_per_socket: cpu.cores,
    cpu_threads_per_core: 1,
    cpu_tdp_per_socket: cpu.tdp,
    cpu_t_case_max: cpu.limit,
    cpu_per_core_temp_max: 101,
    cpu_count: sockets,
    cpu_core_count_total: host.cores,
    cpu_memory_bytes_total: host.gib * GIB,
    cpu_tdp_total: sockets * cpu.tdp,
    node_filesystem_size_bytes_total: Math.round(host.terabytes * 1e12),
    gpu_model: gpu.model,
    gpu_memory_bytes_per_card: gpu.gib * GIB,
    gpu_tdp_per_card: gpu.tdp,
    gpu_temp_max: gpu.limit,
    gpu_count: cards,
    gpu_memory_bytes_total: cards * gpu.gib * GIB,
    gpu_tdp_total: cards * gpu.tdp,
  };
}
