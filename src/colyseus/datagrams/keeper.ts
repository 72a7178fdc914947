import { setTimeout as sleep } from 'node:timers/promises';
import { logger } from '../logger.ts';
import { WebRtcProcess } from './webrtc-process.ts';

/** So that one that keeps crashing does not take the machine's time with its starts. */
const LEAST_START_GAP_MS = 1000;
/** After a failure to start, offers are declined with no new attempt: for twice as long each time, up to this. */
const LONGEST_PAUSE_MS = 60_000;

/** Starts the WebRTC process for the first offer, and again for the first one after it has ended. */
export class Keeper {
  private current: Promise<WebRtcProcess> | undefined;
  private stopped: Promise<void> = Promise.resolve();
  private crashedAt = -Infinity;
  private failedStarts = 0;

  running(): Promise<WebRtcProcess> {
    if (this.current) return this.current;
    const starting = (this.current = this.start());
    const forget = (): void => {
      if (this.current === starting) this.current = undefined;
    };
    starting.then(
      async ({ ended }) => {
        this.failedStarts = 0;
        const how = await ended;
        if (this.current !== starting) return;
        forget();
        this.crashedAt = performance.now();
        logger.error({ how }, 'the WebRTC process has ended; clients play over the WebSocket until it is back');
      },
      () => setTimeout(forget, Math.min(LEAST_START_GAP_MS * 2 ** this.failedStarts++, LONGEST_PAUSE_MS)).unref(),
    );
    return starting;
  }

  stop(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    if (current)
      this.stopped = current.then(
        (running) => running.stop(),
        () => {},
      );
    return this.stopped;
  }

  private async start(): Promise<WebRtcProcess> {
    // The last one may still have the port.
    await this.stopped;
    const wait = this.crashedAt + LEAST_START_GAP_MS - performance.now();
    if (wait > 0) await sleep(wait);
    return WebRtcProcess.start();
  }
}
