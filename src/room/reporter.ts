import type { ErrorReporter } from '../world/listeners.ts';
import type { RoomStats } from './stats.ts';

/** The part of a pino logger that the engine uses. */
export interface Log {
  debug(details: object, message: string): void;
  info(details: object, message: string): void;
  warn(details: object, message: string): void;
  error(details: object, message: string): void;
}

/** Counts and logs what a game's code throws. */
export class Reporter {
  private readonly log: Log;
  private readonly stats: RoomStats;

  constructor(log: Log, stats: RoomStats) {
    this.log = log;
    this.stats = stats;
  }

  readonly report: ErrorReporter = (error) => this.reportWith(error, {});

  reportWith(err: unknown, details: object): void {
    this.stats.errors++;
    try {
      this.log.error({ ...details, err }, 'game code threw');
    } catch {
      // Logging reads the error, and so runs more of the game's code.
      this.log.error(details, 'game code threw something that cannot be read');
    }
  }
}
