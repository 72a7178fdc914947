import { Refusal } from '../../src/protocol/refusal.ts';
import type { FinalReceipt } from '../../src/protocol/stream.ts';
import { Listeners } from '../../src/world/listeners.ts';
import type { ClientLog } from '../connection/dialer.ts';
import { lossOf } from './outgoing.ts';

/** Tells the game of the commands, writes and creations that came to nothing. */
export class Refusals {
  readonly listeners = new Listeners<[Refusal, string]>();
  /** How many of the server's `refused` notes have been told. */
  heard = 0;
  private readonly log: ClientLog;

  constructor(log: ClientLog) {
    this.log = log;
  }

  /** With no listener it is logged, unless a promise has it too. */
  tell(subject: string, refusal: Refusal, isAwaited = false): void {
    const { listeners, log } = this;
    if (!listeners.isEmpty) listeners.call((error) => log.error(error), refusal, subject);
    else if (!isAwaited) log.warn(`${subject || 'A packet'} was refused: ${refusal.message} [${refusal.code}]`);
  }

  hear(subject: string, refusal: Refusal): void {
    this.heard++;
    this.tell(subject, refusal);
  }

  /** Tells those whose notes were lost with a connection. */
  catchUp({ refused, refusals }: FinalReceipt): void {
    const missed = refused - this.heard;
    this.heard = refused;
    if (missed <= 0) return;
    if (missed > refusals.length) this.tell('', lossOf({ state: 'sent' }));
    for (const [subject, code, message] of refusals.slice(-missed)) this.tell(subject, new Refusal(code, message));
  }
}
