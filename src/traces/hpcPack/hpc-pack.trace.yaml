version: 1
name: HPC Pack
meaning: The five tables that Microsoft's hpc-analytics sample pushes to Power BI.
tables:
  - name: JobInfo
    meaning: A job
    key: [JobId]
    columns:
      - { name: JobId, type: BIGINT }
      - { name: User, type: VARCHAR, meaning: Its owner; Nobody if unknown }
      - { name: SubmitDate, type: TIMESTAMP, meaning: The local day of its submission }
      - { name: SubmitTime, type: BIGINT, min: 0, max: 23, meaning: The local hour of its submission }
      - { name: RequeueCount, type: BIGINT, min: 0, meaning: How often it was queued again }
      - { name: WaitingTime, type: DOUBLE, unit: s, min: 0, meaning: From submission to start }
      - { name: RunningTime, type: DOUBLE, unit: s, min: 0, meaning: From start to end }
  - name: JobCost
    meaning: An instant at which a job takes or frees cores
    key: [JobId, TimeMs]
    columns:
      - { name: JobId, type: BIGINT }
      - { name: TimeMs, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: CoresPrev, type: BIGINT, min: 0, meaning: Cores held until then }
      - { name: CoresCurr, type: BIGINT, min: 0, meaning: Cores held from then }
      - {
          name: PricePrev,
          type: DOUBLE,
          min: 0,
          meaning: What a second cost until then; a rate that must not be summed,
        }
      - {
          name: PriceCurr,
          type: DOUBLE,
          min: 0,
          meaning: What a second costs from then; a rate that must not be summed,
        }
  - name: TaskBill
    meaning: A task
    key: [JobId, TaskId]
    columns:
      - { name: JobId, type: BIGINT }
      - { name: TaskId, type: BIGINT }
      - { name: RequeueCount, type: BIGINT, min: 0, meaning: How often it was queued again }
      - { name: Effected, type: DOUBLE, min: 0, meaning: 'The cost of its last attempt, however that ended' }
      - { name: Wasted, type: DOUBLE, min: 0, meaning: The cost of its earlier attempts }
  - name: NodeAllocation
    meaning: A core that a job holds for a period
    columns:
      - { name: NodeId, type: BIGINT }
      - { name: NodeSize, type: BIGINT, min: 1, meaning: The node's cores }
      - { name: CoreId, type: BIGINT, min: 0, meaning: The core's place in the node }
      - { name: JobId, type: BIGINT }
      - { name: StartTimeMs, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: EndTimeMs, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: Time, type: TIMESTAMP, meaning: The local hour in which it starts }
  - name: ClusterUtility
    meaning: An hour
    key: [Time]
    columns:
      - { name: Time, type: TIMESTAMP, meaning: Its local start }
      - { name: Capacity, type: DOUBLE, unit: core-hours, min: 0, meaning: On the nodes that were online }
      - { name: Usage, type: DOUBLE, unit: core-hours, min: 0, meaning: Held by jobs }
      - { name: Utility, type: DOUBLE, unit: fraction, min: 0, meaning: Usage over Capacity; not to be averaged }
relationships:
  - { name: NodeAllocation2JobInfo, from: NodeAllocation, columns: [JobId], to: JobInfo }
  - { name: TaskBill2JobInfo, from: TaskBill, columns: [JobId], to: JobInfo }
  - { name: JobCost2JobInfo, from: JobCost, columns: [JobId], to: JobInfo }
  - { name: NodeAllocation2ClusterUtility, from: NodeAllocation, columns: [Time], to: ClusterUtility }
model:
  jobs:
    from: |
      WITH changes AS (
        SELECT JobId, NodeId, unnest([StartTimeMs, EndTimeMs]) AS moment, unnest([1, -1]) AS change FROM NodeAllocation),
      peaks AS (
        SELECT JobId, min(moment) AS StartTimeMs, max(moment) AS EndTimeMs, count(DISTINCT NodeId) AS nodes, nullif(max(held), 0) AS cores
        FROM (SELECT *, sum(change) OVER (PARTITION BY JobId ORDER BY moment) AS held FROM changes) GROUP BY JobId)
      FROM (FROM JobInfo QUALIFY row_number() OVER (PARTITION BY JobId ORDER BY RequeueCount DESC, RunningTime) = 1)
      FULL JOIN peaks USING (JobId)
    job_id: JobId
    user: nullif("User", 'Nobody')
    submit_time: StartTimeMs / 1000 - WaitingTime
    start_time: StartTimeMs
    end_time: EndTimeMs
    node_count: nodes
    cores: cores
    others: [RequeueCount, WaitingTime, RunningTime]
  allocations:
    from: SELECT JobId, NodeId, StartTimeMs, EndTimeMs, count(*) AS cores FROM NodeAllocation GROUP BY ALL
    job: JobId
    node: NodeId
    start_time: StartTimeMs
    end_time: EndTimeMs
    cores: cores
  nodes:
    from: SELECT NodeId, max(NodeSize) AS cores FROM NodeAllocation GROUP BY NodeId
    node: NodeId
    cores: cores
