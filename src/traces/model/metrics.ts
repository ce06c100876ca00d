import type { Column } from '../../engine/runner';
import { identifier, isNumeric, literal } from '../../engine/sql';
import { isPerSlot, ROLE_NAMES, ROLES, type GivenRole, type Role } from '../roles';
import type { ColumnSchema } from '../schema/types';

/** Names that can only mean the whole node. CPU or GPU power lies inside it, so it is never taken instead. */
const NODE_POWER =
  /^(node[ _]?|system[ _]?)?(power([ _]?(usage|consumption|draw))?([ _(]*(k?w|(milli|kilo)?watts)\)?)?|watts)$/i;

/** A metric in one role. */
interface Holder {
  role: Role;
  metric: string;
  unit: string;
}

/** The numeric columns of `samples`, with the roles that the user, their format or a plain name gives them. */
export class Metrics {
  private readonly names: string[];
  private readonly holders: Holder[];

  constructor(
    columns: Column[],
    private readonly schema: readonly ColumnSchema[],
    given: GivenRole[],
  ) {
    this.names = columns.filter(isNumeric).map(({ name }) => name);
    const tagged = this.names.flatMap((metric) => {
      const role = this.described(metric)?.role;
      return role ? { role, metric } : [];
    });
    const [named, ...rivals] = this.names.filter((name) => NODE_POWER.test(name));
    const plain: GivenRole[] = named && rivals.length === 0 ? [{ role: 'power', metric: named }] : [];
    this.holders = ROLE_NAMES.flatMap((role) => {
      const claims = [given, tagged, plain].map((each) => each.filter((claim) => claim.role === role));
      const chosen = claims.find(({ length }) => length > 0) ?? [];
      if (chosen.length > 1 && !isPerSlot(role))
        throw new Error(`The role ${role} takes one metric, not ${chosen.map(({ metric }) => metric).join(' and ')}.`);
      return chosen.map((claim) => this.checked(claim));
    });
  }

  /** SQL over the columns of `samples` for a role's value, if a metric has that role. */
  read(role: Role): string | undefined {
    const values = this.holders
      .filter((holder) => holder.role === role)
      .map(({ metric, unit }) => {
        const factor = ROLES[role][unit]?.[1] ?? 1;
        const scale = factor < 1 ? ` / ${1 / factor}` : factor > 1 ? ` * ${factor}` : '';
        return `${identifier(metric)}::DOUBLE${scale}`;
      });
    return isPerSlot(role) && values.length > 0 ? `[${values.join(', ')}]` : values[0];
  }

  /** A select list with a column for every role, which is NULL where no metric has it. */
  roleColumns(): string[] {
    return ROLE_NAMES.map((role) => `${this.read(role) ?? `NULL::DOUBLE${isPerSlot(role) ? '[]' : ''}`} AS ${role}`);
  }

  /** The query behind the view `metrics`. */
  listing(): string {
    const rows = this.names.flatMap((name) => {
      const { unit, meaning } = this.described(name) ?? {};
      const held = this.holders.filter(({ metric }) => metric === name);
      return held.length > 0
        ? held.map(({ role, unit }) => [name, unit, role, ROLES[role][unit]?.[0], meaning])
        : [[name, unit, undefined, undefined, meaning]];
    });
    const columns = ['name', 'unit', 'role', 'role_unit', 'meaning'].map((column, index) => {
      const cells = rows.map((row) => (row[index] === undefined ? 'NULL' : literal(row[index])));
      return `unnest([${cells.join(', ')}]::VARCHAR[]) AS ${column}`;
    });
    return `SELECT ${columns.join(', ')}`;
  }

  private described(metric: string): ColumnSchema | undefined {
    return this.schema.find(({ name }) => name === metric);
  }

  private checked({ role, metric: asked, unit: stated }: GivenRole): Holder {
    const metric = this.names.find((name) => name.toLowerCase() === asked.toLowerCase());
    if (!metric)
      throw new Error(`The option ${role} names ${asked}, but the metrics are: ${this.names.join(', ') || 'none'}.`);
    const units = Object.keys(ROLES[role]);
    const unit = stated ?? this.described(metric)?.unit ?? evidentUnit(metric, units);
    if (unit && units.includes(unit)) return { role, metric, unit };
    throw new Error(
      `As ${role}, ${metric} must be in one of these units: ${units.join(', ')}. ` +
        `Say which, as in "roles: {${role}: ${metric} in ${units[0]}}".`,
    );
  }
}

/** Power is in watts unless its name says otherwise. Whether a number is an amount or a percentage is never guessed. */
function evidentUnit(metric: string, units: string[]): string | undefined {
  if (!units.includes('W')) return units.length === 1 ? units[0] : undefined;
  if (/joules|total_energy/i.test(metric)) return undefined;
  return /milliwatts/i.test(metric) ? 'mW' : /(kw|kilowatts)\)?$/i.test(metric) ? 'kW' : 'W';
}
