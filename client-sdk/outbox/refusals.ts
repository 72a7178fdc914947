import { Refusal } from '../../src/protocol/refusal.ts';
import type { FinalReceipt } from '../../src/protocol/stream.ts';
import { Listeners } from '../../src/world/listeners.ts';
import type { ClientLog } from '../connection/dialer.ts';
import { type Loss, lossOf } from './outgoing.ts';

/** A listener that sends again what is refused at once would call itself without end. */
const DEEPEST = 4;

/** Tells the game of the commands, writes and creations that came to nothing. */
export class Refusals {
  readonly listeners = new Listeners<[Refusal, string]>();
  /** How many of the server's `refused` notes have been told. */
  heard = 0;
  private readonly log: ClientLog;
  private readonly ownNameOf: (subject: string) => string;
  private depth = 0;

  /** The server may know an archetype by another name. */
  constructor(log: ClientLog, ownNameOf: (subject: string) => string) {
    this.log = log;
    this.ownNameOf = ownNameOf;
  }

  /** With no listener it is logged, unless a promise has it too. */
  tell(subject: string, refusal: Refusal, isAwaited = false): void {
    const { listeners, log } = this;
    if (!listeners.isEmpty && this.depth < DEEPEST) {
      this.depth++;
      listeners.call(log.error, refusal, subject);
      this.depth--;
    } else if (!isAwaited) {
      log.warn(`${subject || 'A packet'} was refused: ${refusal.message} [${refusal.code}]`);
    }
  }

  lost(loss: Loss): void {
    if (loss.subject !== undefined) this.tell(loss.subject, lossOf(loss));
  }

  hear(subject: string, refusal: Refusal): void {
    this.heard++;
    this.tell(this.ownNameOf(subject), refusal);
  }

  /** Tells those whose notes were lost with a connection. */
  catchUp({ refused, refusals }: FinalReceipt): void {
    const missed = refused - this.heard;
    this.heard = refused;
    if (missed <= 0) return;
    if (missed > refusals.length) this.lost({ subject: '', state: 'sent' });
    for (const [subject, code, message] of refusals.slice(-missed))
      this.tell(this.ownNameOf(subject), new Refusal(code, message));
  }
}
