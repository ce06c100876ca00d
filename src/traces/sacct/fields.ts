/** Fields that hold whatever a user typed, delimiters and line breaks included. */
const FREE_TEXT =
  /^(JobName|Constraints|(Admin|System)?Comment|SubmitLine|WorkDir|Extra|Container|Std(In|Out|Err)|Licenses)$/i;

const WHOLE_NUMBERS =
  `JobIDRaw AllocCPUS AllocNodes AssocID ConsumedEnergyRaw CPUTimeRAW DBIndex ElapsedRaw GID NCPUS NNodes
  NTasks PlannedCPURAW Priority QOSRAW ReqCPUS ReqNodes ReservationId Restarts ResvCPURAW TimelimitRaw UID WCKeyID`.split(
    /\s+/,
  );

const TEXTS =
  `JobID JobName Account AllocGRES AllocTRES BlockID Cluster ConsumedEnergy CPUTime DerivedExitCode Elapsed Eligible
  End ExitCode FailedNode Flags Group Layout MaxRSS McsLabel NodeList Partition Planned PlannedCPU QOS Reason ReqGRES ReqMem
  ReqTRES Reservation Reserved ResvCPU SLUID Start State Submit Suspended SystemCPU Timelimit TotalCPU TRESUsageInTot User
  UserCPU WCKey`.split(/\s+/);

export const STATES =
  `BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PENDING PREEMPTED REQUEUED RESIZING
  REVOKED RUNNING SUSPENDED TIMEOUT`.split(/\s+/);

const FAMILIES = /^((Ave|Max|Min)(CPU|Disk|Pages|RSS|VMSize)|TRESUsage|ReqCPUFreq)/i;

export const isFreeText = (field: string): boolean => FREE_TEXT.test(field);

export const isJobId = (field: string): boolean => /^JobID(Raw)?$/i.test(field);

/** What one of sacct's fields holds, or undefined for a column that someone added. */
export function kindOf(field: string): 'number' | 'text' | undefined {
  const isIn = (names: string[]): boolean => names.some((name) => name.toLowerCase() === field.toLowerCase());
  if (isIn(WHOLE_NUMBERS)) return 'number';
  return isIn(TEXTS) || isFreeText(field) || FAMILIES.test(field) ? 'text' : undefined;
}

/** The field that a heading names. A narrow column loses the end of its heading, with no mark. */
export function fieldHeaded(heading: string, width: number): string {
  if (heading.length < width || kindOf(heading)) return heading;
  const [field = heading] = [...TEXTS, ...WHOLE_NUMBERS].filter((name) => name.startsWith(heading));
  return field;
}

const SHAPES: [field: RegExp, value: RegExp][] = [
  [/^JobID(Raw)?$/i, /^\d[\w.+%:,[\]-]*$/],
  [/^(Submit|Eligible|Start|End)$/i, /^(\d[\w :./+-]*|Unknown|None)$/],
  [/^State$/i, /^([A-Z_]+( by \d+)?)$/],
  [/^(Derived)?ExitCode$/i, /^(\d+:\d+|)$/],
  [
    /^(Elapsed|Suspended|Timelimit|CPUTime|(Total|User|System)CPU)$/i,
    /^(\d[\d:.-]*|INVALID|UNLIMITED|Partition_Limit|)$/,
  ],
  [/^(Alloc|Req)TRES$|^TRESUsage/i, /^([\w/:.-]+=\S*|)$/],
  [/^NodeList$/i, /^([\w.,[\]-]*|None assigned|\(null\))$/],
];

/** A test that any value of a field passes, and that most text which has slipped into it fails. */
export function shapeOf(field: string): RegExp {
  const [, shape] = SHAPES.find(([name]) => name.test(field)) ?? [];
  return shape ?? (kindOf(field) === 'number' ? /^(-?\d[\w.+]*|INVALID|UNLIMITED|Partition_Limit|)$/ : /^[^\n]*$/);
}

const RECOMMENDED =
  `JobID JobIDRaw Cluster Partition Account User State ExitCode Submit Eligible Start End ElapsedRaw Suspended
  TimelimitRaw NNodes NCPUS AllocTRES TotalCPU MaxRSS TRESUsageInTot ConsumedEnergyRaw NodeList JobName`.split(/\s+/);

/** A command that exports fields whole, with times that need no zone. */
export function exportCommand(fields = RECOMMENDED): string {
  return `SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 sacct -a -D -P --noconvert -S FROM -E TO -o ${fields.join()}`;
}
