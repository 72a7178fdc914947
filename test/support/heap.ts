import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
const collect: () => void = runInNewContext('gc');

/** The heap's size once garbage has been collected. */
export function liveHeapBytes(): number {
  collect();
  return process.memoryUsage().heapUsed;
}
