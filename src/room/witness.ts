import type { MismatchPacket } from '../protocol/client-packets.ts';
import type { Session } from './session.ts';
import type { RecentRefusal } from './stats.ts';

/** Whose message the game's code was handling as it threw, where that is known. */
export interface FaultDetails {
  readonly sessionId?: string;
  readonly subject?: string;
}

/** Hears of what goes wrong in a room, at the moment when all about it can still be read. It must not throw. */
export interface Witness {
  /** A client that is turned away as it joins has no session. */
  refused(refusal: RecentRefusal, session: Session | undefined): void;
  threw(error: unknown, details: FaultDetails): void;
  mispredicted(session: Session, report: MismatchPacket): void;
}
