import type { Binding } from '../colyseus/binding.ts';

const KEPT_TICKS = 600;
const IDLE_MS = 30_000;

interface Watch {
  /** In milliseconds, oldest first. */
  readonly tickTimes: number[];
  askedAt: number;
}

const watches = new WeakMap<Binding, Watch>();

function startWatch(binding: Binding): Watch {
  const watch: Watch = { tickTimes: [], askedAt: 0 };
  const { encoders } = binding.engine.replication;
  const stop = binding.loop.onTicked.add((ms) => {
    if (watch.tickTimes.push(Math.round(ms * 1000) / 1000) > KEPT_TICKS) watch.tickTimes.shift();
    if (binding.environment.now() - watch.askedAt < IDLE_MS) return;
    stop();
    encoders.stopCountingFields();
    watches.delete(binding);
  });
  watches.set(binding, watch);
  return watch;
}

/** What a room pays to measure. It does so from the first call, until nobody has asked for a while. */
export function readWatch(binding: Binding) {
  const watch = watches.get(binding) ?? startWatch(binding);
  const { encoders } = binding.engine.replication;
  watch.askedAt = binding.environment.now();
  return { tickTimes: watch.tickTimes, bytesByField: encoders.bytesByField() };
}
