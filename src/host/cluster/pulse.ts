import type { Redis } from 'ioredis';

export const BEAT_MS = 500;
const SILENT_BEATS = 4;
/** Longer, since commands that were sent on a connection are sent again on the next. */
const BEATS_TO_REDIAL = 20;

/**
 * Whether Redis answers on one connection. One that has frozen, or whose network drops packets, closes no socket.
 * Beats are counted and not timed, so that a stall of this process does not pass for one of Redis.
 */
export class Pulse {
  private readonly connection: Redis;
  private unanswered = 0;

  constructor(connection: Redis) {
    this.connection = connection;
  }

  get isAlive(): boolean {
    return this.connection.status === 'ready' && this.unanswered <= SILENT_BEATS;
  }

  beat(): void {
    const answered = (): void => {
      this.unanswered = 0;
    };
    if (this.unanswered++ === 0) this.connection.ping().then(answered, answered);
    else if (this.unanswered % BEATS_TO_REDIAL === 0) this.connection.stream?.destroy();
  }
}
