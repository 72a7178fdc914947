import { describe, expect, it } from 'vitest';
import type { Environment } from '../../src/colyseus/environment.ts';
import { Gathering } from '../../src/colyseus/gathering.ts';
import { Load } from '../../src/colyseus/load.ts';
import { Ticker } from '../../src/colyseus/ticker.ts';

const PERIOD_MS = 50;

/** One thread's timers on a time of their own, with rooms that start evenly over a tick. */
function processOf(count: number, firstWorkMs: number) {
  let now = 0;
  const timers = new Set<{ at: number; run(): void }>();
  const environment = {
    load: new Load(() => 0),
    gathering: new Gathering(),
    now: () => now,
    measure(tick) {
      const before = now;
      tick();
      return now - before;
    },
    after(ms, run) {
      const timer = { at: now + ms, run };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  } as Environment;
  function open(periodMs: number, workMs: number) {
    const room = { workMs, ticks: 0, lateMs: 0, ticker: null as Ticker };
    room.ticker = new Ticker(
      environment,
      periodMs,
      4,
      () => (now += room.workMs),
      (_, lateMs) => {
        room.ticks++;
        room.lateMs = lateMs;
      },
    );
    room.ticker.start();
    return room;
  }
  const rooms = Array.from({ length: count }, (_, i) => {
    now = (i * PERIOD_MS) / count;
    return open(PERIOD_MS, firstWorkMs);
  });
  /** Returns how often the thread woke in each tick. */
  function run(ticks: number): number {
    let wakes = 0;
    for (const end = now + ticks * PERIOD_MS; now < end; ) {
      const timer = [...timers].reduce((a, b) => (b.at < a.at ? b : a));
      timers.delete(timer);
      if (timer.at > now + 1e-6) wakes++;
      now = Math.max(now, timer.at);
      timer.run();
    }
    return Math.round(wakes / ticks);
  }
  return { rooms, open, run };
}

describe("the ticks of a process's rooms", () => {
  it('gather at two instants while they are light, and lose no time by it', () => {
    const { rooms, run } = processOf(40, 0.1);
    run(40);
    expect(run(60)).toBe(2);
    for (const { ticks } of rooms) expect(Math.abs(ticks - 100)).toBeLessThanOrEqual(1);
  });

  it('spread out again as they grow heavy, so that none waits for another', () => {
    const { rooms, run } = processOf(20, 0.1);
    run(40);
    for (const room of rooms) room.workMs = 2;
    run(40);
    expect(run(20)).toBe(20);
    expect(rooms.filter(({ lateMs, ticker }) => lateMs > 0.01 || ticker.pace.dilation > 1)).toEqual([]);
  });

  it.each([
    [60, 6],
    [128, 1],
    [240, 0.5],
  ])('cost a room of %i ticks a second none of them, and gather again once it has gone', (rate, workMs) => {
    const { rooms, open, run } = processOf(200, 0.1);
    run(40);
    const fast = open(1000 / rate, workMs);
    run(100);
    expect([fast, ...rooms].filter(({ ticker }) => ticker.pace.dilation > 1).length).toBe(0);
    expect(fast.ticks).toBeGreaterThanOrEqual(5 * rate * 0.98);
    fast.ticker.stop();
    run(60);
    expect(run(20)).toBe(2);
  });

  it('stay where they are when few rooms are left', () => {
    const { rooms, run } = processOf(12, 0.1);
    run(40);
    for (const { ticker } of rooms.slice(3)) ticker.stop();
    run(40);
    expect(run(20)).toBe(3);
  });
});
