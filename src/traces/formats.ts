import { alibaba } from './alibaba/format';
import { batsim } from './batsim/format';
import type { TraceFormat } from './format';
import { grafana } from './grafana/format';
import { hpcPack } from './hpcPack/format';
import { hpcPackScheduler } from './hpcPack/scheduler';
import { plainJobs, plainSamples } from './plain/format';
import { prometheus } from './prometheus/format';
import { sacct } from './sacct/format';
import { spark } from './spark/format';
import { surfLisa } from './surfLisa/format';
import { swf } from './swf/format';

/** The more particular formats come first. */
export const formats: readonly TraceFormat[] = [
  spark,
  surfLisa,
  alibaba,
  batsim,
  hpcPack,
  hpcPackScheduler,
  sacct,
  prometheus,
  swf,
  plainJobs,
  grafana,
  plainSamples,
];

export function recognise(
  header: string[],
  delimiter?: string,
  path?: string,
  among = formats,
): TraceFormat | undefined {
  return among.find((format) => format.recognises?.(header, delimiter, path));
}
