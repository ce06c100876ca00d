version: 1
name: HPC Pack scheduler
meaning: Tables of the scheduler's database, from which the five analytics tables are computed.
tables:
  - name: JobHistory
    meaning: An event in a job's life
    key: [Id]
    columns:
      - { name: Id, type: BIGINT }
      - { name: JobId, type: BIGINT }
      - { name: RequeueId, type: BIGINT, min: 0, meaning: 0 for a first run }
      - { name: Event, type: INTEGER, meaning: 1 when a run finishes }
      - { name: SubmitTime, type: TIMESTAMP }
      - { name: StartTime, type: TIMESTAMP }
      - { name: EndTime, type: TIMESTAMP }
      - { name: User, type: VARCHAR, optional: true, aliases: [Owner, UserName] }
  - name: Task
    meaning: A task
    key: [Id]
    columns:
      - { name: Id, type: BIGINT }
      - { name: ParentJobId, type: BIGINT }
      - { name: RequeueCount, type: BIGINT, min: 0, meaning: How often it was queued again }
  - name: AllocationHistory
    meaning: A core that a job holds or a task uses. The two kinds overlap.
    key: [Id]
    columns:
      - { name: Id, type: BIGINT }
      - { name: NodeId, type: BIGINT }
      - { name: CoreId, type: BIGINT, min: 0 }
      - { name: JobId, type: BIGINT }
      - { name: TaskId, type: BIGINT, meaning: 0 where the job itself holds the core }
      - { name: TaskRequeueCount, type: BIGINT, min: 0, meaning: Which attempt of the task }
      - { name: StartTime, type: TIMESTAMP }
      - { name: EndTime, type: TIMESTAMP, meaning: Missing while it is held }
  - name: NodeHistory
    meaning: An event in a node's life
    columns:
      - { name: NodeId, type: BIGINT }
      - { name: Event, type: INTEGER, meaning: 3 when it comes online; 4 when it goes offline }
      - { name: EventTime, type: TIMESTAMP }
  - name: Node
    # Job tables have these two columns as well.
    files: [Node.*, '*.Node.*', '*_Node.*', Nodes.*]
    meaning: A node
    key: [Id]
    columns:
      - { name: Id, type: BIGINT }
      - { name: NumCores, type: INTEGER, min: 1 }
relationships:
  - { from: AllocationHistory, columns: [NodeId], to: Node }
  - { from: NodeHistory, columns: [NodeId], to: Node }
views:
  - name: job_holdings
    meaning: Cores of one node that a run of a job holds for one period
    sql: |
      SELECT coalesce(finish.Id::VARCHAR, held.JobId || ' unfinished') AS run, held.*
      FROM (
        SELECT JobId, NodeId, StartTime, EndTime, list_sort(list(CoreId)) AS core_ids
        FROM AllocationHistory WHERE TaskId = 0 GROUP BY ALL) held
      -- The first finish after the start. DuckDB would run an ASOF join as a nested loop.
      LEFT JOIN (
        SELECT Id, JobId, until, lag(until, 1, '-infinity') OVER (PARTITION BY JobId ORDER BY until, Id) AS since
        FROM (SELECT *, greatest(EndTime, StartTime + INTERVAL 1 MICROSECOND) AS until FROM JobHistory WHERE Event = 1)) finish
      ON held.JobId = finish.JobId AND since <= held.StartTime AND held.StartTime < until
model:
  jobs:
    from: |
      WITH held AS (
        SELECT run, JobId, min(StartTime) AS first, bool_or(EndTime IS NULL) AS open, count(DISTINCT NodeId) AS nodes
        FROM job_holdings GROUP BY ALL),
      peaks AS (
        SELECT run, nullif(max(cores), 0) AS cores FROM (
          SELECT run, sum(change * len(core_ids)) OVER (PARTITION BY run ORDER BY moment) AS cores
          FROM (SELECT run, core_ids, unnest([StartTime, EndTime]) AS moment, unnest([1, -1]) AS change FROM job_holdings))
        GROUP BY run)
      FROM (SELECT Id::VARCHAR AS run, * FROM JobHistory WHERE Event = 1)
      FULL JOIN held USING (run, JobId) LEFT JOIN peaks USING (run)
    key: run
    job_id: JobId
    user: User
    submit_time: SubmitTime
    start_time: coalesce(StartTime, first)
    end_time: EndTime
    state: if(open, 'RUNNING', NULL)
    node_count: nodes
    cores: cores
    others: [RequeueId]
  allocations:
    from: job_holdings
    job: run
    node: NodeId
    start_time: StartTime
    end_time: EndTime
    cores: len(core_ids)
    others: [core_ids]
  nodes: { from: Node, node: Id, cores: NumCores }
