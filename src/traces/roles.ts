/** For each unit that a metric may have: the unit in which it is read, and the factor that takes it there. */
type Units = Record<string, [unit: string, factor: number]>;

const WATTS: Units = { W: ['W', 1], mW: ['W', 1e-3], kW: ['W', 1e3] };
const CELSIUS: Units = { '°C': ['°C', 1] };
const PERCENT: Units = { '%': ['%', 1], fraction: ['%', 100] };
const SPACE: Units = { B: ['B', 1], KiB: ['B', 2 ** 10], MiB: ['B', 2 ** 20], GiB: ['B', 2 ** 30], ...PERCENT };

/** What a metric can measure, so that one analysis serves every format, with the units that it may come in. */
export const ROLES = {
  power: WATTS,
  cpu: { cores: ['cores', 1], centicores: ['cores', 0.01], ...PERCENT } as Units,
  memory: SPACE,
  gpu: PERCENT,
  cpu_power: WATTS,
  cpu_temperature: CELSIUS,
  core_temperature: CELSIUS,
  ambient_temperature: CELSIUS,
  gpu_power: WATTS,
  gpu_memory: SPACE,
  gpu_temperature: CELSIUS,
  slot_power: WATTS,
  slot_temperature: CELSIUS,
};

export type Role = keyof typeof ROLES;

export const ROLE_NAMES = Object.keys(ROLES) as Role[];

/** Such a role has a metric for each GPU slot, in order, and is read as a list. */
export function isPerSlot(role: Role): boolean {
  return role.startsWith('slot_');
}

/** A user's word that a metric has a role. */
export interface GivenRole {
  role: Role;
  metric: string;
  unit?: string | undefined;
}
