import { COMMAND_RATE, TICK_RATE } from './rules.ts';
import { isSound, type Result } from './trial.ts';

const TICK_LIMIT_MS = 50;
/** A trial counts only if this share of its ticks and commands really happened. */
const LEAST_SHARE = 0.95;
const BOTS_SWAMPED_PERCENT = 95;
/** The search ends when its bounds are this close. */
const PRECISION = 0.08;

/** What kept a trial from holding, or null if it held. */
export function limitOf(result: Result): 'tick' | 'bots' | 'server' | 'replicas' | null {
  if (result.tickP99Ms >= TICK_LIMIT_MS) return 'tick';
  const ticked = result.ticksPerSecond >= TICK_RATE * LEAST_SHARE;
  const served = result.commandsPerSecond >= result.bots * COMMAND_RATE * LEAST_SHARE;
  if (!ticked) return 'server';
  // Bots that cannot keep up send and read late, so the server is not under the load that was asked for.
  if (result.botsBusyPercent >= BOTS_SWAMPED_PERCENT && !(served && isSound(result))) return 'bots';
  if (!served || result.connected < result.bots) return 'server';
  if (!isSound(result)) return 'replicas';
  // The server spares a starved bot some ticks, and so does less than was asked for.
  return result.lateBots > 0 ? 'bots' : null;
}

/** Grows the number of bots until a trial fails, then halves the gap. Gives the largest trial that held. */
export async function search(first: number, most: number, attempt: (bots: number) => Promise<Result>) {
  const trials: Result[] = [];
  let held: Result | undefined;
  let failed: Result | undefined;
  for (let bots = Math.min(first, most); ; ) {
    const result = await attempt(bots);
    trials.push(result);
    if (limitOf(result)) failed = result;
    else held = result;
    const low = held?.bots ?? 0;
    if (failed ? failed.bots - low <= Math.max(1, low * PRECISION) : low === most) break;
    bots = failed ? Math.round((low + failed.bots) / 2) : Math.min(most, Math.ceil(low * 1.5));
  }
  return {
    ...((held ?? failed) as Result),
    mostBots: held?.bots ?? 0,
    limitedBy: failed ? limitOf(failed) : 'most',
    trials: trials.map((trial) => {
      const { bots, tickP99Ms, serverCpuPercent, botsBusyPercent, dropped, mismatches } = trial;
      return { bots, limit: limitOf(trial), tickP99Ms, serverCpuPercent, botsBusyPercent, dropped, mismatches };
    }),
  };
}
