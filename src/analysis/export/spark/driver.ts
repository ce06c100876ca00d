import type { SparkTable } from './tables';

/** What the driver reads from `job.json`. */
export interface DriverJob {
  tables: Record<string, SparkTable>;
  query: string;
  output: string;
  /** The process that waits for the result. */
  parent: number;
  /** How many seconds tasks may go without a worker. */
  wait: number;
  settings: Record<string, string>;
}

/** What the driver prints, each on a line of its own after `MARK`. */
export type DriverReport =
  | { kind: 'progress'; finished: number; tasks: number; waiting: boolean }
  | { kind: 'done'; rows: number }
  | { kind: 'starved' }
  | { kind: 'failed'; cause: string; started: boolean };

export const MARK = 'hpcnb-report ';

/** The rows depend on these, so they win over the cluster's defaults and the user's properties. */
export const SETTINGS = {
  'spark.sql.session.timeZone': 'UTC',
  'spark.sql.timestampType': 'TIMESTAMP_LTZ',
  'spark.sql.caseSensitive': 'true',
  'spark.sql.variable.substitute': 'false',
  'spark.sql.parser.quotedRegexColumnNames': 'false',
  'spark.sql.files.ignoreMissingFiles': 'false',
  'spark.sql.files.ignoreCorruptFiles': 'false',
  'spark.sql.legacy.parquet.nanosAsLong': 'true',
  'spark.sql.parquet.outputTimestampType': 'TIMESTAMP_MICROS',
  'spark.sql.parquet.datetimeRebaseModeInRead': 'CORRECTED',
  'spark.sql.parquet.datetimeRebaseModeInWrite': 'CORRECTED',
  'spark.sql.parquet.int96RebaseModeInRead': 'CORRECTED',
  'spark.sql.parquet.int96TimestampConversion': 'false',
  // Otherwise a task that has started can look like one that waits.
  'spark.ui.liveUpdate.period': '0',
  'spark.ui.showConsoleProgress': 'false',
};

/** The program for spark-submit. It holds no user's text, and the workers run no Python. */
export const DRIVER = `import json, os, threading, time
from pyspark.sql import Observation, SparkSession, functions

with open("job.json", encoding="utf-8") as file:
    job = json.load(file)
spark = None


def report(kind, **facts):
    os.write(1, ("\\n${MARK}" + json.dumps(dict(facts, kind=kind)) + "\\n").encode())


def end_with_parent():
    try:
        while True:
            os.kill(job["parent"], 0)
            time.sleep(0.5)
    finally:
        os._exit(1)


def follow(tracker):
    seen, served = set(), time.monotonic()
    while True:
        active = tracker.getActiveStageIds()
        seen.update(active)
        stages = [stage for stage in map(tracker.getStageInfo, seen) if stage]
        finished = sum(stage.numCompletedTasks for stage in stages)
        if not active or any(stage.numActiveTasks for stage in stages):
            served = time.monotonic()
        idle = time.monotonic() - served
        if idle > job["wait"]:
            return report("starved")
        report("progress", finished=finished, tasks=sum(stage.numTasks for stage in stages), waiting=idle > 1)
        time.sleep(0.25)


threading.Thread(target=end_with_parent, daemon=True).start()
try:
    spark = SparkSession.builder.config(map=job["settings"]).getOrCreate()
    threading.Thread(target=follow, args=[spark.sparkContext.statusTracker()], daemon=True).start()
    for name, table in job["tables"].items():
        # Paths are not patterns. Escaping them instead fails where a folder's name has a colon.
        reader = spark.read.schema(", ".join(table["schema"])).options(__globPaths__=False, **table["options"])
        reader.parquet(*table["paths"]).selectExpr(*table["select"]).createTempView(name)
    written = Observation()
    spark.sql(job["query"]).observe(written, functions.count("*").alias("rows")).write.parquet(job["output"])
    report("done", rows=written.get["rows"])
except Exception as error:
    report("failed", cause=str(error), started=spark is not None)
`;
