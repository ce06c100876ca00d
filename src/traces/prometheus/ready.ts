import type { Role } from '../roles';
import type { Combiner } from './options';

interface Counter {
  /** From the counter's unit per second to the column's. */
  factor?: number;
  /** It cannot stand still, so a repeated value is an old reading shown again. */
  restless?: boolean;
  /** The values at which it may wrap, in rising order. */
  wraps?: number[];
  /** The most that it can rise in a second. */
  fastest?: number;
}

/** How an exporter's metric becomes a column of `samples`. */
export interface Rule {
  metric: string;
  /** The column, if it is not called after the metric. */
  column?: string;
  /** Patterns that the labels of its series match in full, in JavaScript and in PromQL alike. */
  where?: Record<string, string>;
  /** The labels that tell a node's devices apart. Series that agree in these are one reading. */
  per?: string[];
  combine?: Combiner | 'busy';
  counter?: Counter;
  /** PromQL that gives the column itself, where a node has too many series to fetch them all. */
  onServer?(selector: string, fresh: string): string;
  meaning?: string;
  unit?: string;
  role?: Role;
}

const gauge = (metric: string, meaning: string, unit: string, role?: Role): Rule => ({ metric, meaning, unit, role });

const GPU = ['gpu', 'UUID', 'uuid', 'minor_number'];
const gpus = (combine: Combiner, rule: Rule): Rule => ({ ...rule, per: GPU, combine });
/** Under MIG, use and memory are those of a slice, while power and temperature are the card's. */
const slices = (combine: Combiner, rule: Rule): Rule => ({ ...rule, per: [...GPU, 'GPU_I_ID'], combine });

const rapl = (zone: string, meaning: string, counter: Counter, role?: Role): Rule => ({
  ...gauge(`node_rapl_${zone}_joules_total`, meaning, 'W', role),
  column: `node_rapl_${zone}_watts`,
  per: ['index', 'path', 'package', 'socket'],
  combine: 'sum',
  counter: { ...counter, restless: true },
});

const sensors = (column: string, pattern: string, meaning: string, role: Role): Rule => ({
  ...gauge('ipmi_temperature_celsius', meaning, '°C', role),
  column,
  where: { name: pattern },
  per: ['id', 'name'],
  combine: 'max',
});

const NODE_POWER = 'Power drawn by the whole node';
const [GPU_USE, GPU_POWER] = ['GPU utilisation, the mean of the cards', 'Power drawn by all GPUs'];
const [GPU_MEMORY, GPU_HEAT] = ['GPU memory in use on all cards', 'Temperature of the hottest GPU'];
const [TOTAL, AVAILABLE] = ['node_memory_MemTotal_bytes', 'node_memory_MemAvailable_bytes'];

/** Of the columns that could have a role, the first that has data gets it. */
export const READY: readonly Rule[] = [
  gauge('ipmi_dcmi_power_consumption_watts', NODE_POWER, 'W', 'power'),
  gauge('ipmi_dcmi_power_consumption_current_watts', NODE_POWER, 'W', 'power'),
  gauge('ceems_ipmi_dcmi_current_watts', NODE_POWER, 'W', 'power'),
  gauge('node_power_watts', NODE_POWER, 'W', 'power'),
  {
    ...gauge('node_cpu_seconds_total', 'Part of the time that the CPUs were not idle', '%', 'cpu'),
    column: 'node_cpu_busy_percent',
    per: ['cpu', 'mode'],
    combine: 'busy',
    counter: {},
    // Unlike rate, irate does not extrapolate, and needs no knowledge of the scrape interval.
    onServer: (selector, fresh) =>
      `100 * (1 - avg without (cpu, mode) (clamp_max(irate(${selector}[11m]), 1) and (${fresh})))`,
  },
  gauge('node_cpu_usage_percent', 'Part of the time that the CPUs were in use', '%', 'cpu'),
  gauge('node_load1', 'Load, averaged over 1 minute; may exceed the number of cores', 'cores', 'cpu'),
  gauge(TOTAL, 'Memory installed', 'B'),
  gauge(AVAILABLE, 'Memory that programs could still have', 'B'),
  // Linux's intel_rapl driver gives the range as 2^32 - 1 units of energy. A unit is 61,035 nJ on Intel, 15,258 nJ on AMD,
  // and 15,300 nJ for the memory of Intel's servers before Sapphire Rapids.
  rapl(
    'package',
    'Power drawn by the CPU packages',
    { wraps: [65_532.610987, 262_143.32885], fastest: 500 },
    'cpu_power',
  ),
  rapl('dram', 'Power drawn by memory', { wraps: [65_712.999613, 262_143.32885], fastest: 100 }),
  {
    ...gauge('node_hwmon_temp_celsius', 'Temperature of the hottest CPU sensor', '°C', 'cpu_temperature'),
    column: 'node_cpu_temperature_celsius',
    // Intel's driver, and the PCI addresses of AMD's.
    where: { chip: 'platform_coretemp_.*|pci0000:00_0000:00:1[89]_3' },
    per: ['chip', 'sensor'],
    combine: 'max',
    onServer: (_, fresh) => `max without (chip, sensor) (${fresh})`,
  },
  sensors(
    'ipmi_cpu_temperature_celsius',
    '(CPU|Cpu|cpu)[ _]?[0-9]*[ _]?(TEMP|Temp|temp)',
    'Temperature of the hottest CPU',
    'cpu_temperature',
  ),
  sensors(
    'ipmi_inlet_temperature_celsius',
    '.*(INLET|[Ii]nlet|AMBIENT|[Aa]mbient).*',
    'Temperature of the air that enters the node',
    'ambient_temperature',
  ),
  slices('mean', gauge('DCGM_FI_DEV_GPU_UTIL', GPU_USE, '%', 'gpu')),
  slices('mean', gauge('DCGM_FI_PROF_GR_ENGINE_ACTIVE', GPU_USE, 'fraction', 'gpu')),
  gpus('sum', gauge('DCGM_FI_DEV_POWER_USAGE', GPU_POWER, 'W', 'gpu_power')),
  gpus('sum', {
    ...gauge('DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION', GPU_POWER, 'W', 'gpu_power'),
    column: 'dcgm_energy_watts',
    counter: { factor: 1e-3, restless: true },
  }),
  slices('sum', gauge('DCGM_FI_DEV_FB_USED', GPU_MEMORY, 'MiB', 'gpu_memory')),
  gpus('max', gauge('DCGM_FI_DEV_GPU_TEMP', GPU_HEAT, '°C', 'gpu_temperature')),
  gpus('mean', gauge('nvidia_smi_utilization_gpu_ratio', GPU_USE, 'fraction', 'gpu')),
  gpus('sum', gauge('nvidia_smi_power_draw_watts', GPU_POWER, 'W', 'gpu_power')),
  gpus('sum', gauge('nvidia_smi_memory_used_bytes', GPU_MEMORY, 'B', 'gpu_memory')),
  gpus('mean', gauge('nvidia_gpu_duty_cycle', GPU_USE, '%', 'gpu')),
  gpus('sum', gauge('nvidia_gpu_power_usage_milliwatts', GPU_POWER, 'mW', 'gpu_power')),
];

/** A column that is the first of two others less the second. */
export const MEMORY_USED = {
  ...gauge('node_memory_used_bytes', 'Memory installed, less what is available', 'B', 'memory'),
  operands: [TOTAL, AVAILABLE],
};

/** Its label `nodename` names a node that is scraped by its address. */
export const UNAME = 'node_uname_info';
