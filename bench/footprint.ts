import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Subject, WORKLOADS, type Workload } from './workloads.mjs';

async function usedBytes(): Promise<number> {
  // Buffers are freed a turn after the collection that finds them dead.
  for (let i = 0; i < 3; i++) await nextTurn((gc as () => void)());
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** Heap and buffers after a collection, for each of 100,000 units. One that has moved keeps the view of its position. */
export async function bytesPerEntity(makeSubject: (workload: Workload) => Subject, haveMoved = false): Promise<number> {
  const { idle } = WORKLOADS;
  // Made first, so that the peer's 64 MB encoding buffer does not count against it.
  const subject = makeSubject(idle);
  const before = await usedBytes();
  for (let i = 0; i < idle.units; i++) subject.spawn(i, (i % 256) + 0.5, 1.5, (i % 251) + 0.5, 0.5, 'wolf');
  subject.flush();
  for (let i = 0; haveMoved && i < idle.units; i++) {
    subject.move(i, (i % 251) + 0.5, 1.5, (i % 256) + 0.5, 0.5);
    if ((i + 1) % (idle.units * idle.moving) === 0) subject.flush();
  }
  const after = await usedBytes();
  subject.flush();
  return (after - before) / idle.units;
}

/** Heap allocated by a tick in which every unit moves and turns. */
export function allocatedPerTick(makeSubject: (workload: Workload) => Subject, units: number): number {
  const subject = makeSubject({ ...WORKLOADS.arena, units });
  for (let i = 0; i < units; i++) subject.spawn(i, 1, 1, 1, 0, 'wolf');
  // Viewer 0 keeps its packets for a client, which is not what is measured here.
  for (let viewer = 1; viewer <= WORKLOADS.arena.viewers; viewer++) subject.join(viewer, viewer);

  // Whole numbers, so that the calls themselves box no floats.
  const moveAll = (tick: number): void => {
    for (let i = 0; i < units; i++) subject.move(i, (i + tick) % 200, 1, (i * 3 + tick) % 200, tick % 3);
  };
  const ticking = allocatedBy((tick) => {
    moveAll(tick);
    subject.flush();
  });
  return ticking - allocatedBy(() => {});
}

/** The median once the code is warm. Asking for the heap's size allocates a little itself. */
function allocatedBy(run: (tick: number) => void): number {
  const samples = Array.from({ length: 600 }, (_, tick) => {
    const before = process.memoryUsage().heapUsed;
    run(tick);
    return process.memoryUsage().heapUsed - before;
  });
  return samples.slice(-200).sort((a, b) => a - b)[100];
}
