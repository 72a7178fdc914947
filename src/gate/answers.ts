import { loadValue, writeValue } from '../codec/codec.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { writeRefused, writeRefusedCall, writeReplyHead } from '../protocol/notes.ts';
import { Refusal } from '../protocol/refusal.ts';
import type { Connection } from '../room/connection.ts';
import { NO_ENTITIES, type TickSpan } from '../room/message-queue.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { ByteWriter } from '../wire/writer.ts';
import { Denial, isRefusal } from './denial.ts';
import { RefusalMeter } from './refusal-meter.ts';
import type { Streams } from './streams.ts';

/** Who sent something, and how to answer it. A call's answer goes only to the connection that asked. */
export interface Origin {
  readonly connection: Connection;
  /** 0 when no answer is awaited. */
  readonly call: number;
  /** A message's name, a field's, a request, or empty. */
  readonly subject: string;
  /** The tick on which it came. */
  readonly tick: number;
}

type Parts = Pick<RoomModel, 'store' | 'time' | 'limits' | 'log' | 'reporter'> & {
  readonly streams: Streams;
};

const FAILED = new Denial('failed', 'the server could not handle this');
const refusalFor = (error: unknown): Denial | Refusal => (isRefusal(error) ? error : FAILED);
export const codeOf = (error: unknown): string => String(refusalFor(error).code);

/** Replies, and counts and reports refusals. */
export class Answers {
  private readonly parts: Parts;
  private readonly writer = new ByteWriter();
  private readonly meters = new WeakMap<Session, RefusalMeter>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  reply(origin: Origin, message?: MessageLayout, stored?: unknown): void {
    const about: number[] = [];
    writeReplyHead(this.begin(), origin.call, message?.index);
    if (message) {
      writeValue(this.writer, message.reply, stored, this.parts.store.context);
      loadValue(message.reply, stored, (netId) => about.push(netId));
    }
    origin.connection.send({ bytes: this.writer.take(), about, handled: this.spanOf(origin) });
  }

  /** Counts a refusal, and tells nobody. */
  count(session: Session, subject: string, error: unknown): void {
    const { reporter, time, log } = this.parts;
    const { sessionId } = session;
    const code = codeOf(error);
    const { message } = refusalFor(error);
    reporter.refused({ tick: time.tick, sessionId, code, subject, message }, session, error instanceof Refusal);
    log.debug({ sessionId, code, subject }, 'refused');
  }

  /** Anything but a refusal is a fault of the game's, and is logged. */
  reportIfFault({ connection, subject }: Origin, error: unknown): void {
    if (!isRefusal(error)) this.parts.reporter.reportWith(error, { sessionId: connection.session.sessionId, subject });
  }

  refuse(origin: Origin, error: unknown): void {
    this.tell(origin, error);
    // A game saying no or being slow is no misconduct by the client, and nor is the length of a broken replay.
    if (error instanceof Denial && error.code !== 'timeout' && error.code !== 'skipped')
      this.holdAgainst(origin.connection);
  }

  /** A refusal that is not held against the client. Of a fault, the client learns only that it failed. */
  tell(origin: Origin, error: unknown): void {
    const { connection, call, subject } = origin;
    const refusal = refusalFor(error);
    const code = String(refusal.code);
    this.reportIfFault(origin, error);
    this.count(connection.session, subject, refusal);
    // A call that gets no answer times out, but a command's sender would take silence for a yes.
    const stream = call === 0 ? this.parts.streams.of(connection) : undefined;
    if (call === 0) writeRefused(this.begin(), subject, code, refusal.message);
    else writeRefusedCall(this.begin(), call, code, refusal.message);
    const handled = error instanceof Denial ? null : this.spanOf(origin);
    const message = { bytes: this.writer.take(), about: NO_ENTITIES, handled, isCounted: call === 0 };
    (stream?.connection ?? connection).send(message);
    stream?.noteRefusal(subject, code, refusal.message);
  }

  holdAgainst(connection: Connection): void {
    const { limits, time } = this.parts;
    let meter = this.meters.get(connection.session);
    if (!meter) this.meters.set(connection.session, (meter = new RefusalMeter()));
    if (meter.add(time.now, limits.refusalsPerSecond, limits.refusalSeconds)) connection.expel('tooManyRefusals');
  }

  private begin(): ByteWriter {
    this.writer.at = 0;
    return this.writer;
  }

  private spanOf({ tick }: Origin): TickSpan {
    return { from: tick, to: this.parts.time.tick };
  }
}
