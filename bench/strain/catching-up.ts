// Workloads in which clients are behind. Each checks that viewer 0 ends with the true state.
import { TICK_RATE } from '../workloads.mjs';
import { Crowd, type MakeSubject } from './crowd.ts';

const LONGEST_WAIT_TICKS = 30 * TICK_RATE;

function demandExact(crowd: Crowd): void {
  if (!crowd.isExact) throw new Error('viewer 0 does not have the true state');
}

/** 50 clients join 100,000 units at rest. CPU time counts the compiler's and the collector's threads too. */
export function massJoin(makeSubject: MakeSubject): { cpuMs: number; longestTickMs: number } {
  const crowd = new Crowd(makeSubject, 100_000);
  const before = process.cpuUsage();
  let longestTickMs = 0;
  crowd.join(50);
  for (let bytes = Infinity; bytes > 0; ) {
    const start = performance.now();
    bytes = crowd.subject.flush();
    longestTickMs = Math.max(longestTickMs, performance.now() - start);
  }
  const { user, system } = process.cpuUsage(before);
  crowd.subject.deliver();
  demandExact(crowd);
  return { cpuMs: (user + system) / 1000, longestTickMs };
}

/** Ten viewers join 15,000 movers, which later all jump at once. In step, a tick is exact and of the steady size. */
export function rejoin(makeSubject: MakeSubject): { joinSeconds: number; jumpSeconds: number; serverMs: number } {
  const early = new Crowd(makeSubject, 1500);
  early.join(10);
  early.play(20);
  // A tenth of the units always fit a frame, so they tell the size of the steady stream.
  const steadyBytes = early.play(20).bytes * 10;
  const crowd = new Crowd(makeSubject, 15_000);
  const secondsToStep = (): number => {
    for (let tick = 1; tick <= LONGEST_WAIT_TICKS; tick++)
      if (crowd.tick().bytes <= steadyBytes * 1.2 && crowd.isExact) return tick / TICK_RATE;
    throw new Error('the viewers never got back in step');
  };
  crowd.play(20);
  crowd.join(10);
  const joinSeconds = secondsToStep();
  crowd.tick(100);
  const jumpSeconds = secondsToStep();
  const serverMs = crowd.play(100).ms;
  demandExact(crowd);
  return { joinSeconds, jumpSeconds, serverMs };
}

/** 1,000 movers and 32 viewers, with no budget and with one that is 8% under what they need. */
export function tightBudget(makeSubject: (bytesPerSecond?: number) => MakeSubject): {
  freeMs: number;
  tightMs: number;
} {
  const viewers = 32;
  const play = (bytesPerSecond?: number): { ms: number; bytes: number } => {
    const crowd = new Crowd(makeSubject(bytesPerSecond), 1000);
    crowd.join(viewers);
    crowd.play(300);
    const played = crowd.play(300);
    for (let tick = 0; tick < 2 * TICK_RATE; tick++) crowd.subject.flush();
    crowd.subject.deliver();
    demandExact(crowd);
    return played;
  };
  const free = play();
  const budget = (free.bytes / viewers) * TICK_RATE * 0.92;
  const tight = play(budget);
  const used = ((tight.bytes / viewers) * TICK_RATE) / budget;
  if (used < 0.95 || used > 1.02) throw new Error(`${Math.round(used * 100)}% of the budget was used`);
  return { freeMs: free.ms, tightMs: tight.ms };
}
