import { duration } from './format.ts';
import type { Polled } from './polling.ts';

/** How far what is on show can be trusted. */
export interface Standing {
  readonly label: 'Live' | 'Paused' | 'Loading' | 'Stale' | 'Closed';
  /** Why it is stale or closed. */
  readonly cause?: string;
}

/** `Live` takes a recent answer, so no fault can leave it standing. `shown` is what the page is about. */
export function standingOf(shown: Polled<unknown>, rooms: Polled<unknown>, isLive: boolean): Standing {
  // A page that is held asks only for the list of rooms, so that is how it learns of a fault.
  const { problem, overdueMs } = isLive || shown.problem || shown.overdueMs ? shown : rooms;
  if (problem) return { label: problem.kind === 'closed' ? 'Closed' : 'Stale', cause: problem.message };
  if (overdueMs > 0) return { label: 'Stale', cause: `The server has not answered for ${duration(overdueMs)}` };
  if (!isLive || document.hidden) return { label: 'Paused' };
  return { label: shown.isOfAddress && shown.isFresh ? 'Live' : 'Loading' };
}
