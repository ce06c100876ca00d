/*
 * The split into GPU and generic. The hardware table decides where it knows the node; elsewhere a request for
 * GPUs does, or a partition with "gpu" in its name. So a job that never got a node still has its class.
 */

const ASKS_FOR_GPUS = `(job.gpus > 0 OR job."partition" ILIKE '%gpu%')`;

const classOf = (isGpu: string): string => `CASE WHEN ${isGpu} THEN 'GPU' ELSE 'Generic' END AS class`;

export const NODE_CLASSES = `SELECT node,
  ${classOf(`coalesce(gpus > 0, node IN (
    SELECT node FROM hpcnb.allocations JOIN hpcnb.jobs job USING (run_id) WHERE ${ASKS_FOR_GPUS}))`)}
FROM hpcnb.nodes`;

export const JOB_CLASSES = `SELECT run_id, ${classOf(`coalesce(on_gpu_node, ${ASKS_FOR_GPUS})`)}
FROM hpcnb.jobs job
LEFT JOIN (
  SELECT run_id, bool_or(hardware.gpus > 0) AS on_gpu_node
  FROM hpcnb.allocations JOIN hpcnb.hardware USING (node) GROUP BY run_id) USING (run_id)`;
