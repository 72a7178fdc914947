// Ticks count up for ever. Columns and frames keep only their low bits, so they are compared by difference.

/** How many ticks `tick` is after `earlier`, where either may be cut to 32 bits. */
export const ticksAfter = (tick: number, earlier: number): number => (tick - earlier) | 0;

/** The tick nearest to `near` that has these low 32 bits. */
export const widenTick = (lowBits: number, near: number): number => near + ticksAfter(lowBits, near);

/** The last tick up to `now` that has these low 32 bits. */
export const pastTick = (lowBits: number, now: number): number => now - ((now - lowBits) >>> 0);
