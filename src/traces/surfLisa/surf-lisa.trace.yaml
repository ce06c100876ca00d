version: 1
name: SURF Lisa
meaning: The data set of Chu et al., ICPADS 2024. Its times are UTC, although the files do not say so.
timezone: UTC
tables:
  - name: slurm_table_cleaned
    meaning: A job
    key: [id]
    columns:
      - { name: id, type: INTEGER, meaning: Identifies the job }
      - { name: submit_date, type: TIMESTAMP, meaning: 'When the job entered the queue, in UTC' }
      - { name: start_date, type: TIMESTAMP, meaning: 'When the job began, in UTC' }
      - { name: end_date, type: TIMESTAMP, meaning: 'When the job ended, in UTC' }
      - name: node
        type: VARCHAR
        meaning: Its hosts as a Slurm host list, or "None assigned" if it never ran
      - { name: nodetypes, type: VARCHAR, meaning: The partition that it was sent to }
      - { name: numnodes, type: INTEGER, meaning: How many nodes it had }
      - { name: numcores, type: INTEGER, meaning: 'How many cores it had, on all its nodes together' }
      - { name: state, type: VARCHAR, meaning: "How it ended, in Slurm's words" }
  - name: prom_table_cleaned
    meaning: A node at a tick
    key: [node, timestamp]
    columns:
      - { name: id, type: 'DECIMAL(20,0)', meaning: Identifies the sample; says nothing about its time }
      - { name: timestamp, type: TIMESTAMP, meaning: 'The 30 s tick at which the node was read, in UTC' }
      - { name: node, type: VARCHAR, meaning: 'The host, named after its rack and slot' }
      - name: node_time_seconds
        type: DOUBLE
        unit: s
        meaning: The node's own clock as epoch time, to six digits
      - { name: node_load15, type: DOUBLE, meaning: 'Load, averaged over 15 minutes' }
      - { name: node_power_usage, type: DOUBLE, unit: W, role: power, meaning: Power drawn by the whole node }
      - { name: up, type: DOUBLE, meaning: 1 when the node answered the scrape }
      - { name: node_netstat_Tcp_OutSegs, type: DOUBLE, meaning: TCP segments sent since boot }
      - { name: node_netstat_Tcp_InErrs, type: DOUBLE, meaning: Faulty TCP segments received since boot }
      - { name: node_context_switches_total, type: DOUBLE, meaning: Context switches since boot }
      - { name: node_load5, type: DOUBLE, meaning: 'Load, averaged over 5 minutes' }
      - name: node_load1
        type: DOUBLE
        unit: cores
        role: cpu
        meaning: Load, averaged over 1 minute; may exceed the number of cores
      - { name: node_memory_Active_bytes, type: DOUBLE, unit: B, role: memory, meaning: Memory in recent use }
      - { name: node_netstat_Tcp_RetransSegs, type: DOUBLE, meaning: TCP segments sent again since boot }
      - { name: node_netstat_Udp_InErrors, type: DOUBLE, meaning: Undeliverable UDP datagrams since boot }
      - { name: node_memory_Dirty_bytes, type: DOUBLE, unit: B, meaning: Memory waiting to be written to disk }
      - name: node_ambient_temp
        type: DOUBLE
        unit: °C
        role: ambient_temperature
        meaning: Temperature of the air around the node
      - { name: node_netstat_Icmp_InMsgs, type: DOUBLE, meaning: ICMP messages received since boot }
      - { name: node_netstat_Udp_InDatagrams, type: DOUBLE, meaning: UDP datagrams received since boot }
      - { name: node_intr_total, type: DOUBLE, meaning: Interrupts since boot }
      - { name: node_netstat_Tcp_InSegs, type: DOUBLE, meaning: TCP segments received since boot }
      - name: node_memory_Percpu_bytes
        type: DOUBLE
        unit: B
        meaning: Memory held by the kernel's per-CPU allocator
      - name: node_boot_time_seconds
        type: DOUBLE
        unit: s
        meaning: The last boot as epoch time, to six digits
      - { name: node_netstat_Udp_OutDatagrams, type: DOUBLE, meaning: UDP datagrams sent since boot }
      - { name: node_netstat_Icmp_InErrors, type: DOUBLE, meaning: Faulty ICMP messages received since boot }
      - { name: node_procs_blocked, type: DOUBLE, meaning: Processes waiting for I/O }
      - { name: node_netstat_Icmp_OutMsgs, type: DOUBLE, meaning: ICMP messages sent since boot }
      - { name: node_memory_MemFree_bytes, type: DOUBLE, unit: B, meaning: Memory not used for anything }
      - { name: node_procs_running, type: DOUBLE, meaning: Processes running or ready to run }
      - { name: node_forks_total, type: DOUBLE, meaning: Processes created since boot }
      - name: node_hwmon_temp_celsius_min
        type: DOUBLE
        unit: °C
        meaning: 'CPU core temperature: lowest on the node'
      - name: node_hwmon_temp_celsius_mean
        type: DOUBLE
        unit: °C
        meaning: 'CPU core temperature: mean on the node'
      - name: node_hwmon_temp_celsius_max
        type: DOUBLE
        unit: °C
        role: core_temperature
        meaning: 'CPU core temperature: highest on the node'
      - name: node_filesystem_avail_bytes_sum
        type: DOUBLE
        unit: B
        meaning: File system space that users can still fill
      - { name: node_filesystem_files_sum, type: DOUBLE, meaning: Inodes on all mounts }
      - name: node_network_transmit_bytes_total_sum
        type: DOUBLE
        unit: B
        meaning: Data sent, as a running total
      - { name: node_filesystem_device_error_sum, type: DOUBLE, meaning: Mounts that could not be read }
      - name: node_disk_written_bytes_total_sum
        type: DOUBLE
        unit: B
        meaning: Data written to disk, as a running total
      - name: node_filesystem_free_bytes_sum
        type: DOUBLE
        unit: B
        meaning: Free file system space, with the part kept for root
      - name: node_thermal_zone_temp_min
        type: DOUBLE
        unit: °C
        meaning: 'CPU package temperature: lowest on the node'
      - name: node_thermal_zone_temp_mean
        type: DOUBLE
        unit: °C
        meaning: 'CPU package temperature: mean on the node'
      - name: node_thermal_zone_temp_max
        type: DOUBLE
        unit: °C
        role: cpu_temperature
        meaning: 'CPU package temperature: highest on the node'
      - name: node_disk_read_bytes_total_sum
        type: DOUBLE
        unit: B
        meaning: Data read from disk, as a running total
      - name: nvidia_gpu_memory_used_bytes_sum
        type: DOUBLE
        unit: B
        role: gpu_memory
        meaning: GPU memory in use on all cards
      - name: nvidia_gpu_temperature_celsius_0
        type: DOUBLE
        unit: °C
        role: slot_temperature
        meaning: Temperature of the GPU in slot 0
      - name: nvidia_gpu_temperature_celsius_1
        type: DOUBLE
        unit: °C
        role: slot_temperature
        meaning: Temperature of the GPU in slot 1
      - name: nvidia_gpu_temperature_celsius_2
        type: DOUBLE
        unit: °C
        role: slot_temperature
        meaning: Temperature of the GPU in slot 2
      - name: nvidia_gpu_temperature_celsius_3
        type: DOUBLE
        unit: °C
        role: slot_temperature
        meaning: Temperature of the GPU in slot 3
      - name: nvidia_gpu_temperature_celsius_min
        type: DOUBLE
        unit: °C
        meaning: 'GPU temperature: lowest on the node'
      - name: nvidia_gpu_temperature_celsius_mean
        type: DOUBLE
        unit: °C
        meaning: 'GPU temperature: mean on the node'
      - name: nvidia_gpu_temperature_celsius_max
        type: DOUBLE
        unit: °C
        role: gpu_temperature
        meaning: 'GPU temperature: highest on the node'
      - { name: node_arp_entries_sum, type: DOUBLE, meaning: Entries in the ARP tables }
      - name: nvidia_gpu_fanspeed_percent_min
        type: DOUBLE
        unit: '%'
        meaning: 'GPU fan speed: lowest on the node'
      - name: nvidia_gpu_fanspeed_percent_mean
        type: DOUBLE
        unit: '%'
        meaning: 'GPU fan speed: mean on the node'
      - name: nvidia_gpu_fanspeed_percent_max
        type: DOUBLE
        unit: '%'
        meaning: 'GPU fan speed: highest on the node'
      - { name: node_filesystem_files_free_sum, type: DOUBLE, meaning: Unused inodes on all mounts }
      - name: nvidia_gpu_power_usage_milliwatts_0
        type: DOUBLE
        unit: mW
        role: slot_power
        meaning: Power drawn by the GPU in slot 0
      - name: nvidia_gpu_power_usage_milliwatts_1
        type: DOUBLE
        unit: mW
        role: slot_power
        meaning: Power drawn by the GPU in slot 1
      - name: nvidia_gpu_power_usage_milliwatts_2
        type: DOUBLE
        unit: mW
        role: slot_power
        meaning: Power drawn by the GPU in slot 2
      - name: nvidia_gpu_power_usage_milliwatts_3
        type: DOUBLE
        unit: mW
        role: slot_power
        meaning: Power drawn by the GPU in slot 3
      - name: nvidia_gpu_power_usage_milliwatts_min
        type: DOUBLE
        unit: mW
        meaning: 'GPU power: lowest on the node'
      - name: nvidia_gpu_power_usage_milliwatts_sum
        type: DOUBLE
        unit: mW
        role: gpu_power
        meaning: 'GPU power: total on the node'
      - name: nvidia_gpu_power_usage_milliwatts_mean
        type: DOUBLE
        unit: mW
        meaning: 'GPU power: mean on the node'
      - name: nvidia_gpu_power_usage_milliwatts_max
        type: DOUBLE
        unit: mW
        meaning: 'GPU power: highest on the node'
      - { name: node_filesystem_size_bytes_sum, type: DOUBLE, unit: B, meaning: Size of all mounts }
      - name: node_disk_writes_completed_total_sum
        type: DOUBLE
        meaning: Disk writes finished, as a running total
      - { name: nvidia_gpu_duty_cycle_min, type: DOUBLE, unit: '%', meaning: 'GPU utilisation: lowest on the node' }
      - name: nvidia_gpu_duty_cycle_mean
        type: DOUBLE
        unit: '%'
        role: gpu
        meaning: 'GPU utilisation: mean on the node'
      - name: nvidia_gpu_duty_cycle_max
        type: DOUBLE
        unit: '%'
        meaning: 'GPU utilisation: highest on the node'
      - { name: node_network_transmit_packets_total_sum, type: DOUBLE, meaning: 'Packets sent, as a running total' }
      - { name: node_udp_queues_sum, type: DOUBLE, unit: B, meaning: Data waiting in UDP queues }
      - name: node_network_receive_bytes_total_sum
        type: DOUBLE
        unit: B
        meaning: Data received, as a running total
      - name: node_network_receive_packets_total_sum
        type: DOUBLE
        meaning: Packets received, as a running total
      - name: node_network_receive_multicast_total_sum
        type: DOUBLE
        meaning: Multicast packets received, as a running total
      - { name: node_disk_io_now_sum, type: DOUBLE, meaning: Disk operations under way }
      - name: node_rapl_package_joules_total_sum
        type: DOUBLE
        unit: J
        meaning: Energy used by the CPU packages, as a running total
      - name: node_network_receive_drop_total_sum
        type: DOUBLE
        meaning: Incoming packets dropped, as a running total
      - name: timestamp_seconds
        type: BIGINT
        unit: s
        meaning: The tick as epoch time; two hours early in part of the real data
      - name: node_network_transmit_bytes_total_sum_delta
        type: DOUBLE
        unit: B
        meaning: Data sent since the node's previous sample
      - name: node_disk_written_bytes_total_sum_delta
        type: DOUBLE
        unit: B
        meaning: Data written to disk since the node's previous sample
      - name: node_disk_read_bytes_total_sum_delta
        type: DOUBLE
        unit: B
        meaning: Data read from disk since the node's previous sample
      - name: node_disk_writes_completed_total_sum_delta
        type: DOUBLE
        meaning: Disk writes finished since the node's previous sample
      - name: node_network_transmit_packets_total_sum_delta
        type: DOUBLE
        meaning: Packets sent since the node's previous sample
      - name: node_network_receive_bytes_total_sum_delta
        type: DOUBLE
        unit: B
        meaning: Data received since the node's previous sample
      - name: node_network_receive_packets_total_sum_delta
        type: DOUBLE
        meaning: Packets received since the node's previous sample
      - name: node_network_receive_multicast_total_sum_delta
        type: DOUBLE
        meaning: Multicast packets received since the node's previous sample
      - name: node_rapl_package_joules_total_sum_delta
        type: DOUBLE
        unit: J
        meaning: Energy used by the CPU packages since the node's previous sample
      - name: node_network_receive_drop_total_sum_delta
        type: DOUBLE
        meaning: Incoming packets dropped since the node's previous sample
      - { name: timestamp_seconds_delta, type: FLOAT, unit: s, meaning: Time since the node's previous sample }
      - name: node_rapl_package_power_sum
        type: DOUBLE
        unit: W
        role: cpu_power
        meaning: Mean power of the CPU packages since the node's previous sample
      - name: gpu_node
        type: INTEGER
        meaning: 1 if the host has GPUs; otherwise 0, as are all its GPU metrics
  - name: node_hardware_info
    meaning: A node
    key: [node]
    columns:
      - { name: node, type: VARCHAR, meaning: 'The host, named after its rack and slot' }
      - { name: cpu_model, type: VARCHAR, meaning: The model of its Xeon processors }
      - { name: cpu_core_count_per_socket, type: BIGINT, meaning: Cores in one processor }
      - { name: cpu_threads_per_core, type: BIGINT, meaning: Hardware threads in one core }
      - { name: cpu_tdp_per_socket, type: DOUBLE, unit: W, meaning: Thermal design power of one processor }
      - name: cpu_t_case_max
        type: DOUBLE
        unit: °C
        meaning: Highest temperature allowed for a processor's case
      - { name: cpu_per_core_temp_max, type: DOUBLE, unit: °C, meaning: Highest temperature allowed for a core }
      - { name: cpu_count, type: BIGINT, meaning: Processors in the node }
      - { name: cpu_core_count_total, type: BIGINT, meaning: Cores in the node }
      - { name: cpu_memory_bytes_total, type: DOUBLE, unit: B, meaning: Main memory }
      - { name: cpu_tdp_total, type: DOUBLE, unit: W, meaning: Thermal design power of all processors }
      - { name: node_filesystem_size_bytes_total, type: DOUBLE, unit: B, meaning: Size of all mounts }
      - name: gpu_model
        type: VARCHAR
        meaning: The model of its GPUs, or "n/a", in which case the GPU figures are 0
      - { name: gpu_memory_bytes_per_card, type: DOUBLE, unit: B, meaning: Memory of one GPU }
      - { name: gpu_tdp_per_card, type: DOUBLE, unit: W, meaning: Thermal design power of one GPU }
      - { name: gpu_temp_max, type: DOUBLE, unit: °C, meaning: Highest temperature allowed for a GPU }
      - { name: gpu_count, type: BIGINT, meaning: GPUs in the node }
      - { name: gpu_memory_bytes_total, type: DOUBLE, unit: B, meaning: Memory of all GPUs }
      - { name: gpu_tdp_total, type: DOUBLE, unit: W, meaning: Thermal design power of all GPUs }
relationships:
  - from: prom_table_cleaned
    columns: [node]
    to: node_hardware_info
model:
  jobs:
    from: slurm_table_cleaned
    job_id: id
    submit_time: submit_date
    start_time: start_date
    end_time: end_date
    state: state
    partition: nodetypes
    node_count: numnodes
    cores: numcores
    host_list: node
  samples:
    from: prom_table_cleaned
    node: node
    timestamp: timestamp
  nodes:
    from: node_hardware_info
    node: node
    cores: cpu_core_count_total::INTEGER
    gpus: gpu_count::INTEGER
