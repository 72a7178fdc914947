import { expect, it } from 'vitest';
import { measureBodies } from '../../bench/bodies/measure.ts';
import { shapewireBodies } from '../../bench/bodies/shapewire.ts';
import { measure } from '../../bench/measure.ts';
import { shapewireSubject } from '../../bench/shapewire-subject.ts';
import { WORKLOADS } from '../../bench/workloads.mjs';

// Only what is the same on every machine: the harness's own checks, and bytes.
const MOST_BYTES = { arena: 3400, world: 57, bullets: 3000, curves: 130, crowd: 200 };

it.each(Object.entries(MOST_BYTES))("passes the benchmark's checks on %s, within %i bytes a tick", (workload, most) => {
  const { bytesPerViewerTick } = measure(shapewireSubject, WORKLOADS[workload], { warmup: 20, ticks: 40 });
  expect(bytesPerViewerTick).toBeLessThan(most);
});

it('keeps tumbling bodies within their errors on every tick, for under 10 kB a second', () => {
  expect(measureBodies(shapewireBodies(), 5).kilobytesPerSecond).toBeLessThan(10);
});
