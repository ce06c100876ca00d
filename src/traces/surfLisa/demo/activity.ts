import { DAY, HOUR, TELEMETRY_START, TICK } from './calendar';
import { faultsOf } from './faults';
import { hardwareRow, hosts, type Host } from './hardware';
import { recordsQuery } from './records';
import { LAG, SLOTS, type Spell } from './spells';

/** At full power, the part of the way from ambient to its limit that the card in each slot gets. */
const SLOT_HEAT = [0.85, 0.787, 0.88, 0.8];
const IDLE_HEAT = 0.13;

const typed = (type: string, names: string): [string, string][] => names.split(' ').map((name) => [name, type]);

const FIELDS = Object.fromEntries([
  ...typed('VARCHAR', 'node'),
  ...typed('BIGINT', 'host first until cards'),
  ...typed('DOUBLE', 'cores sockets tdp ram disk card_tdp card_limit card_ram'),
  ...typed('DOUBLE', 'load memory pause gpuMemory load1 load5 load15'),
  ...typed('BIGINT[]', 'gap blind'),
  ...typed('DOUBLE[]', 'duty heat'),
]);

function hostFields(host: Host): object {
  const row = hardwareRow(host);
  return {
    node: host.name,
    host: hosts.indexOf(host),
    cards: host.cards,
    cores: host.cores,
    sockets: host.sockets,
    tdp: row.cpu_tdp_total,
    ram: row.cpu_memory_bytes_total,
    disk: row.node_filesystem_size_bytes_total,
    card_tdp: host.gpu.tdp,
    card_limit: host.gpu.limit,
    card_ram: row.gpu_memory_bytes_per_card,
    ...faultsOf(host),
  };
}

const bySlot = (item: (slot: number) => string): string => SLOTS.map(item).join(',\n');

/** A reading on its way from where it stood before the spell to where the spell's work takes it. */
const trailing = (from: string, to: string, lag: number): string => `(${to} + (${from} - ${to}) * exp(-age / ${lag}))`;

/** From 0 to 1. One hash gives eight such numbers. */
const noise = (byte: number): string => `(((dice >> ${8 * byte}) & 255)::DOUBLE / 255)`;

function cardReadings(slot: number): string {
  const heat = `heat${slot} * (1.2 - 0.2 * heat${slot}) * (0.86 + 0.28 * quirk)`;
  const celsius = `ambient + (card_limit - ambient) * (${IDLE_HEAT} + (${SLOT_HEAT[slot]} - ${IDLE_HEAT}) * ${heat})`;
  const watts = `17 + 9 * quirk + ${noise(slot)} + (card_tdp - 20) * duty${slot}`;
  return `if(cards > ${slot}, ${watts}, NULL) AS watts${slot},
    if(cards > ${slot}, floor(0.5 + ${celsius}), NULL) AS celsius${slot}`;
}

/**
 * What hosts physically do at each tick, ordered by node and time. Noise is a hash of host and tick, and running
 * totals are of integers, so the result does not depend on how DuckDB divides the work.
 *
 * `quirk` sets a host apart from its twins and `jitter` a tick from its neighbours, both from 0 to 1. `seen` is 1, or
 * NULL in a blind spot. `pace` drops below 1 while jobs pause for I/O. `compute` and `io` drive the counters.
 */
export function activityQuery(spells: [Host, Spell[]][]): string {
  const rows = spells.flatMap(([host, list]) => {
    const fields = hostFields(host);
    return list.map((spell) => ({ ...fields, ...spell }));
  });
  return `
    WITH spells AS (${recordsQuery(rows, FIELDS)}),
    ticks AS (
      SELECT * EXCLUDE (duty, heat, gap, blind),
        ${bySlot((slot) => `duty[${slot + 1}] AS duty${slot}, heat[${slot + 1}] AS heat${slot}`)},
        gap[1] AS gap_from, gap[2] AS gap_until, blind[1] AS blind_from, blind[2] AS blind_until,
        (hash(host) % 1000)::DOUBLE / 1000 AS quirk,
        unnest(range(first, until)) AS tick
      FROM spells
    ),
    moments AS (
      SELECT *, (tick - first + 1)::DOUBLE AS age, hash(host * 100000000 + tick) AS dice,
        ${TICK} * if(tick = gap_until, gap_until - gap_from + 1, 1) AS elapsed,
        if(tick >= blind_from AND tick < blind_until, NULL, 1::DOUBLE) AS seen,
        if((tick + host * 7) % (50 + host % 70) < 4, 1 - pause, 1) AS pace
      FROM ticks
      WHERE NOT (tick >= gap_from AND tick < gap_until)
    ),
    work AS (
      SELECT node, host, tick, elapsed, seen, dice, quirk, cards, cores, sockets, tdp, ram, disk, card_tdp, card_limit,
        load * pace AS running, memory, gpuMemory * cards * card_ram AS card_bytes,
        ${trailing('load1', 'load', LAG.load1)} * pace AS recent,
        ${trailing('load5', 'load', LAG.load5)} AS load5, ${trailing('load15', 'load', LAG.load15)} AS load15,
        24 + quirk + 0.5 * cos((tick * ${TICK} - ${14 * HOUR}) * ${(2 * Math.PI) / DAY}) AS ambient,
        ${bySlot((slot) => `least(1, duty${slot} * pace * (0.9 + 0.16 * ${noise(slot)})) AS duty${slot}`)},
        ${bySlot((slot) => `${trailing(`heat${slot}`, `duty${slot}`, LAG.heat)} AS heat${slot}`)},
        (1 - pace) * load AS flushing
      FROM moments
    ),
    growth AS (
      SELECT *,
        -- The first busy core wakes the whole package.
        tdp * (0.1 + 0.22 * least(1, running) + (0.37 + 0.16 * quirk) * running / cores) * (0.97 + 0.06 * ${noise(4)})
          AS package_watts,
        floor(package_watts * elapsed * 100)::BIGINT AS centijoules,
        floor(elapsed * (1 + 10 * running) * (0.5 + ${noise(5)}))::BIGINT AS compute,
        floor(elapsed * (1 + 4 * running + 300 * flushing) * (0.5 + ${noise(6)}))::BIGINT AS io
      FROM work
    ),
    totals AS (
      SELECT *,
        (sum(centijoules) OVER so_far)::BIGINT AS centijoules_total,
        (sum(compute) OVER so_far)::BIGINT + 50 * uptime AS compute_total,
        (sum(io) OVER so_far)::BIGINT + 20 * uptime AS io_total
      FROM (SELECT *, ${10 * DAY} + host * 7919 AS uptime FROM growth)
      WINDOW so_far AS (PARTITION BY node ORDER BY tick ROWS UNBOUNDED PRECEDING)
      ORDER BY node, tick
    )
    SELECT *, ${TELEMETRY_START} - uptime AS boot, ${noise(7)} AS jitter,
      ${bySlot(cardReadings)},
      -- Fans and the power supply's meter trail the processors.
      0.1 + 0.22 * least(1, recent) + 0.43 * recent / cores AS warmth
    FROM totals`;
}
