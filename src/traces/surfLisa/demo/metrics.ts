import { TELEMETRY_START, TICK } from './calendar';
import { SLOTS } from './spells';

/** SQL for each sample column, over the columns of `activityQuery`. */
type Metrics = Record<string, string>;

const whole = (value: string): string => `floor(${value} + 0.5)`;
const hundredths = (value: string): string => `${whole(`(${value}) * 100`)} / 100`;
const stepped = (value: string, step: number | string): string => `${whole(`(${value}) / ${step}`)} * ${step}`;

/** Sensors of one kind, which lie up to `range` °C apart under load. */
function spread(stem: string, hottest: string, range: number): Metrics {
  return {
    [`${stem}_min`]: `${whole(hottest)} - ${whole(`${range} * warmth`)}`,
    [`${stem}_mean`]: `${whole(hottest)} - ${whole(`${range} * warmth`)} / 2`,
    [`${stem}_max`]: whole(hottest),
  };
}

/** A card's readings and their summaries. As in the real table, a card that is not there reads 0. */
function cards(stem: string, reading: (slot: number) => string): Metrics {
  const readings = SLOTS.map((slot) => `if(cards > ${slot}, ${reading(slot)}, NULL)`);
  const sum = readings.map((value) => `coalesce(${value}, 0)`).join(' + ');
  const parts = {
    ...Object.fromEntries(readings.entries()),
    min: `least(${readings.join(', ')})`,
    max: `greatest(${readings.join(', ')})`,
    sum,
    mean: hundredths(`(${sum}) / greatest(cards, 1)`),
  };
  return Object.fromEntries(
    Object.entries(parts).map(([part, value]) => [`${stem}_${part}`, `if(cards > 0, seen * coalesce(${value}, 0), 0)`]),
  );
}

/** A counter that grows in step with one kind of activity. */
function counter(stem: string, activity: 'compute' | 'io', factor: number): Metrics {
  return {
    [`node_${stem}_total_sum`]: `${activity}_total * ${factor}`,
    [`node_${stem}_total_sum_delta`]: `${activity} * ${factor}`,
  };
}

const cardWatts = SLOTS.map((slot) => `coalesce(watts${slot}, 0)`).join(' + ');
const cpuWatts = '1.05 * (0.6 * package_watts + 0.4 * tdp * warmth)';
const usedDisk = stepped('3e10 + 4e10 * quirk + 2e11 * memory', 4096);

