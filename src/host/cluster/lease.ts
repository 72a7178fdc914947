import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';

/** How long a lock outlives a process that dies with it. */
const LEASE_MS = 5000;
const RENEW_MS = 500;
const RETRY_MS = 20;

/** Takes a lock that is free, and renews one that is the caller's. */
const HOLD = `local holder = redis.call('get', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('set', KEYS[1], ARGV[1], 'px', ARGV[2])
return 1`;
const RELEASE = `if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end`;

/** Waits for a lock among the processes, and holds it until the function that it resolves with is called. */
export async function lease(redis: Redis, name: string): Promise<() => Promise<void>> {
  const key = `shapewire:lock:${name}`;
  const holder = randomUUID();
  const hold = (): Promise<unknown> => redis.eval(HOLD, 1, key, holder, LEASE_MS);
  while (!(await hold())) await sleep(RETRY_MS);
  const takenAt = performance.now();
  const renewing = setInterval(() => hold().catch(() => {}), RENEW_MS).unref();
  return async () => {
    clearInterval(renewing);
    // If this fails, the lease runs out.
    await redis.eval(RELEASE, 1, key, holder).catch(() => {});
    // Another process may have been waiting, and must get a try before this one's next.
    if (performance.now() - takenAt > RETRY_MS) await sleep(2 * RETRY_MS);
  };
}
