version: 1
name: Alibaba 2018
meaning: Alibaba's cluster-trace-v2018, in which services and batch jobs share about 4,000 machines for eight days.
calendar: false
tables:
  - name: machine_meta
    meaning: A snapshot of a machine
    header: false
    columns:
      - { name: machine_id, type: VARCHAR, pattern: 'm_\d+' }
      - { name: time_stamp, type: BIGINT, unit: s, meaning: Since the trace began }
      - { name: failure_domain_1, type: INTEGER, meaning: One of 292 groups of machines that may fail together }
      - { name: failure_domain_2, type: VARCHAR, meaning: One of 20 such groups }
      - { name: cpu_num, type: INTEGER, unit: cores }
      - { name: mem_size, type: INTEGER, invalid: [-1, 101], meaning: Rescaled so that a machine has 100 }
      - { name: status, type: VARCHAR }
  - name: machine_usage
    meaning: A machine at an instant
    header: false
    columns:
      - { name: machine_id, type: VARCHAR, pattern: 'm_\d+' }
      - { name: time_stamp, type: DOUBLE, unit: s, meaning: Since the trace began }
      - { name: cpu_util_percent, type: INTEGER, unit: '%', role: cpu, invalid: [-1, 101], meaning: Of all its cores }
      - { name: mem_util_percent, type: INTEGER, unit: '%', role: memory, invalid: [-1, 101], meaning: With cache }
      - { name: mem_gps, type: DOUBLE, invalid: [-1, 101], meaning: 'Memory bandwidth, rescaled to 0-100' }
      - { name: mkpi, type: INTEGER, aliases: [mpki], meaning: 'Cache misses per 1,000 instructions' }
      - { name: net_in, type: DOUBLE, invalid: [-1, 101], meaning: 'Incoming traffic, rescaled to 0-100' }
      - { name: net_out, type: DOUBLE, invalid: [-1, 101], meaning: 'Outgoing traffic, rescaled to 0-100' }
      - { name: disk_io_percent, type: DOUBLE, unit: '%', invalid: [-1, 101] }
  - name: container_meta
    meaning: A snapshot of a service's container
    header: false
    columns:
      - { name: container_id, type: VARCHAR, pattern: 'c_\d+' }
      - { name: machine_id, type: VARCHAR, pattern: 'm_\d+' }
      - { name: time_stamp, type: BIGINT, unit: s, meaning: Since the trace began }
      - { name: app_du, type: VARCHAR, meaning: The service that it belongs to }
      - { name: status, type: VARCHAR }
      - { name: cpu_request, type: INTEGER, meaning: Hundredths of a core }
      - { name: cpu_limit, type: INTEGER, meaning: Hundredths of a core }
      - { name: mem_size, type: DOUBLE, invalid: [-1, 101], meaning: Percent of a machine's memory }
  - name: container_usage
    meaning: A container at an instant
    header: false
    columns:
      - { name: container_id, type: VARCHAR, pattern: 'c_\d+', meaning: Empty in some rows }
      - { name: machine_id, type: VARCHAR, pattern: 'm_\d+' }
      - { name: time_stamp, type: DOUBLE, unit: s, meaning: Since the trace began }
      - { name: cpu_util_percent, type: INTEGER, unit: '%', invalid: [-1, 101], meaning: Of its request }
      - { name: mem_util_percent, type: INTEGER, unit: '%', invalid: [-1, 101], meaning: Of its own memory }
      - { name: cpi, type: DOUBLE, meaning: Cycles per instruction }
      - { name: mem_gps, type: DOUBLE, invalid: [-1, 101], meaning: 'Memory bandwidth, rescaled to 0-100' }
      - { name: mpki, type: INTEGER, aliases: [mkpi], meaning: 'Cache misses per 1,000 instructions' }
      - { name: net_in, type: DOUBLE, invalid: [-1, 101], meaning: 'Incoming traffic, rescaled to 0-100' }
      - { name: net_out, type: DOUBLE, invalid: [-1, 101], meaning: 'Outgoing traffic, rescaled to 0-100' }
      - { name: disk_io_percent, type: DOUBLE, unit: '%', invalid: [-1, 101] }
  - name: batch_task
    meaning: A task of a batch job, in its last known state
    header: false
    key: [job_name, task_name]
    columns:
      - { name: task_name, type: VARCHAR, meaning: 'Its number in the job, then those of the tasks that it waits for' }
      - { name: instance_num, type: INTEGER }
      - { name: job_name, type: VARCHAR, pattern: 'j_\d+' }
      - { name: task_type, type: VARCHAR, meaning: One of 12 undocumented codes }
      - { name: status, type: VARCHAR, meaning: Terminated means success }
      - {
          name: start_time,
          type: BIGINT,
          unit: s,
          invalid: [0],
          meaning: 'When it was registered, not when work began',
        }
      - { name: end_time, type: BIGINT, unit: s, invalid: [0], meaning: 'While it is Running, the last update' }
      - { name: plan_cpu, type: DOUBLE, meaning: 'Hundredths of a core, for each instance' }
      - {
          name: plan_mem,
          type: DOUBLE,
          invalid: [-1, 101],
          meaning: "Percent of a machine's memory, for each instance",
        }
  - name: batch_instance
    meaning: An attempt to run one instance of a task
    header: false
    key: [job_name, task_name, instance_name, seq_no]
    columns:
      - { name: instance_name, type: VARCHAR, pattern: 'ins_\d+' }
      - { name: task_name, type: VARCHAR }
      - { name: job_name, type: VARCHAR, pattern: 'j_\d+' }
      - { name: task_type, type: VARCHAR, meaning: One of 12 undocumented codes }
      - { name: status, type: VARCHAR, meaning: Terminated means success }
      - { name: start_time, type: BIGINT, unit: s, invalid: [0] }
      - { name: end_time, type: BIGINT, unit: s, invalid: [0], meaning: 'While it is Running, the last update' }
      - { name: machine_id, type: VARCHAR, pattern: 'm_\d+' }
      - { name: seq_no, type: INTEGER, meaning: 'Which attempt this is, from 1' }
      - { name: total_seq_no, type: INTEGER, meaning: How many attempts there were }
      - { name: cpu_avg, type: DOUBLE, meaning: Hundredths of a core }
      - { name: cpu_max, type: DOUBLE, meaning: Hundredths of a core }
      - { name: mem_avg, type: DOUBLE, invalid: [-1, 101], meaning: Percent of a machine's memory }
      - { name: mem_max, type: DOUBLE, invalid: [-1, 101], meaning: Percent of a machine's memory }

relationships:
  - { from: batch_instance, columns: [job_name, task_name], to: batch_task }

views:
  - name: machines
    meaning: A machine, as its latest snapshots have it
    sql: |
      SELECT machine_id, arg_max(COLUMNS(* EXCLUDE (machine_id, time_stamp)), time_stamp), min(time_stamp) AS first_seen
      FROM (
        -- Some copies were saved with 17.0 for 17.
        SELECT machine_id, time_stamp, failure_domain_1, regexp_replace(failure_domain_2, '\.0$', '') AS failure_domain_2,
          cpu_num, mem_size, status
        FROM machine_meta)
      GROUP BY machine_id
  - name: containers
    meaning: A container, from a snapshot in which it is not stopped to the next in which it is
    sql: |
      SELECT container_id, machine_id, max(app_du) AS app_du, arg_max(status, time_stamp) AS status,
        min(time_stamp) FILTER (NOT stopped) AS start_time, min(time_stamp) FILTER (stopped) AS end_time,
        arg_max(cpu_request, time_stamp) / 100 AS planned_cores, arg_max(mem_size, time_stamp) AS mem_size
      FROM (
        SELECT *, status IS NOT DISTINCT FROM 'stopped' AS stopped,
          count(*) FILTER (status = 'stopped') OVER (PARTITION BY container_id, machine_id
            ORDER BY time_stamp, status = 'stopped' ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS stops
        FROM container_meta)
      GROUP BY container_id, machine_id, stops
      HAVING stops = 0 OR NOT bool_and(stopped)
  - name: container_cores
    meaning: A row of container_usage, in cores
    sql: |
      SELECT container_id, machine_id, time_stamp, app_du, planned_cores, cpu_util_percent / 100 * planned_cores AS used_cores
      FROM container_usage
      LEFT JOIN (
        SELECT container_id, max(app_du) AS app_du, arg_max(cpu_request, time_stamp) / 100 AS planned_cores
        FROM container_meta GROUP BY container_id) USING (container_id)
  - name: attempts
    meaning: A row of batch_instance, with its task's plan
    sql: |
      SELECT attempt.*, plan_cpu / 100 AS planned_cores, cpu_avg / 100 AS used_cores, plan_mem,
        CASE WHEN end_time >= start_time THEN end_time - start_time END AS seconds,
        seq_no > 1 AS is_retry, seq_no < total_seq_no AS was_retried,
        cpu_avg > cpu_max OR mem_avg > mem_max AS mean_over_max
      FROM batch_instance attempt
      LEFT JOIN (SELECT job_name, task_name, max(plan_cpu) AS plan_cpu, max(plan_mem) AS plan_mem FROM batch_task GROUP BY ALL)
        USING (job_name, task_name)
  - name: task_names
    meaning: What a task's name says
    sql: |
      SELECT job_name, task_name,
        try_cast(regexp_extract(task_name, '^[A-Za-z](\d+)(_|$)', 1) AS INTEGER) AS number,
        -- Names are cut at 50 characters, so the last piece may be part of a number.
        number IS NOT NULL AND length(task_name) = 50 AS is_cut,
        list_sort(list_distinct([
          try_cast(piece AS INTEGER) FOR piece IN string_split(task_name, '_')[2:if(is_cut, -2, -1)]
          IF number IS NOT NULL AND regexp_full_match(piece, '\d+')])) AS parent_numbers
      FROM (SELECT DISTINCT job_name, task_name FROM batch_task)
  - name: task_edges
    meaning: A task waits for a parent. parent_name is NULL if the parent has no row
    sql: |
      SELECT child.job_name, parent.task_name AS parent_name, child.task_name, parent_number, child.is_cut
      FROM (SELECT job_name, task_name, is_cut, unnest(parent_numbers) AS parent_number FROM task_names) child
      LEFT JOIN task_names parent ON parent.job_name = child.job_name AND parent.number = child.parent_number
  - name: task_graph
    meaning: A task's place in its job. depth is NULL in and after a cycle
    sql: |
      WITH RECURSIVE
      edges AS MATERIALIZED (SELECT job_name, parent_name, task_name FROM task_edges WHERE parent_name IS NOT NULL),
      recorded AS MATERIALIZED (
        SELECT job_name, task_name, max(status) AS status, min(start_time) AS start_time, max(end_time) AS end_time
        FROM batch_task GROUP BY ALL),
      -- A task is registered long before it can work, so its own time starts when its last parent ends.
      tasks AS MATERIALIZED (
        SELECT recorded.*, count(*) OVER (PARTITION BY job_name) AS size,
          CASE WHEN end_time >= start_time THEN end_time - start_time END AS seconds,
          CASE WHEN end_time >= start_time THEN greatest(0, end_time - greatest(start_time, ready)) END AS own_seconds
        FROM recorded
        LEFT JOIN (
          SELECT edges.job_name, edges.task_name, max(end_time) AS ready
          FROM edges JOIN recorded ON recorded.job_name = edges.job_name AND recorded.task_name = parent_name
          GROUP BY ALL) USING (job_name, task_name)),
      steps AS MATERIALIZED (
        SELECT job_name, parent_name, task_name, size, coalesce(own_seconds, 0) AS weight FROM edges JOIN tasks USING (job_name, task_name)),
      -- For each number of tasks, the longest chain of that many that ends in a task. Only a cycle outgrows the job.
      chains(job_name, task_name, links, total, previous) AS (
        SELECT job_name, task_name, 1, coalesce(own_seconds, 0), NULL::VARCHAR FROM tasks
        UNION ALL
        SELECT steps.job_name, steps.task_name, links + 1, max(total + weight), arg_max(parent_name, (total, parent_name))
        FROM chains JOIN steps ON steps.job_name = chains.job_name AND parent_name = chains.task_name
        WHERE links <= size GROUP BY steps.job_name, steps.task_name, links),
      reached AS MATERIALIZED (
        SELECT job_name, task_name, max(links) AS links, max({total: total, links: links, previous: previous}) AS best
        FROM chains GROUP BY ALL),
      critical(job_name, task_name) AS (
        SELECT job_name, arg_max(task_name, (best, task_name)) FROM reached GROUP BY job_name HAVING max(links) <= count(*)
        UNION ALL
        SELECT job_name, best.previous FROM critical JOIN reached USING (job_name, task_name) WHERE best.previous IS NOT NULL)
      SELECT job_name, task_name, status, start_time, end_time, seconds, own_seconds,
        CASE WHEN links <= size THEN links END AS depth, coalesce(marked, false) AS is_critical
      FROM tasks JOIN reached USING (job_name, task_name)
      LEFT JOIN (SELECT *, true AS marked FROM critical) USING (job_name, task_name)
  - name: job_graphs
    meaning: A batch job's graph of tasks
    sql: |
      SELECT job_name, tasks, coalesce(edges, 0) AS edges, coalesce(missing_parents, 0) AS missing_parents,
        coalesce(cut_names, 0) AS cut_names, is_cyclic, longest_chain, critical_path, critical_seconds
      FROM (
        SELECT job_name, count(*) AS tasks, count(depth) < count(*) AS is_cyclic,
          CASE WHEN NOT is_cyclic THEN max(depth) END AS longest_chain,
          list(task_name ORDER BY depth) FILTER (is_critical) AS critical_path,
          CASE WHEN count(own_seconds) = count(*) THEN sum(own_seconds) FILTER (is_critical)::BIGINT END AS critical_seconds
        FROM task_graph GROUP BY job_name)
      LEFT JOIN (
        SELECT job_name, count(parent_name) AS edges, count(*) - count(parent_name) AS missing_parents
        FROM task_edges GROUP BY job_name) USING (job_name)
      LEFT JOIN (SELECT job_name, count(*) AS cut_names FROM task_names WHERE is_cut GROUP BY job_name) USING (job_name)

model:
  jobs:
    from: |
      WITH parts AS (
        SELECT job_name, status, start_time, end_time, 1 AS tasks FROM batch_task
        UNION ALL
        -- A job that has no task row is known by its instances. An attempt that was retried decides nothing.
        SELECT job_name, CASE WHEN (seq_no < total_seq_no) IS NOT TRUE THEN status END, start_time, end_time, NULL
        FROM batch_instance ANTI JOIN (SELECT DISTINCT job_name FROM batch_task) USING (job_name))
      SELECT job_name AS name, 'batch' AS workload, sum(tasks)::INTEGER AS tasks, min(start_time) AS began,
        CASE WHEN (max(end_time) < began) IS NOT TRUE THEN max(end_time) END AS ended,
        CASE
          WHEN bool_or(status = 'Failed') THEN 'FAILED'
          WHEN bool_and(status = 'Terminated') THEN 'COMPLETED'
          WHEN bool_and(status IN ('Waiting', 'Ready')) THEN 'PENDING'
          WHEN bool_or(status IN ('Running', 'Waiting', 'Ready')) THEN 'RUNNING'
          WHEN bool_or(status IN ('Interrupted', 'Cancelled')) THEN 'CANCELLED'
          ELSE min(status) FILTER (status <> 'Terminated')
        END AS outcome
      FROM parts GROUP BY job_name
      UNION ALL
      SELECT coalesce(app_du, container_id), 'service', NULL, min(start_time),
        CASE WHEN count(end_time) = count(*) THEN max(end_time) END, if(count(end_time) = count(*), 'COMPLETED', 'RUNNING')
      FROM containers GROUP BY 1
    job_id: name
    start_time: began
    end_time: ended
    state: outcome
  allocations:
    from: |
      SELECT job_name, machine_id, start_time, end_time, status = 'Running' AS is_running, planned_cores,
        task_name, instance_name, seq_no, was_retried, status, used_cores
      FROM attempts
      UNION ALL BY NAME
      SELECT coalesce(app_du, container_id) AS job_name, machine_id, start_time, end_time, true AS is_running, planned_cores,
        container_id, status
      FROM containers
    job: job_name
    node: machine_id
    start_time: start_time
    end_time: end_time
    running: is_running
    cores: planned_cores
  nodes: { from: machines, node: machine_id, cores: cpu_num }
  samples: { from: machine_usage, node: machine_id, timestamp: time_stamp }
