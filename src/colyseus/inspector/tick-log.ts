import type { Binding } from '../binding.ts';

const KEPT_TICKS = 600;
/** A room that nobody has asked about for this long stops keeping its tick times. */
const IDLE_MS = 30_000;

const logs = new WeakMap<Binding, { readonly times: number[]; askedAt: number }>();

/** The lengths of the room's last ticks, in milliseconds, oldest first. The first call starts keeping them. */
export function recentTicks(binding: Binding): readonly number[] {
  const log = logs.get(binding) ?? { times: [], askedAt: 0 };
  log.askedAt = binding.environment.now();
  if (logs.has(binding)) return log.times;
  logs.set(binding, log);
  const stop = binding.onTicked.add((ms) => {
    if (log.times.push(Math.round(ms * 1000) / 1000) > KEPT_TICKS) log.times.shift();
    if (binding.environment.now() - log.askedAt < IDLE_MS) return;
    stop();
    logs.delete(binding);
  });
  return log.times;
}
