import { createHistogram } from 'node:perf_hooks';
import type { Room } from '@colyseus/core';
import { cpuMs } from './child.ts';

const microseconds = (ms: number): number => Math.max(1, Math.round(ms * 1000));

/**
 * Times the ticks of either kind of room in the same way. Both start a tick by advancing the room's clock, and a
 * microtask queued then runs only once the whole tick has returned, socket writes included.
 */
export class TickMeter {
  private readonly work = createHistogram();
  private readonly cpu = createHistogram();
  private readonly periods = createHistogram();
  private startedAt = performance.now();

  constructor(room: Room) {
    room.clock.setInterval(() => {
      const cpuBefore = cpuMs();
      const now = performance.now();
      this.periods.record(microseconds(now - this.startedAt));
      this.startedAt = now;
      queueMicrotask(() => {
        this.work.record(microseconds(performance.now() - now));
        this.cpu.record(microseconds(cpuMs() - cpuBefore));
      });
    }, 0);
  }

  reset(): void {
    this.work.reset();
    this.cpu.reset();
    this.periods.reset();
  }

  read() {
    return {
      ticks: this.work.count,
      tickP50Ms: this.work.percentile(50) / 1000,
      tickP99Ms: this.work.percentile(99) / 1000,
      tickMaxMs: this.work.max / 1000,
      /** Well below `tickP50Ms`, it shows that other programs were taking the server's core. */
      tickCpuP50Ms: this.cpu.percentile(50) / 1000,
      /** From one tick's start to the next, so it shows time spent between ticks too. */
      periodP99Ms: this.periods.percentile(99) / 1000,
    };
  }
}
