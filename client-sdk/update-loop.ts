import type { Clockwork } from './connection/dialer.ts';

const BUSY_MS = 1000 / 60;
const IDLE_MS = 100;

/** Runs a client's update on every frame while it has work, and ten times a second otherwise. */
export class UpdateLoop {
  private readonly clock: Clockwork;
  private readonly update: () => void;
  private readonly isBusy: () => boolean;
  private cancelTimer: (() => void) | undefined;
  private sleeping = false;
  private running = false;
  private stopped = false;

  constructor(clock: Clockwork, update: () => void, isBusy: () => boolean) {
    this.clock = clock;
    this.update = update;
    this.isBusy = isBusy;
  }

  /** Does nothing when it is called by a mapping or a listener of the update that is under way. */
  runNow(): void {
    if (this.running) return;
    this.running = true;
    try {
      this.update();
    } finally {
      this.running = false;
    }
  }

  readonly wake = (): void => {
    if (this.sleeping) this.runIn(0);
  };

  runIn(ms = IDLE_MS): void {
    this.cancelTimer?.();
    this.sleeping = ms === IDLE_MS;
    if (this.stopped) return;
    this.cancelTimer = this.clock.after(ms, () => {
      this.sleeping = false;
      try {
        this.runNow();
      } finally {
        this.runIn(this.isBusy() ? BUSY_MS : IDLE_MS);
      }
    });
  }

  stop(): void {
    this.stopped = true;
    this.cancelTimer?.();
  }
}
