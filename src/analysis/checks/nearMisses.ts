/** A node's name without what often differs between a scheduler and a monitor. Addresses keep their dots. */
const CORE = String.raw`regexp_replace(regexp_replace(regexp_replace(
      regexp_replace(regexp_replace(lower(trim(node)), ':\d+$', ''), '^(.*?[a-z][^.]*)\..*', '\1'),
      '[-_](bmc|ipmi|idrac|ilo|mgmt|ib\d*|eth\d*)$|^(bmc|ipmi|idrac|ilo)[-_]', ''), '(^|\D)0+(\d)', '\1\2', 'g'), '([a-z])[-_ ]', '\1', 'g')`;

/** A query for the finding on nodes that each side knows by a slightly different name. Needs `hpcnb.sampled_nodes`. */
export const NEAR_MISSES = `
  WITH used AS (SELECT DISTINCT node FROM hpcnb.allocations), sampled AS (SELECT node FROM hpcnb.sampled_nodes)
  SELECT 'near-miss node names', count(DISTINCT job.node) AS misses,
    'Nodes with no samples have names close to those of nodes with no jobs, and are not joined: '
      || array_to_string(min(job.node || ' and ' || reading.node, 3), '; ') || '. If they are the same, give load the option node_names.'
  FROM (SELECT node, ${CORE} AS core FROM used ANTI JOIN sampled USING (node)) job
  JOIN (SELECT node, ${CORE} AS core FROM sampled ANTI JOIN used USING (node)) reading USING (core)
  HAVING misses > 0`;
