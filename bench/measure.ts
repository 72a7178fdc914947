// Times one subject on one workload.
import { type Subject, scriptFor, TICK_RATE, type Workload } from './workloads.mjs';

export interface Figures {
  /** Means, once warm. */
  serverMs: number;
  clientMs: number;
  serverP99Ms: number;
  /** The two worst ticks are those of the whole run, its warm-up included. */
  firstSecondWorstMs: number;
  laterWorstMs: number;
  bytesPerViewerTick: number;
  joinBytesPerViewer: number;
}

interface Length {
  warmup?: number;
  ticks?: number;
}

type MakeSubject = (workload: Workload) => Subject;

const TICKS_BETWEEN_CHECKS = 25;
/** A frame of no more than this has a tick's number and no news. */
const EMPTY_FRAME_BYTES = 8;

const mean = (values: Float64Array): number => values.reduce((sum, value) => sum + value) / values.length;

/** A large first view takes several ticks. Returns its bytes for each viewer. */
function joinAll(subject: Subject, { viewers }: Workload): number {
  for (let viewer = 0; viewer < viewers; viewer++) subject.join(viewer, viewer);
  let total = 0;
  for (let bytes = subject.flush(); bytes > viewers * EMPTY_FRAME_BYTES; bytes = subject.flush()) total += bytes;
  subject.deliver();
  return total / viewers;
}

function run(makeSubject: MakeSubject, workload: Workload, length: Length, ticksBetweenChecks: number): Figures {
  const { warmup = 500, ticks = 1000 } = length;
  const subject = makeSubject(workload);
  const { populate, plan, play, verify } = scriptFor(subject, workload);
  populate();
  const joinBytesPerViewer = joinAll(subject, workload);
  verify();

  const [serverMs, clientMs, bytes] = Array.from({ length: 3 }, () => new Float64Array(warmup + ticks));
  for (let tick = 0; tick < warmup + ticks; tick++) {
    plan();
    const start = performance.now();
    bytes[tick] = play();
    const flushed = performance.now();
    subject.deliver();
    clientMs[tick] = performance.now() - flushed;
    serverMs[tick] = flushed - start;
    if (tick % ticksBetweenChecks === 0) verify();
  }
  verify();

  return {
    serverMs: mean(serverMs.subarray(warmup)),
    clientMs: mean(clientMs.subarray(warmup)),
    serverP99Ms: serverMs.slice(warmup).sort()[Math.floor(ticks * 0.99)],
    firstSecondWorstMs: Math.max(...serverMs.subarray(0, TICK_RATE)),
    laterWorstMs: Math.max(...serverMs.subarray(TICK_RATE)),
    bytesPerViewerTick: mean(bytes.subarray(warmup)) / workload.viewers,
    joinBytesPerViewer,
  };
}

export function measure(makeSubject: MakeSubject, workload: Workload, length: Length = {}): Figures {
  return run(makeSubject, workload, length, TICKS_BETWEEN_CHECKS);
}

/** Its times are of no use: each check empties the processor's caches. */
export function checkEveryTick(makeSubject: MakeSubject, workload: Workload, length: Length = {}): Figures {
  return run(makeSubject, workload, length, 1);
}
