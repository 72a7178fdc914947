import type { ErrorReporter } from '../world/listeners.ts';
import type { Session } from './session.ts';
import type { RecentRefusal, RoomStats } from './stats.ts';
import type { FaultDetails, Witness } from './witness.ts';

/** The part of a pino logger that the engine uses. */
export interface Log {
  debug(details: object, message: string): void;
  info(details: object, message: string): void;
  warn(details: object, message: string): void;
  error(details: object, message: string): void;
}

/** Counts refusals, and counts and logs what a game's code throws. */
export class Reporter {
  /** Set in a server that has an inspector. */
  witness: Witness | undefined = undefined;
  private readonly log: Log;
  private readonly stats: RoomStats;

  constructor(log: Log, stats: RoomStats) {
    this.log = log;
    this.stats = stats;
  }

  readonly report: ErrorReporter = (error) => this.reportWith(error, {});

  refused(refusal: RecentRefusal, session?: Session, byGame = false): void {
    this.stats.refused(refusal, byGame);
    this.witness?.refused(refusal, session);
  }

  reportWith(err: unknown, details: FaultDetails): void {
    this.stats.errors++;
    this.witness?.threw(err, details);
    try {
      this.log.error({ ...details, err }, 'game code threw');
    } catch {
      // Logging reads the error, and so runs more of the game's code.
      this.log.error(details, 'game code threw something that cannot be read');
    }
  }
}
