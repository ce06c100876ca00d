import { HOUR, TELEMETRY_START, TICK } from './calendar';
import type { Host } from './hardware';

/** Hours into the telemetry. */
type Period = [from: number, until: number];

/** No rows at all, by host or rack. */
const GAPS: Record<string, Period> = {
  r14: [8.25, 8.9],
  r10n7: [3, 5.5],
  r26n12: [15, 21],
  r27n20: [10, 10.2],
  r35n2: [12, 13.5],
};

/** Rows whose power, ambient and GPU readings are NULL, as in the study's raw telemetry. */
const BLIND_SPOTS: Record<string, Period> = {
  r12n5: [2, 9],
  r25n18: [14, 18],
  r29n4: [17, 19.5],
  r32n7: [6, 15],
};

/** A host's faults, each as its first tick and the tick after its last. */
export function faultsOf({ name, rack }: Host): { gap: number[]; blind: number[] } {
  const ticks = (faults: Record<string, Period>): number[] =>
    (faults[name] ?? faults[`r${rack}`])?.map((hours) => Math.round((TELEMETRY_START + hours * HOUR) / TICK)) ?? [0, 0];
  return { gap: ticks(GAPS), blind: ticks(BLIND_SPOTS) };
}
