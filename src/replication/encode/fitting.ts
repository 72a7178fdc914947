// What the fitters of positions and of spins share.

/** Why a new segment starts. */
export const Cause = { birth: 0, drift: 1, age: 2, jump: 3, rest: 4 } as const;

export interface Clock {
  readonly tick: number;
  readonly seconds: number;
}

/** A step bears out those before it if it is this close to them, in tolerances. */
export const STEADY_STEP = 0.75;

/** Whether a step is too small to be news by itself. After a stand, no other can be part of a steady movement. */
export const isSlow = (step: Float64Array, tolerance: number): boolean =>
  step[0] ** 2 + step[1] ** 2 + step[2] ** 2 <= tolerance ** 2;

/**
 * A row's doubt counts its velocities that were wrong on the very next tick. At this, as for what jitters or hops, its
 * segments stand still and so cost little more than bare values, until two steps agree.
 */
export const ERRATIC = 2;

/** The doubt once a segment that has lasted `age` ticks must be replaced. */
export function doubtAfter(doubt: number, wasMoving: boolean, age: number, isSteady: boolean): number {
  if (isSteady || (wasMoving && age > 1)) return Math.max(0, doubt - 1);
  return wasMoving ? Math.min(ERRATIC, doubt + 1) : doubt;
}
