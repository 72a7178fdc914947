import { setImmediate as nextTurn } from 'node:timers/promises';
import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';

const SLICE_MS = 1;

/**
 * Visits the entities in the order of their slots, for as long as `goesOn` says. It lets the event loop turn after
 * each millisecond, so ticks run on time, and the world may change between two visits. A visit that may be long is a
 * generator, which can be paused wherever it yields. Resolves with the milliseconds that it all took.
 */
export async function scan(
  store: EntityStore,
  firstSlot: number,
  goesOn: () => boolean,
  visit: (entity: AnyHandle, slot: number) => Iterator<unknown> | undefined,
): Promise<number> {
  const startedAt = performance.now();
  let sliceEnd = startedAt + SLICE_MS;
  for (let slot = firstSlot; slot < store.slotCount && goesOn(); slot++) {
    const entity = store.handleAt(slot);
    if (!entity) continue;
    const steps = visit(entity, slot);
    for (let isDone = false; !isDone && entity.exists && goesOn(); ) {
      isDone = !steps || steps.next().done === true;
      if (performance.now() < sliceEnd) continue;
      await nextTurn();
      sliceEnd = performance.now() + SLICE_MS;
    }
  }
  return performance.now() - startedAt;
}