export const sampleMetrics: Metrics = {
  id: `host * 10000 + tick - ${TELEMETRY_START / TICK} + 1`,
  timestamp: `make_timestamp(tick * ${TICK * 1e6})`,
  timestamp_seconds: `tick * ${TICK}`,
  timestamp_seconds_delta: 'elapsed',
  node: 'node',
  gpu_node: 'cards > 0',
  up: '1',
  node_time_seconds: stepped(`tick * ${TICK}`, 1e4),
  node_boot_time_seconds: stepped('boot', 1e4),

  // The meters report in steps of 24 W on GPU hosts and 4 W elsewhere.
  node_power_usage: `seen * if(cards > 0,
      ${stepped(`265 + 100 * quirk + 16 * jitter + ${cpuWatts} + 1.1 * (${cardWatts})`, 24)},
      ${stepped(`21 + 3 * jitter + 20 * least(1, recent) + ${cpuWatts}`, 4)})`,
  node_rapl_package_power_sum: 'centijoules / 100 / elapsed',
  // A socket's counter starts again at 2^18 J.
  node_rapl_package_joules_total_sum: `centijoules_total % (sockets::BIGINT * ${2 ** 18 * 100}) / 100`,
  node_rapl_package_joules_total_sum_delta: 'centijoules / 100',
  node_ambient_temp: `seen * ${whole('ambient - 0.3')}`,
  ...spread('node_hwmon_temp_celsius', 'ambient + jitter + if(cards > 0, 17, 40) * (warmth - 0.04)', 9),
  ...spread('node_thermal_zone_temp', 'ambient + jitter + if(cards > 0, 18, 42) * (warmth - 0.04)', 4),

  node_load1: hundredths('recent * (0.99 + 0.03 * jitter) + 0.1 * jitter * jitter'),
  node_load5: hundredths('load5 + 0.02 + 0.03 * jitter'),
  node_load15: hundredths('load15 + 0.03'),
  node_procs_running: whole('running + 1 + 2 * jitter'),
  node_procs_blocked: 'flushing > 1',
  node_memory_Active_bytes: stepped('1.2e9 + 5e8 * quirk + ram * memory * (0.98 + 0.02 * jitter)', 1e6),
  node_memory_MemFree_bytes: stepped('ram * (0.94 - memory)', 1e6),
  node_memory_Dirty_bytes: `4096 * ${whole('2 + 6 * jitter + 200 * flushing')}`,
  node_memory_Percpu_bytes: stepped('cores * (5e5 + 1.5e6 * quirk)', 100),

  nvidia_gpu_memory_used_bytes_sum: `if(cards > 0, seen * ${stepped('card_bytes + cards * 4e6', 2 ** 20)}, 0)`,
  ...cards('nvidia_gpu_power_usage_milliwatts', (slot) => whole(`1000 * watts${slot}`)),
  ...cards('nvidia_gpu_temperature_celsius', (slot) => `celsius${slot}`),
  ...cards('nvidia_gpu_duty_cycle', (slot) => whole(`100 * duty${slot}`)),
  ...cards('nvidia_gpu_fanspeed_percent', (slot) => `greatest(41, 2 * celsius${slot} - 80)`),

  ...counter('network_transmit_bytes', 'io', 9100),
  ...counter('network_transmit_packets', 'io', 7),
  ...counter('network_receive_bytes', 'compute', 5300),
  ...counter('network_receive_packets', 'compute', 4),
  ...counter('network_receive_multicast', 'io', 0),
  ...counter('network_receive_drop', 'io', 0),
  ...counter('disk_written_bytes', 'io', 4096),
  ...counter('disk_writes_completed', 'io', 1),
  ...counter('disk_read_bytes', 'compute', 512),
  node_disk_io_now_sum: whole('flushing / 4'),
  node_filesystem_size_bytes_sum: 'disk',
  node_filesystem_free_bytes_sum: `disk - ${usedDisk}`,
  node_filesystem_avail_bytes_sum: `disk - ${usedDisk} - 53686272`,
  node_filesystem_files_sum: whole('disk / 8192'),
  node_filesystem_files_free_sum: whole('disk / 8192 - 5e5 - 1e5 * quirk'),
  node_filesystem_device_error_sum: '0',

  // The real ones keep six digits, so they seem to stand still between steps.
  node_context_switches_total: stepped('compute_total * 600', 1e6),
  node_intr_total: stepped('compute_total * 110', 1e5),
  node_forks_total: stepped('compute_total / 5', 100),
  node_netstat_Tcp_InSegs: stepped('compute_total * 3', 1e4),
  node_netstat_Tcp_OutSegs: stepped('io_total * 6', 1e4),
  node_netstat_Tcp_RetransSegs: whole('io_total / 2000'),
  node_netstat_Tcp_InErrs: '0',
  node_netstat_Udp_InDatagrams: whole(`(tick * ${TICK} - boot) / 300`),
  node_netstat_Udp_OutDatagrams: whole(`(tick * ${TICK} - boot) / 200`),
  node_netstat_Udp_InErrors: '0',
  node_netstat_Icmp_InMsgs: whole(`(tick * ${TICK} - boot) / 4000`),
  node_netstat_Icmp_OutMsgs: whole(`(tick * ${TICK} - boot) / 3900`),
  node_netstat_Icmp_InErrors: whole('200 * quirk'),
  node_arp_entries_sum: whole('223 + 119 * quirk'),
  node_udp_queues_sum: '0',
};
