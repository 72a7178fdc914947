import assert from 'node:assert/strict';
import { getHeapStatistics } from 'node:v8';

/** Far more than a packet of 20 kB needs, and far less than a forged count or length would take. */
const MOST_GROWTH = 8 * 2 ** 20;

const memoryInUse = () => {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
};

/** Counts a round's frames by outcome, and holds each to a bound on memory. */
export class Tally {
  frames = 0;
  mostGrowth = 0;
  readonly outcomes: Record<string, number> = {};
  /** The frame that was tried last. */
  bytes: Uint8Array = new Uint8Array();
  #before = 0;

  begin(bytes: Uint8Array) {
    this.frames++;
    this.bytes = bytes;
    this.#before = memoryInUse();
  }

  checkMemory() {
    const growth = memoryInUse() - this.#before;
    assert.ok(growth < MOST_GROWTH, `${this.bytes.length} bytes made memory grow by ${growth}`);
    this.mostGrowth = Math.max(this.mostGrowth, growth);
  }

  count(outcome: string) {
    this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
  }
}
