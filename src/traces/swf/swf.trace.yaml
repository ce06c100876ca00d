version: 1
name: SWF
meaning: The Standard Workload Format 2.2, of the Parallel Workloads Archive. It names no nodes.
timezone: UTC
tables:
  - name: swf
    meaning: A job, or a piece of one that was checkpointed
    columns:
      - { name: job_number, type: BIGINT, meaning: Identifies the job }
      - { name: submit, type: DOUBLE, unit: s, invalid: [-1], meaning: 'When it was submitted, from the origin' }
      - { name: wait_time, type: DOUBLE, unit: s, invalid: [-1], meaning: How long it waited }
      - { name: run_time, type: DOUBLE, unit: s, invalid: [-1], meaning: How long it ran }
      - { name: processors, type: INTEGER, invalid: [-1], meaning: The processors that it was given }
      - { name: cpu_time, type: DOUBLE, unit: s, invalid: [-1], meaning: The mean CPU time of a processor }
      - { name: used_memory, type: DOUBLE, unit: KiB, invalid: [-1], meaning: The mean memory of a processor }
      - { name: requested_processors, type: INTEGER, invalid: [-1], meaning: The processors that it asked for }
      - { name: requested_time, type: DOUBLE, unit: s, invalid: [-1], meaning: Its time limit }
      - { name: requested_memory, type: DOUBLE, unit: KiB, invalid: [-1], meaning: Asked for each processor }
      - name: status
        type: INTEGER
        invalid: [-1]
        values: [0, 1, 2, 3, 4, 5]
        meaning: 1 completed, 0 failed, 5 cancelled; 2 is a piece that goes on, and 3 and 4 a last piece that completed or failed
      - { name: user_id, type: VARCHAR, invalid: ['-1'], meaning: Who ran it }
      - { name: group_id, type: VARCHAR, invalid: ['-1'], meaning: The user's group }
      - { name: program, type: VARCHAR, invalid: ['-1'], meaning: What it ran }
      - { name: queue, type: VARCHAR, invalid: ['-1'], meaning: Its queue }
      - { name: partition_id, type: VARCHAR, invalid: ['-1'], meaning: Its partition }
      - { name: preceding_job, type: BIGINT, invalid: [-1], meaning: The job that had to end before it was submitted }
      - { name: think_time, type: DOUBLE, unit: s, invalid: [-1], meaning: From that end to its submission }
      - { name: extra, type: VARCHAR, meaning: The fields that a dialect adds }
      - { name: origin, type: DOUBLE, unit: s, meaning: "The header's UnixStartTime, or 0" }
      - { name: machine_cores, type: INTEGER, meaning: "The header's MaxProcs" }
views:
  - name: swf_jobs
    meaning: The jobs, without the pieces of those that have a summary. A dialect gives memory and CPU time its own units.
    sql: |
      SELECT *,
        coalesce(processors, requested_processors) AS held,
        status = 5 AND coalesce(run_time, 0) = 0 AS never_ran,
        if(extra IS NULL, cpu_time * held, NULL) AS cpu_seconds,
        if(extra IS NULL, used_memory * 1024, NULL)::BIGINT AS max_rss_bytes,
        max_rss_bytes * held AS total_rss_bytes,
        if(extra IS NULL, nullif(requested_memory, 0) * 1024 * coalesce(requested_processors, processors), NULL)::BIGINT AS requested_memory_bytes,
        nullif(requested_time, 0)::BIGINT AS time_limit_seconds
      FROM (SELECT * REPLACE (if(wait_time < 0, NULL, wait_time) AS wait_time, if(run_time < 0, NULL, run_time) AS run_time) FROM swf)
      WHERE status IS NULL OR status NOT IN (2, 3, 4)
        OR hash(origin, job_number) NOT IN (SELECT hash(origin, job_number) FROM swf WHERE status IN (0, 1, 5))
model:
  jobs:
    from: swf_jobs
    job_id: job_number
    submit_time: origin + submit
    start_time: if(never_ran, NULL, origin + submit + wait_time)
    end_time: origin + submit + wait_time + if(never_ran, 0, run_time)
    state: (['FAILED', 'COMPLETED', 'REQUEUED', 'COMPLETED', 'FAILED', 'CANCELLED'])[nullif(greatest(status, -1) + 1, 0)]
    user: user_id
    account: group_id
    partition: partition_id
    cores: held
    others:
      [
        wait_time,
        run_time,
        requested_processors,
        program,
        queue,
        preceding_job,
        think_time,
        cpu_seconds,
        max_rss_bytes,
        total_rss_bytes,
        requested_memory_bytes,
        time_limit_seconds,
        machine_cores,
      ]
