import type { Role } from '../roles';
import type { ColumnSchema, TableSchema } from '../schema/types';

function column(name: string, type: string, meaning: string, unit?: string, role?: Role): ColumnSchema {
  return { name, type, meaning, ...(unit && { unit }), ...(role && { role }) };
}

function double(name: string, meaning: string, unit?: string, role?: Role): ColumnSchema {
  return column(name, 'DOUBLE', meaning, unit, role);
}

const STATISTICS = { min: 'lowest', sum: 'total', mean: 'mean', max: 'highest' };

/** The columns that summarise a metric over a node's sensors or cards. */
function summaries(
  stem: string,
  meaning: string,
  unit: string,
  roles: Partial<Record<keyof typeof STATISTICS, Role>> = {},
  statistics: (keyof typeof STATISTICS)[] = ['min', 'mean', 'max'],
): ColumnSchema[] {
  return statistics.map((key) =>
    double(`${stem}_${key}`, `${meaning}: ${STATISTICS[key]} on the node`, unit, roles[key]),
  );
}

function slots(stem: string, meaning: string, unit: string, role: Role): ColumnSchema[] {
  return [0, 1, 2, 3].map((slot) => double(`${stem}_${slot}`, `${meaning} in slot ${slot}`, unit, role));
}

/** A counter over all of a node's devices, and the column with its growth. */
function counter(stem: string, counted: string, unit?: string): { total: ColumnSchema; delta: ColumnSchema } {
  return {
    total: double(`node_${stem}_total_sum`, `${counted}, as a running total`, unit),
    delta: double(`node_${stem}_total_sum_delta`, `${counted} since the node's previous sample`, unit),
  };
}

const bytesSent = counter('network_transmit_bytes', 'Data sent', 'B');
const packetsSent = counter('network_transmit_packets', 'Packets sent');
const bytesReceived = counter('network_receive_bytes', 'Data received', 'B');
const packetsReceived = counter('network_receive_packets', 'Packets received');
const multicasts = counter('network_receive_multicast', 'Multicast packets received');
const drops = counter('network_receive_drop', 'Incoming packets dropped');
const bytesWritten = counter('disk_written_bytes', 'Data written to disk', 'B');
const bytesRead = counter('disk_read_bytes', 'Data read from disk', 'B');
const writes = counter('disk_writes_completed', 'Disk writes finished');
const packageEnergy = counter('rapl_package_joules', 'Energy used by the CPU packages', 'J');

export const jobTable: TableSchema = {
  name: 'slurm_table_cleaned',
  columns: [
    column('id', 'INTEGER', 'Identifies the job'),
    column('submit_date', 'TIMESTAMP', 'When the job entered the queue, in UTC'),
    column('start_date', 'TIMESTAMP', 'When the job began, in UTC'),
    column('end_date', 'TIMESTAMP', 'When the job ended, in UTC'),
    column('node', 'VARCHAR', 'Its hosts as a Slurm host list, or "None assigned" if it never ran'),
    column('nodetypes', 'VARCHAR', 'The partition that it was sent to'),
    column('numnodes', 'INTEGER', 'How many nodes it had'),
    column('numcores', 'INTEGER', 'How many cores it had, on all its nodes together'),
    column('state', 'VARCHAR', "How it ended, in Slurm's words"),
  ],
};

