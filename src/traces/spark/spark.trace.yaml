# The tables of the RAPIDS profiler 24.08, then those that only an event log can fill.
name: Spark
meaning: Spark applications, from event logs or the RAPIDS profiler's folders.
tables:
  - name: application_information
    meaning: An application.
    key: [appIndex]
    columns:
      - &appIndex { name: appIndex, type: BIGINT, meaning: The number of the application in application_information }
      - { name: appName, type: VARCHAR }
      - { name: appId, type: VARCHAR }
      - { name: sparkUser, type: VARCHAR }
      - { name: startTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - {
          name: endTime,
          type: BIGINT,
          unit: ms,
          meaning: Since 1970. With no end in the log it is that of the last job or query,
        }
      - { name: duration, type: BIGINT, unit: ms }
      - { name: durationStr, type: VARCHAR }
      - { name: sparkVersion, type: VARCHAR }
      - { name: pluginEnabled, type: BOOLEAN, meaning: Whether the RAPIDS plugin ran SQL on GPUs }

  - name: application_log_path_mapping
    meaning: An application and its log.
    key: [appIndex]
    columns:
      - *appIndex
      - { name: appName, type: VARCHAR }
      - { name: appId, type: VARCHAR }
      - { name: eventLogPath, type: VARCHAR }

  - name: executor_information
    meaning: The executors of a resource profile.
    key: [appIndex, resourceProfileId]
    columns:
      - *appIndex
      - { name: resourceProfileId, type: BIGINT }
      - { name: numExecutors, type: BIGINT, meaning: All that ever ran. It is not a peak }
      - { name: executorCores, type: BIGINT }
      - { name: maxMem, type: BIGINT, unit: B }
      - { name: maxOnHeapMem, type: BIGINT, unit: B }
      - { name: maxOffHeapMem, type: BIGINT, unit: B }
      - { name: executorMemory, type: BIGINT, unit: MiB }
      - { name: numGpusPerExecutor, type: BIGINT }
      - { name: executorOffHeap, type: BIGINT, unit: MiB }
      - { name: taskCpu, type: DOUBLE }
      - { name: taskGpu, type: DOUBLE }

  - name: job_information
    meaning: A job.
    key: [appIndex, jobID]
    columns:
      - *appIndex
      - { name: jobID, type: BIGINT }
      - { name: stageIds, type: VARCHAR, meaning: Skipped stages too }
      - { name: sqlID, type: BIGINT }
      - { name: startTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: endTime, type: BIGINT, unit: ms, meaning: Since 1970 }

  - name: rapids_accelerator_jar_and_cudf_jar
    meaning: A jar of the RAPIDS plugin.
    columns:
      - *appIndex
      - { name: Rapids4Spark jars, type: VARCHAR }

  - name: spark_properties
    meaning: A Spark property.
    key: [propertyName]
    columns:
      - &propertyName { name: propertyName, type: VARCHAR }
      - &appIndex_1 {
          name: appIndex_1,
          type: VARCHAR,
          meaning: Its value in application 1. Each application has such a column,
        }

  - name: spark_rapids_parameters_set_explicitly
    meaning: A property of RAPIDS or of the shuffle.
    key: [propertyName]
    columns:
      - *propertyName
      - *appIndex_1

  - name: system_properties
    meaning: A property of the driver's JVM.
    key: [propertyName]
    columns:
      - *propertyName
      - *appIndex_1

  - name: stage_level_aggregated_task_metrics
    meaning: The tasks of all attempts of a stage.
    key: [appIndex, stageId]
    columns:
      - *appIndex
      - { name: stageId, type: BIGINT }
      - &numTasks { name: numTasks, type: BIGINT, meaning: Task attempts that ended in any way }
      - &Duration { name: Duration, type: BIGINT, unit: ms, meaning: Wall-clock time }
      - &diskBytesSpilled_sum {
          name: diskBytesSpilled_sum,
          type: BIGINT,
          unit: B,
          meaning: Spilled data as it lay on disk,
        }
      - &duration_sum { name: duration_sum, type: BIGINT, unit: ms, meaning: Time from launch to finish }
      - &duration_max { name: duration_max, type: BIGINT, unit: ms, meaning: The longest task }
      - &duration_min { name: duration_min, type: BIGINT, unit: ms, meaning: The shortest task }
      - &duration_avg { name: duration_avg, type: DOUBLE, unit: ms, meaning: duration_sum over numTasks }
      - &executorCPUTime_sum {
          name: executorCPUTime_sum,
          type: BIGINT,
          unit: ms,
          meaning: CPU time of the task threads,
        }
      - &executorDeserializeCPUTime_sum { name: executorDeserializeCPUTime_sum, type: BIGINT, unit: ms }
      - &executorDeserializeTime_sum { name: executorDeserializeTime_sum, type: BIGINT, unit: ms }
      - &executorRunTime_sum {
          name: executorRunTime_sum,
          type: BIGINT,
          unit: ms,
          meaning: Time that executors ran the tasks,
        }
      - &input_bytesRead_sum { name: input_bytesRead_sum, type: BIGINT, unit: B }
      - &input_recordsRead_sum { name: input_recordsRead_sum, type: BIGINT }
      - &jvmGCTime_sum { name: jvmGCTime_sum, type: BIGINT, unit: ms, meaning: Time in garbage collection }
      - &memoryBytesSpilled_sum {
          name: memoryBytesSpilled_sum,
          type: BIGINT,
          unit: B,
          meaning: Spilled data as it lay in memory,
        }
      - &output_bytesWritten_sum { name: output_bytesWritten_sum, type: BIGINT, unit: B }
      - &output_recordsWritten_sum { name: output_recordsWritten_sum, type: BIGINT }
      - &peakExecutionMemory_max { name: peakExecutionMemory_max, type: BIGINT, unit: B }
      - &resultSerializationTime_sum { name: resultSerializationTime_sum, type: BIGINT, unit: ms }
      - &resultSize_max { name: resultSize_max, type: BIGINT, unit: B }
      - &sr_fetchWaitTime_sum {
          name: sr_fetchWaitTime_sum,
          type: BIGINT,
          unit: ms,
          meaning: Waiting for shuffle blocks,
        }
      - &sr_localBlocksFetched_sum { name: sr_localBlocksFetched_sum, type: BIGINT }
      - &sr_localBytesRead_sum { name: sr_localBytesRead_sum, type: BIGINT, unit: B }
      - &sr_remoteBlocksFetched_sum { name: sr_remoteBlocksFetched_sum, type: BIGINT }
      - &sr_remoteBytesRead_sum { name: sr_remoteBytesRead_sum, type: BIGINT, unit: B }
      - &sr_remoteBytesReadToDisk_sum { name: sr_remoteBytesReadToDisk_sum, type: BIGINT, unit: B }
      - &sr_totalBytesRead_sum {
          name: sr_totalBytesRead_sum,
          type: BIGINT,
          unit: B,
          meaning: Shuffle read from local and remote blocks,
        }
      - &sw_bytesWritten_sum { name: sw_bytesWritten_sum, type: BIGINT, unit: B, meaning: Shuffle written }
      - &sw_recordsWritten_sum { name: sw_recordsWritten_sum, type: BIGINT }
      - &sw_writeTime_sum { name: sw_writeTime_sum, type: BIGINT, unit: ms }

  - name: job_level_aggregated_task_metrics
    meaning: The tasks of a job. A stage that two jobs list counts for both.
    key: [appIndex, jobId]
    columns:
      - *appIndex
      - { name: jobId, type: BIGINT }
      - *numTasks
      - *Duration
      - *diskBytesSpilled_sum
      - *duration_sum
      - *duration_max
      - *duration_min
      - *duration_avg
      - *executorCPUTime_sum
      - *executorDeserializeCPUTime_sum
      - *executorDeserializeTime_sum
      - *executorRunTime_sum
      - *input_bytesRead_sum
      - *input_recordsRead_sum
      - *jvmGCTime_sum
      - *memoryBytesSpilled_sum
      - *output_bytesWritten_sum
      - *output_recordsWritten_sum
      - *peakExecutionMemory_max
      - *resultSerializationTime_sum
      - *resultSize_max
      - *sr_fetchWaitTime_sum
      - *sr_localBlocksFetched_sum
      - *sr_localBytesRead_sum
      - *sr_remoteBlocksFetched_sum
      - *sr_remoteBytesRead_sum
      - *sr_remoteBytesReadToDisk_sum
      - *sr_totalBytesRead_sum
      - *sw_bytesWritten_sum
      - *sw_recordsWritten_sum
      - *sw_writeTime_sum

  - name: sql_level_aggregated_task_metrics
    meaning: The tasks of a query.
    key: [appIndex, sqlID]
    columns:
      - *appIndex
      - { name: appID, type: VARCHAR }
      - { name: sqlID, type: BIGINT }
      - { name: description, type: VARCHAR }
      - *numTasks
      - *Duration
      - { name: executorCPUTime, type: BIGINT, unit: ms }
      - { name: executorRunTime, type: BIGINT, unit: ms }
      - { name: executorCPURatio, type: DOUBLE, unit: '%', meaning: CPU time over run time }
      - *diskBytesSpilled_sum
      - *duration_sum
      - *duration_max
      - *duration_min
      - *duration_avg
      - *executorCPUTime_sum
      - *executorDeserializeCPUTime_sum
      - *executorDeserializeTime_sum
      - *executorRunTime_sum
      - *input_bytesRead_sum
      - *input_recordsRead_sum
      - *jvmGCTime_sum
      - *memoryBytesSpilled_sum
      - *output_bytesWritten_sum
      - *output_recordsWritten_sum
      - *peakExecutionMemory_max
      - *resultSerializationTime_sum
      - *resultSize_max
      - *sr_fetchWaitTime_sum
      - *sr_localBlocksFetched_sum
      - *sr_localBytesRead_sum
      - *sr_remoteBlocksFetched_sum
      - *sr_remoteBytesRead_sum
      - *sr_remoteBytesReadToDisk_sum
      - *sr_totalBytesRead_sum
      - *sw_bytesWritten_sum
      - *sw_recordsWritten_sum
      - *sw_writeTime_sum

  - name: io_metrics
    meaning: What a query read and wrote.
    key: [appIndex, sqlID]
    columns:
      - *appIndex
      - { name: appID, type: VARCHAR }
      - { name: sqlID, type: BIGINT }
      - *input_bytesRead_sum
      - *input_recordsRead_sum
      - *output_bytesWritten_sum
      - *output_recordsWritten_sum
      - *diskBytesSpilled_sum
      - *memoryBytesSpilled_sum
      - *sr_totalBytesRead_sum
      - *sw_bytesWritten_sum

  - name: sql_duration_and_executor_cpu_time_percent
    meaning: A query.
    key: [appIndex, sqlID]
    columns:
      - *appIndex
      - { name: App ID, type: VARCHAR }
      - { name: RootSqlID, type: BIGINT }
      - { name: sqlID, type: BIGINT }
      - { name: SQL Duration, type: BIGINT, unit: ms }
      - { name: Contains Dataset or RDD Op, type: BOOLEAN }
      - { name: App Duration, type: BIGINT, unit: ms }
      - { name: Potential Problems, type: VARCHAR, meaning: What may keep the query off a GPU }
      - { name: Executor CPU Time Percent, type: DOUBLE, unit: '%' }

  - name: shuffle_skew_check
    meaning: A task that read over 100 MiB of shuffle and over three times the mean of its stage attempt.
    columns:
      - *appIndex
      - { name: stageId, type: BIGINT }
      - { name: stageAttemptId, type: BIGINT }
      - { name: taskId, type: BIGINT }
      - { name: attempt, type: BIGINT }
      - { name: taskDurationSec, type: DOUBLE, unit: s }
      - { name: avgDurationSec, type: DOUBLE, unit: s }
      - { name: taskShuffleReadMB, type: DOUBLE, unit: MiB }
      - { name: avgShuffleReadMB, type: DOUBLE, unit: MiB }
      - { name: taskPeakMemoryMB, type: DOUBLE, unit: MiB }
      - { name: successful, type: BOOLEAN }
      - { name: reason, type: VARCHAR }

  - name: sql_plan_metrics_for_application
    meaning: A metric of an operator in a query's last plan.
    columns:
      - *appIndex
      - { name: sqlID, type: BIGINT }
      - { name: nodeID, type: BIGINT }
      - { name: nodeName, type: VARCHAR }
      - { name: accumulatorId, type: BIGINT }
      - { name: name, type: VARCHAR }
      - { name: min, type: BIGINT }
      - { name: median, type: BIGINT }
      - { name: max, type: BIGINT }
      - { name: total, type: BIGINT }
      - {
          name: metricType,
          type: VARCHAR,
          meaning: 'The unit: sum is a count, size B, timing ms, nsTiming ns, average ten times the figure',
        }
      - { name: stageIds, type: VARCHAR, meaning: "The operator's stages" }

  - name: stage_level_all_metrics
    meaning: An accumulator over the tasks of a stage.
    key: [appIndex, stageId, accumulatorId]
    columns:
      - *appIndex
      - { name: stageId, type: BIGINT }
      - { name: accumulatorId, type: BIGINT }
      - { name: name, type: VARCHAR }
      - { name: min, type: BIGINT }
      - { name: median, type: BIGINT }
      - { name: max, type: BIGINT }
      - { name: total, type: BIGINT }

  - name: sql_to_stage_information
    meaning: A stage attempt of a query.
    columns:
      - *appIndex
      - { name: sqlID, type: BIGINT }
      - { name: jobID, type: BIGINT }
      - { name: stageId, type: BIGINT }
      - { name: stageAttemptId, type: BIGINT }
      - { name: Stage Duration, type: BIGINT, unit: ms }
      - { name: SQL Nodes(IDs), type: VARCHAR }

  - name: wholestagecodegen_mapping
    meaning: An operator in a code generation group.
    columns:
      - *appIndex
      - { name: sqlID, type: BIGINT }
      - { name: nodeID, type: BIGINT }
      - { name: SQL Node, type: VARCHAR }
      - { name: Child Node, type: VARCHAR }
      - { name: Child NodeID, type: BIGINT }

  - name: data_source_information
    meaning: A read in a query.
    columns:
      - *appIndex
      - { name: sqlID, type: BIGINT }
      - { name: nodeId, type: BIGINT }
      - { name: format, type: VARCHAR }
      - { name: buffer_time, type: BIGINT, unit: ns }
      - { name: scan_time, type: BIGINT, unit: ms }
      - { name: data_size, type: BIGINT, unit: B }
      - { name: decode_time, type: BIGINT, unit: ns }
      - { name: location, type: VARCHAR }
      - { name: pushedFilters, type: VARCHAR }
      - { name: schema, type: VARCHAR }

  - name: unsupported_sql_plan
    meaning: An operator that works on Datasets or RDDs.
    columns:
      - *appIndex
      - { name: sqlID, type: BIGINT }
      - { name: nodeID, type: BIGINT }
      - { name: nodeName, type: VARCHAR }
      - { name: nodeDescription, type: VARCHAR }
      - { name: reason, type: VARCHAR }

  - name: sql_ids_cleaned_for_alignment
    meaning: A query other than Delta Lake's bookkeeping.
    key: [appIndex, sqlID]
    columns:
      - *appIndex
      - { name: sqlID, type: BIGINT }

  - name: failed_tasks
    meaning: A task attempt that failed or was killed.
    columns:
      - *appIndex
      - { name: stageId, type: BIGINT }
      - { name: stageAttemptId, type: BIGINT }
      - { name: taskId, type: BIGINT }
      - { name: attempt, type: BIGINT }
      - { name: failureReason, type: VARCHAR }

  - name: failed_stages
    meaning: A stage attempt that failed.
    key: [appIndex, stageId, attemptId]
    columns:
      - *appIndex
      - { name: stageId, type: BIGINT }
      - { name: attemptId, type: BIGINT }
      - { name: name, type: VARCHAR }
      - { name: numTasks, type: BIGINT, meaning: The tasks that it was to run }
      - { name: failureReason, type: VARCHAR }

  - name: failed_jobs
    meaning: A job that failed.
    key: [appIndex, jobID]
    columns:
      - *appIndex
      - { name: jobID, type: BIGINT }
      - { name: jobResult, type: VARCHAR }
      - { name: failureReason, type: VARCHAR }

  - name: removed_executors
    meaning: An executor that was lost or released.
    key: [appIndex, executorId]
    columns:
      - *appIndex
      - { name: executorId, type: VARCHAR }
      - { name: time, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: reason, type: VARCHAR }

  - name: removed_blockmanagers
    meaning: The removal of a block manager.
    columns:
      - *appIndex
      - { name: executorId, type: VARCHAR }
      - { name: time, type: BIGINT, unit: ms, meaning: Since 1970 }

  - name: unsupported_operators_in_driver_log
    meaning: An operator that could not run on a GPU, and why.
    columns:
      - { name: operatorName, type: VARCHAR }
      - { name: count, type: BIGINT }
      - { name: reason, type: VARCHAR }

  - name: profiling_status
    meaning: An event log.
    columns:
      - { name: Event Log, type: VARCHAR }
      - { name: Status, type: VARCHAR, meaning: 'SUCCESS, FAILURE or SKIPPED' }
      - { name: AppID, type: VARCHAR, aliases: [App ID] }
      - { name: Description, type: VARCHAR }

  - name: recommended_properties
    meaning: A setting to try for a GPU run.
    key: [appIndex, propertyName]
    columns:
      - *appIndex
      - *propertyName
      - { name: recommendedValue, type: VARCHAR }

  - name: recommendation_comments
    meaning: A remark on the settings of a GPU run.
    columns:
      - *appIndex
      - { name: comment, type: VARCHAR }

  - name: spark_tasks
    meaning: The end of a task attempt. A metric that it did not report is NULL.
    columns:
      - *appIndex
      - { name: stageId, type: BIGINT }
      - { name: stageAttemptId, type: BIGINT }
      - { name: taskId, type: BIGINT }
      - { name: taskIndex, type: BIGINT, meaning: Its partition }
      - { name: attempt, type: BIGINT }
      - { name: executorId, type: VARCHAR }
      - { name: host, type: VARCHAR }
      - { name: launchTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: finishTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: duration, type: BIGINT, unit: ms }
      - { name: speculative, type: BOOLEAN }
      - { name: successful, type: BOOLEAN }
      - { name: reason, type: VARCHAR, meaning: Resubmitted repeats an earlier row whose output was lost }
      - { name: diskBytesSpilled, type: BIGINT, unit: B }
      - { name: executorCPUTimeNS, type: BIGINT, unit: ns }
      - { name: executorDeserializeCPUTimeNS, type: BIGINT, unit: ns }
      - { name: executorDeserializeTime, type: BIGINT, unit: ms }
      - { name: executorRunTime, type: BIGINT, unit: ms }
      - { name: input_bytesRead, type: BIGINT, unit: B }
      - { name: input_recordsRead, type: BIGINT }
      - { name: jvmGCTime, type: BIGINT, unit: ms }
      - { name: memoryBytesSpilled, type: BIGINT, unit: B }
      - { name: output_bytesWritten, type: BIGINT, unit: B }
      - { name: output_recordsWritten, type: BIGINT }
      - { name: peakExecutionMemory, type: BIGINT, unit: B }
      - { name: resultSerializationTime, type: BIGINT, unit: ms }
      - { name: resultSize, type: BIGINT, unit: B }
      - { name: sr_fetchWaitTime, type: BIGINT, unit: ms }
      - { name: sr_localBlocksFetched, type: BIGINT }
      - { name: sr_localBytesRead, type: BIGINT, unit: B }
      - { name: sr_remoteBlocksFetched, type: BIGINT }
      - { name: sr_remoteBytesRead, type: BIGINT, unit: B }
      - { name: sr_remoteBytesReadToDisk, type: BIGINT, unit: B }
      - { name: sr_totalBytesRead, type: BIGINT, unit: B }
      - { name: sw_bytesWritten, type: BIGINT, unit: B }
      - { name: sw_recordsWritten, type: BIGINT }
      - { name: sw_writeTimeNS, type: BIGINT, unit: ns }

  - name: spark_stages
    meaning: A stage attempt.
    key: [appIndex, stageId, stageAttemptId]
    columns:
      - *appIndex
      - { name: stageId, type: BIGINT }
      - { name: stageAttemptId, type: BIGINT }
      - { name: name, type: VARCHAR }
      - { name: numTasks, type: BIGINT, meaning: The tasks that it was to run }
      - { name: submissionTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: completionTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: duration, type: BIGINT, unit: ms }
      - { name: failureReason, type: VARCHAR }

  - name: spark_executors
    meaning: An executor on its host.
    key: [appIndex, executorId]
    columns:
      - *appIndex
      - { name: executorId, type: VARCHAR }
      - { name: host, type: VARCHAR }
      - { name: cores, type: BIGINT }
      - { name: gpuAddresses, type: 'VARCHAR[]' }
      - { name: resourceProfileId, type: BIGINT }
      - { name: addedTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: removedTime, type: BIGINT, unit: ms, meaning: Since 1970 }
      - { name: removedReason, type: VARCHAR }
      - {
          name: coreSeconds,
          type: DOUBLE,
          unit: s,
          meaning: 'Its cores times its life, up to the end of the application',
        }
