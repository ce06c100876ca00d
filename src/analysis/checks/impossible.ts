import type { Runner } from '../../engine/runner';

/** What no machine gives, by the unit that a role is read in. A failed sensor often reports 0 W, 255 °C or 65535 W. */
const BOUNDS: Record<string, [low: number, high: number]> = {
  W: [0, 50_000],
  '%': [0, 101],
  '°C': [-40, 150],
  B: [0, Infinity],
  cores: [0, 100_000],
};

/** A finding for each role that has readings out of bounds. */
export async function impossibleReadings(
  db: Runner,
  roleColumns: string[],
): Promise<[count: number, detail: string][]> {
  const roles = await db.rows<{ name: string; role: string; unit: string }>(
    "SELECT name, role, role_unit AS unit FROM hpcnb.metrics WHERE role NOT LIKE 'slot%' ORDER BY role",
  );
  const checked = roles.flatMap(({ name, role, unit }) => {
    const [low, high] = BOUNDS[unit] ?? [];
    // A node that answers draws power; a part of it may draw none.
    const test = `${role} ${role === 'power' ? '<=' : '<'} ${low} OR (${role} > '${high}'::DOUBLE AND NOT isnan(${role}))`;
    return low === undefined ? [] : { name, role, unit, test };
  });
  if (checked.length === 0) return [];
  const found = await db.rows<{ place: number; count: number; example: string; value: number }>(`
    SELECT place, count(*) AS count, min(node || ' at ' || "timestamp") AS example, arg_min(value, node || ' at ' || "timestamp") AS value
    FROM (
      SELECT node, "timestamp", unnest(range(${checked.length})) AS place,
        unnest([${checked.map(({ role, test }) => `if(${test}, ${role}, NULL)`).join(', ')}]) AS value
      FROM (SELECT node, "timestamp", ${roleColumns.join(', ')} FROM hpcnb.samples)
      WHERE ${checked.map(({ test }) => test).join(' OR ')})
    WHERE value IS NOT NULL GROUP BY place ORDER BY place`);
  return found.map(({ place, count, example, value }) => {
    const { name, unit } = checked[place] ?? {};
    return [
      count,
      `${name} has values that no machine gives, such as ${value} ${unit} on ${example}. They are used as they are.`,
    ];
  });
}
