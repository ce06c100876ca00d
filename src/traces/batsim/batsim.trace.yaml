version: 1
name: batsim
meaning: The results of the Batsim scheduling simulator, and the tables of batsim-py's monitors.
calendar: false

# The loader fills in `simulation` and `writer`, which depend on the files beside each one.
tables:
  - name: batsim_jobs
    meaning: A job that ran or was rejected.
    key: [simulation, workload_name, job_id]
    columns:
      - { name: job_id, type: VARCHAR, meaning: Unique within its workload. }
      - { name: workload_name, type: VARCHAR, optional: true }
      - { name: profile, type: VARCHAR, optional: true, meaning: What the job was simulated to do. }
      - { name: submission_time, type: DOUBLE, unit: s, min: 0 }
      - { name: requested_number_of_resources, type: INTEGER, aliases: [requested_number_of_processors], min: 0 }
      - { name: requested_time, type: DOUBLE, unit: s, optional: true, invalid: [-1], meaning: The walltime limit. }
      - { name: success, type: INTEGER, optional: true, values: [0, 1] }
      - name: final_state
        type: VARCHAR
        optional: true
        values: [COMPLETED_SUCCESSFULLY, COMPLETED_FAILED, COMPLETED_WALLTIME_REACHED, COMPLETED_KILLED, REJECTED]
      - { name: starting_time, type: DOUBLE, unit: s, optional: true, min: 0 }
      - { name: execution_time, type: DOUBLE, unit: s, min: 0, meaning: At least 1 if batsim-py wrote it. }
      - { name: finish_time, type: DOUBLE, unit: s, optional: true, min: 0 }
      - { name: waiting_time, type: DOUBLE, unit: s, min: 0 }
      - { name: turnaround_time, type: DOUBLE, unit: s, optional: true, min: 0 }
      - name: stretch
        type: DOUBLE
        optional: true
        meaning: Turnaround over runtime if Batsim wrote it, and waiting over walltime if batsim-py did.
      - name: allocated_resources
        type: VARCHAR
        aliases: [allocated_processors]
        meaning: Its hosts, as an interval set such as 0-2 7.
      - name: consumed_energy
        type: DOUBLE
        unit: J
        optional: true
        invalid: [-1]
        meaning: What its hosts drew while it ran, also for other jobs on them.
      - { name: metadata, type: VARCHAR, optional: true }
      - { name: simulation, type: VARCHAR, sql: file_path }
      - { name: file_row, type: BIGINT, sql: file_row }

  - name: batsim_schedule
    meaning: Batsim's summary of a run, or batsim-py's scheduler or simulation monitor.
    columns:
      - { name: makespan, type: DOUBLE, unit: s, min: 0 }
      - { name: max_slowdown, type: DOUBLE, optional: true }
      - { name: max_stretch, type: DOUBLE, optional: true }
      - { name: max_waiting_time, type: DOUBLE, unit: s }
      - { name: max_turnaround_time, type: DOUBLE, unit: s, optional: true }
      - name: mean_slowdown
        type: DOUBLE
        optional: true
        meaning: Batsim divides its means by nb_jobs, and batsim-py by nb_jobs_finished.
      - { name: mean_pp_slowdown, type: DOUBLE, optional: true, meaning: Only batsim-py writes it. }
      - { name: mean_stretch, type: DOUBLE, optional: true }
      - { name: mean_waiting_time, type: DOUBLE, unit: s }
      - { name: mean_turnaround_time, type: DOUBLE, unit: s, optional: true }
      - { name: nb_jobs, type: BIGINT, min: 0 }
      - { name: nb_jobs_finished, type: BIGINT, optional: true }
      - { name: nb_jobs_killed, type: BIGINT, optional: true, meaning: 'Finished without success, for any cause.' }
      - { name: nb_jobs_rejected, type: BIGINT, optional: true }
      - { name: nb_jobs_success, type: BIGINT, optional: true }
      - { name: success_rate, type: DOUBLE, optional: true, min: 0, max: 1 }
      - { name: time_idle, type: DOUBLE, unit: s, optional: true, meaning: Batsim omits each host's last stretch. }
      - { name: time_computing, type: DOUBLE, unit: s, optional: true }
      - { name: time_switching_off, type: DOUBLE, unit: s, optional: true }
      - { name: time_switching_on, type: DOUBLE, unit: s, optional: true }
      - { name: time_sleeping, type: DOUBLE, unit: s, optional: true }
      - { name: time_unavailable, type: DOUBLE, unit: s, optional: true }
      - { name: consumed_joules, type: DOUBLE, unit: J, optional: true, invalid: [0, -1] }
      - { name: energy_waste, type: DOUBLE, unit: J, optional: true }
      - { name: nb_switches, type: BIGINT, optional: true, meaning: batsim-py counts a shutdown as two. }
      - { name: nb_grouped_switches, type: BIGINT, optional: true }
      - { name: nb_machine_switches, type: BIGINT, optional: true }
      - { name: nb_computing_machines, type: BIGINT, optional: true, min: 0 }
      - { name: scheduling_time, type: DOUBLE, unit: s, optional: true, meaning: Real time. }
      - { name: simulation_time, type: DOUBLE, unit: s, optional: true, invalid: [-1], meaning: Real time. }
      - { name: batsim_version, type: VARCHAR, optional: true }
      - { name: simulation, type: VARCHAR, sql: file_path }
      - { name: writer, type: VARCHAR, sql: "'batsim'" }

  - name: batsim_hosts
    meaning: batsim-py's host monitor.
    columns:
      - { name: time_idle, type: DOUBLE, unit: s }
      - { name: time_computing, type: DOUBLE, unit: s }
      - { name: time_switching_off, type: DOUBLE, unit: s }
      - { name: time_switching_on, type: DOUBLE, unit: s }
      - { name: time_sleeping, type: DOUBLE, unit: s }
      - { name: consumed_joules, type: DOUBLE, unit: J, invalid: [0, -1] }
      - { name: energy_waste, type: DOUBLE, unit: J }
      - { name: nb_switches, type: BIGINT, meaning: A shutdown counts as two. }
      - { name: nb_computing_machines, type: BIGINT, min: 0 }
      - { name: simulation, type: VARCHAR, sql: file_path }
      - { name: writer, type: VARCHAR, sql: "'batsim-py'" }

  - name: batsim_real_exec_info
    meaning: What a run of Batsim 5 cost in real time and memory.
    columns:
      - { name: time_in_edc_seconds, type: DOUBLE, unit: s }
      - { name: time_in_simu_seconds, type: DOUBLE, unit: s }
      - { name: memory_VmHWM_kB, type: BIGINT, unit: kB, optional: true }
      - { name: memory_VmPeak_kB, type: BIGINT, unit: kB, optional: true }
      - { name: simulation, type: VARCHAR, sql: file_path }

  - name: batsim_machine_states
    meaning: How many hosts are in each state, until the next row.
    columns:
      - { name: time, type: DOUBLE, unit: s, min: 0 }
      - { name: nb_sleeping, type: INTEGER, min: 0 }
      - { name: nb_switching_on, type: INTEGER, min: 0 }
      - { name: nb_switching_off, type: INTEGER, min: 0 }
      - { name: nb_idle, type: INTEGER, min: 0 }
      - { name: nb_computing, type: INTEGER, min: 0 }
      - { name: nb_unavailable, type: INTEGER, optional: true, min: 0, meaning: Only batsim-py writes it. }
      - { name: simulation, type: VARCHAR, sql: file_path }
      - { name: file_row, type: BIGINT, sql: file_row }

  - name: batsim_pstate_changes
    meaning: Some hosts change their power state.
    columns:
      - { name: time, type: DOUBLE, unit: s, min: 0 }
      - { name: machine_id, type: VARCHAR, meaning: 'The hosts, as an interval set.' }
      - name: new_pstate
        type: INTEGER
        meaning: A state of the platform, or the start of a move into sleep (-2), into a computing state (-1) or elsewhere (-42).
      - { name: simulation, type: VARCHAR, sql: file_path }
      - { name: file_row, type: BIGINT, sql: file_row }

  - name: batsim_consumed_energy
    meaning: The platform's energy up to a job's start or end, or a change of power state.
    columns:
      - { name: time, type: DOUBLE, unit: s, min: 0 }
      - { name: energy, type: DOUBLE, unit: J, invalid: [-1], min: 0 }
      - { name: event_type, type: VARCHAR, values: [s, e, p] }
      - name: wattmin
        type: DOUBLE
        unit: W
        optional: true
        meaning: The power at no load if Batsim wrote it, and at full load if batsim-py did.
      - { name: epower, type: DOUBLE, unit: W, invalid: [NA], meaning: The mean power since the row before. }
      - { name: simulation, type: VARCHAR, sql: file_path }
      - { name: writer, type: VARCHAR, sql: "'batsim'" }
      - { name: file_row, type: BIGINT, sql: file_row }

views:
  - name: batsim_nodes
    meaning: A host of a run. Hosts that ran no job are known only from the run's other files.
    sql: |
      WITH named AS (
        SELECT DISTINCT simulation, unnest(expand_intervals(hosts)) AS host
        FROM (SELECT simulation, allocated_resources AS hosts FROM batsim_jobs
          UNION SELECT simulation, machine_id FROM batsim_pstate_changes)),
      counts AS (
        SELECT simulation, 1 AS choice, coalesce(nb_sleeping, 0)::BIGINT + coalesce(nb_switching_on, 0)
          + coalesce(nb_switching_off, 0) + nb_idle + nb_computing + coalesce(nb_unavailable, 0) AS hosts
        FROM batsim_machine_states
        -- A summary also counts storage.
        UNION ALL SELECT simulation, 2, nb_computing_machines FROM batsim_schedule
        UNION ALL SELECT simulation, 2, nb_computing_machines FROM batsim_hosts),
      sizes AS (SELECT simulation, arg_min(hosts, (choice, -hosts)) AS hosts FROM counts GROUP BY simulation),
      unnamed AS (
        SELECT simulation, host, hosts - (SELECT count(*) FROM named WHERE named.simulation = ids.simulation) AS lacking
        FROM (SELECT *, unnest(range(hosts))::INTEGER AS host FROM sizes) ids ANTI JOIN named USING (simulation, host)
        QUALIFY row_number() OVER (PARTITION BY simulation ORDER BY host) <= lacking)
      SELECT host_prefix(simulation) || host AS node, simulation, host
      FROM (FROM named UNION ALL SELECT simulation, host FROM unnamed)

model:
  jobs:
    from: |
      SELECT * REPLACE (coalesce(starting_time, submission_time + waiting_time) AS starting_time,
        coalesce(finish_time, coalesce(starting_time, submission_time + waiting_time) + execution_time) AS finish_time)
      FROM batsim_jobs
    job_id: job_id
    key: simulation || ' ' || file_row
    submit_time: submission_time
    start_time: starting_time
    end_time: finish_time
    # Before 3.0 a row says only whether the job succeeded.
    state: |
      CASE WHEN final_state IN ('COMPLETED_KILLED', 'REJECTED') THEN 'CANCELLED'
        WHEN final_state = 'COMPLETED_WALLTIME_REACHED' THEN 'TIMEOUT'
        WHEN final_state = 'COMPLETED_FAILED' THEN 'FAILED'
        WHEN final_state = 'COMPLETED_SUCCESSFULLY' OR success = 1 THEN 'COMPLETED'
        WHEN success = 0 THEN if(execution_time >= requested_time, 'TIMEOUT', 'FAILED') END
    node_count: requested_number_of_resources
    host_list: |
      coalesce(host_prefix(simulation) || '[' || replace(interval_set(expand_intervals(allocated_resources)), ' ', ',') || ']', '')
    others: [simulation, workload_name, profile, requested_time, final_state, execution_time, consumed_energy, metadata]
  allocations:
    from: |
      SELECT simulation, file_row, unnest(expand_intervals(allocated_resources)) AS host,
        coalesce(starting_time, submission_time + waiting_time) AS since, coalesce(finish_time, since + execution_time) AS until
      FROM batsim_jobs
    job: simulation || ' ' || file_row
    node: host_prefix(simulation) || host
    start_time: since
    end_time: until
    others: []
  nodes:
    from: batsim_nodes
    node: node
