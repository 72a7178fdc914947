import { writeValue } from '../codec/codec.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { writeRefused, writeRefusedCall, writeReplyHead } from '../protocol/notes.ts';
import { Refusal } from '../protocol/refusal.ts';
import type { Realm } from '../room/realm.ts';
import { NO_ENTITIES, type Peer, type Session } from '../room/session.ts';
import { ByteWriter } from '../wire/writer.ts';
import { Denial, isRefusal } from './checks.ts';

/** Who sent something, and how to answer it. An answer goes only to the connection that asked. */
export interface Origin {
  readonly session: Session;
  readonly peer: Peer;
  /** 0 when no answer is awaited. */
  readonly call: number;
  /** A message's name, a field's, or empty. */
  readonly subject: string;
}

const FAILED = new Denial('failed', 'the server could not handle this');
const refusalFor = (error: unknown): Denial | Refusal => (isRefusal(error) ? error : FAILED);

/** Replies, and counts and reports refusals. */
export class Answers {
  private readonly realm: Realm;
  private readonly writer = new ByteWriter();

  constructor(realm: Realm) {
    this.realm = realm;
  }

  reply({ peer, call }: Origin, message?: MessageLayout, stored?: unknown): void {
    writeReplyHead(this.begin(), call, message?.index);
    if (message) writeValue(this.writer, message.reply, stored, this.realm.store.context);
    this.post(peer, this.realm.store.context.tick);
  }

  /** Counts a refusal, and tells nobody. */
  count(session: Session, subject: string, error: unknown): void {
    const { sessionId } = session;
    const code = String(refusalFor(error).code);
    this.realm.stats.refused(
      { tick: this.realm.store.context.tick, sessionId, code, subject },
      error instanceof Refusal,
    );
    this.realm.log.debug({ sessionId, code, subject }, 'refused');
  }

  /** Anything but a refusal is a fault of the game's: it is logged, and the client learns only that it failed. */
  refuse({ session, peer, call, subject }: Origin, error: unknown): void {
    const { realm } = this;
    if (!isRefusal(error)) realm.reportFor(error, { sessionId: session.sessionId, subject });
    const refusal = refusalFor(error);
    const code = String(refusal.code);
    const { tick } = realm.store.context;
    this.count(session, subject, refusal);
    if (call === 0) writeRefused(this.begin(), subject, code, refusal.message);
    else writeRefusedCall(this.begin(), call, code, refusal.message);
    this.post(peer, error instanceof Denial ? -1 : tick);

    // A game saying no, or being slow, is no misconduct by the client.
    if (!(error instanceof Denial) || code === 'timeout') return;
    const { refusalsPerSecond, refusalSeconds } = realm.limits;
    if (session.refusals.add(realm.now, refusalsPerSecond, refusalSeconds)) peer.close('tooManyRefusals');
  }

  private begin(): ByteWriter {
    this.writer.at = 0;
    return this.writer;
  }

  private post(peer: Peer, afterTick: number): void {
    peer.post({ bytes: this.writer.take(), about: NO_ENTITIES, afterTick });
  }
}
