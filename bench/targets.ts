/** How many times better than the peer each figure is meant to be. */
export interface Target {
  server: number;
  bytes: number;
  client?: number;
  firstView?: number;
}

export const TARGETS: Record<string, Target> = {
  arena: { server: 6, bytes: 3, client: 5, firstView: 2 },
  world: { server: 50, bytes: 12, client: 5, firstView: 2 },
  bullets: { server: 10, bytes: 7, client: 5, firstView: 2 },
  idle: { server: 5, bytes: 1, client: 5, firstView: 2 },
  curves: { server: 1, bytes: 4 },
  crowd: { server: 1, bytes: 1 },
};

/** The most that `world10` may take, as a multiple of our own `world`. The peer does not finish it. */
export const WORLD10_MULTIPLE = 15;
/** The most that a process may be slowed by having run twenty other archetypes. */
export const USED_PROCESS_MULTIPLE = 1.5;
/** The most that a viewer of `bodies` may be sent in a second. */
export const BODIES_KILOBYTES = 10;
export const MEMORY_RATIO = 3;
/** Server CPU for 80 rooms of 8 players, over real sockets. */
export const ROOMS_RATIO = 1.5;

/** With everything saved. The multiples are of a tick that saves nothing, and of the load of a tenth as many. */
export const SAVING = {
  tickMultiple: 1.2,
  commitMs: 5,
  commitMultiple: 2,
  loadMs: 1000,
  loadMultiple: 10,
  replyMs: 150,
};

/** For clients that are behind. */
export const STRAIN = { joinCpuRatio: 1, longestTickMs: 50, rejoinSeconds: 2, budgetMultiple: 10, behindSeconds: 1.5 };
