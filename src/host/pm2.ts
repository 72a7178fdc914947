import { logger } from '../colyseus/logger.ts';

const DEFAULT_KILL_TIMEOUT_MS = 1600;
/** What a shutdown may take after the drain, for rooms to save and sockets to close. */
const CLOSING_SECONDS = 10;

export const isUnderPm2 = (): boolean => process.env.pm_id !== undefined;

/** For PM2's `wait_ready`. */
export function tellPm2Ready(): void {
  if (isUnderPm2() && process.connected) process.send?.('ready');
}

/** PM2 kills a process after its `kill_timeout`, so the drain ends while there is still time for rooms to save. */
export function fitDrainToPm2(drainSeconds: number): number {
  if (!isUnderPm2()) return drainSeconds;
  const { kill_timeout, PM2_KILL_TIMEOUT } = process.env;
  const allowed = (Number(kill_timeout) || Number(PM2_KILL_TIMEOUT) || DEFAULT_KILL_TIMEOUT_MS) / 1000;
  const seconds = Math.floor(Math.max(allowed - CLOSING_SECONDS, allowed / 2));
  if (seconds >= drainSeconds) return drainSeconds;
  const needed = (drainSeconds + CLOSING_SECONDS) * 1000;
  logger.warn({ seconds }, `a drain will be cut short: for all of DRAIN_SECONDS, set PM2's kill_timeout to ${needed}`);
  return seconds;
}