export const sampleTable: TableSchema = {
  name: 'prom_table_cleaned',
  columns: [
    column('id', 'DECIMAL(20,0)', 'Identifies the sample; says nothing about its time'),
    column('timestamp', 'TIMESTAMP', 'The 30 s tick at which the node was read, in UTC'),
    column('node', 'VARCHAR', 'The host, named after its rack and slot'),
    double('node_time_seconds', "The node's own clock as epoch time, to six digits", 's'),
    double('node_load15', 'Load, averaged over 15 minutes'),
    double('node_power_usage', 'Power drawn by the whole node', 'W', 'power'),
    double('up', '1 when the node answered the scrape'),
    double('node_netstat_Tcp_OutSegs', 'TCP segments sent since boot'),
    double('node_netstat_Tcp_InErrs', 'Faulty TCP segments received since boot'),
    double('node_context_switches_total', 'Context switches since boot'),
    double('node_load5', 'Load, averaged over 5 minutes'),
    double('node_load1', 'Load, averaged over 1 minute; may exceed the number of cores', 'cores', 'cpu'),
    double('node_memory_Active_bytes', 'Memory in recent use', 'B', 'memory'),
    double('node_netstat_Tcp_RetransSegs', 'TCP segments sent again since boot'),
    double('node_netstat_Udp_InErrors', 'Undeliverable UDP datagrams since boot'),
    double('node_memory_Dirty_bytes', 'Memory waiting to be written to disk', 'B'),
    double('node_ambient_temp', 'Temperature of the air around the node', '°C', 'ambient_temperature'),
    double('node_netstat_Icmp_InMsgs', 'ICMP messages received since boot'),
    double('node_netstat_Udp_InDatagrams', 'UDP datagrams received since boot'),
    double('node_intr_total', 'Interrupts since boot'),
    double('node_netstat_Tcp_InSegs', 'TCP segments received since boot'),
    double('node_memory_Percpu_bytes', "Memory held by the kernel's per-CPU allocator", 'B'),
    double('node_boot_time_seconds', 'The last boot as epoch time, to six digits', 's'),
    double('node_netstat_Udp_OutDatagrams', 'UDP datagrams sent since boot'),
    double('node_netstat_Icmp_InErrors', 'Faulty ICMP messages received since boot'),
    double('node_procs_blocked', 'Processes waiting for I/O'),
    double('node_netstat_Icmp_OutMsgs', 'ICMP messages sent since boot'),
    double('node_memory_MemFree_bytes', 'Memory not used for anything', 'B'),
    double('node_procs_running', 'Processes running or ready to run'),
    double('node_forks_total', 'Processes created since boot'),
    ...summaries('node_hwmon_temp_celsius', 'CPU core temperature', '°C', { max: 'core_temperature' }),
    double('node_filesystem_avail_bytes_sum', 'File system space that users can still fill', 'B'),
    double('node_filesystem_files_sum', 'Inodes on all mounts'),
    bytesSent.total,
    double('node_filesystem_device_error_sum', 'Mounts that could not be read'),
    bytesWritten.total,
    double('node_filesystem_free_bytes_sum', 'Free file system space, with the part kept for root', 'B'),
    ...summaries('node_thermal_zone_temp', 'CPU package temperature', '°C', { max: 'cpu_temperature' }),
    bytesRead.total,
    double('nvidia_gpu_memory_used_bytes_sum', 'GPU memory in use on all cards', 'B', 'gpu_memory'),
    ...slots('nvidia_gpu_temperature_celsius', 'Temperature of the GPU', '°C', 'slot_temperature'),
    ...summaries('nvidia_gpu_temperature_celsius', 'GPU temperature', '°C', { max: 'gpu_temperature' }),
    double('node_arp_entries_sum', 'Entries in the ARP tables'),
    ...summaries('nvidia_gpu_fanspeed_percent', 'GPU fan speed', '%'),
    double('node_filesystem_files_free_sum', 'Unused inodes on all mounts'),
    ...slots('nvidia_gpu_power_usage_milliwatts', 'Power drawn by the GPU', 'mW', 'slot_power'),
    ...summaries('nvidia_gpu_power_usage_milliwatts', 'GPU power', 'mW', { sum: 'gpu_power' }, [
      'min',
      'sum',
      'mean',
      'max',
    ]),
    double('node_filesystem_size_bytes_sum', 'Size of all mounts', 'B'),
    writes.total,
    ...summaries('nvidia_gpu_duty_cycle', 'GPU utilisation', '%', { mean: 'gpu' }),
    packetsSent.total,
    double('node_udp_queues_sum', 'Data waiting in UDP queues', 'B'),
    bytesReceived.total,
    packetsReceived.total,
    multicasts.total,
    double('node_disk_io_now_sum', 'Disk operations under way'),
    packageEnergy.total,
    drops.total,
    column('timestamp_seconds', 'BIGINT', 'The tick as epoch time; two hours early in part of the real data', 's'),
    ...[bytesSent, bytesWritten, bytesRead, writes, packetsSent].map(({ delta }) => delta),
    ...[bytesReceived, packetsReceived, multicasts, packageEnergy, drops].map(({ delta }) => delta),
    column('timestamp_seconds_delta', 'FLOAT', "Time since the node's previous sample", 's'),
    double(
      'node_rapl_package_power_sum',
      "Mean power of the CPU packages since the node's previous sample",
      'W',
      'cpu_power',
    ),
    column('gpu_node', 'INTEGER', '1 if the host has GPUs; otherwise 0, as are all its GPU metrics'),
  ],
};

export const hardwareTable: TableSchema = {
  name: 'node_hardware_info',
  columns: [
    column('node', 'VARCHAR', 'The host, named after its rack and slot'),
    column('cpu_model', 'VARCHAR', 'The model of its Xeon processors'),
    column('cpu_core_count_per_socket', 'BIGINT', 'Cores in one processor'),
    column('cpu_threads_per_core', 'BIGINT', 'Hardware threads in one core'),
    double('cpu_tdp_per_socket', 'Thermal design power of one processor', 'W'),
    double('cpu_t_case_max', "Highest temperature allowed for a processor's case", '°C'),
    double('cpu_per_core_temp_max', 'Highest temperature allowed for a core', '°C'),
    column('cpu_count', 'BIGINT', 'Processors in the node'),
    column('cpu_core_count_total', 'BIGINT', 'Cores in the node'),
    double('cpu_memory_bytes_total', 'Main memory', 'B'),
    double('cpu_tdp_total', 'Thermal design power of all processors', 'W'),
    double('node_filesystem_size_bytes_total', 'Size of all mounts', 'B'),
    column('gpu_model', 'VARCHAR', 'The model of its GPUs, or "n/a", in which case the GPU figures are 0'),
    double('gpu_memory_bytes_per_card', 'Memory of one GPU', 'B'),
    double('gpu_tdp_per_card', 'Thermal design power of one GPU', 'W'),
    double('gpu_temp_max', 'Highest temperature allowed for a GPU', '°C'),
    column('gpu_count', 'BIGINT', 'GPUs in the node'),
    double('gpu_memory_bytes_total', 'Memory of all GPUs', 'B'),
    double('gpu_tdp_total', 'Thermal design power of all GPUs', 'W'),
  ],
};
