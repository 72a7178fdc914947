import { loadValue, type Members, readValue, writeValue } from '../../src/codec/codec.ts';
import { MOST_INPUTS_PER_PACKET } from '../../src/protocol/client-packets.ts';
import { MOST_ENTRY_BYTES } from '../../src/protocol/datagrams.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Message } from '../../src/shape/messages.ts';
import { validate } from '../../src/shape/schema.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import type { Outgoing } from '../outbox/outgoing.ts';
import type { PredictionHost } from './prediction.ts';

const SEND_MS = 30;
const KEPT_SECONDS = 2;

export interface Pressed {
  readonly stored: Members;
  /** After its codecs and schemas, since the server steps with that and not with what was pressed. */
  readonly input: Members;
}

export interface LoggedInput extends Pressed {
  readonly number: number;
  /** The last message that was made before it. It is not sent until that has been. */
  readonly follows: Outgoing | undefined;
  /** The state after its latest run. */
  predicted?: Members;
}

/** Numbers the inputs of one kind, and keeps and sends those that the server has not yet run. */
export class InputLog {
  /** Oldest first. The last is number `numbered`. */
  pending: LoggedInput[] = [];
  numbered = 0;
  /** The term of control that they were made in. */
  term = 0;
  private readonly host: PredictionHost;
  private readonly layout: MessageLayout;
  private readonly message: Message;
  private readonly writer = new ByteWriter();
  /** The numbers of the last that was sent at all, and of the last that was sent on the socket. */
  private sent = 0;
  private onSocket = 0;
  private sentAt = -Infinity;

  constructor(host: PredictionHost, layout: MessageLayout, message: Message) {
    this.host = host;
    this.layout = layout;
    this.message = message;
  }

  asServerGets(given: Members): Pressed {
    const { context, entityOf } = this.host.replica;
    const { fields, name } = this.layout;
    const stored = fields.is.store(given, name, context) as Members;
    writeValue(this.writer, fields, stored, context);
    const input = {
      ...(loadValue(fields, readValue(new ByteReader(this.writer.take()), fields, context), entityOf) as Members),
    };
    for (const [key, schema] of this.message.payload.schemas) {
      const outcome = validate(schema, input[key]);
      if (outcome.issues) throw new RangeError(`${name}.${key}: ${outcome.issues[0]?.message}`);
      input[key] = outcome.value;
    }
    return { stored, input };
  }

  add(pressed: Pressed): LoggedInput {
    const entry = { ...pressed, number: ++this.numbered, follows: this.host.stream.lastMessage };
    if (this.pending.push(entry) > KEPT_SECONDS * (this.layout.description.stepRate as number)) this.pending.shift();
    return entry;
  }

  /** Forgets those up to this number, and returns that one if it was still here. */
  acknowledge(applied: number): LoggedInput | undefined {
    return this.pending.splice(0, Math.max(0, this.pending.length - (this.numbered - applied))).at(-1);
  }

  /** What was made for one body is not sent, or replayed, for the next. */
  beginTerm(term: number): void {
    this.term = term;
    this.pending = [];
  }

  /** A connection numbers its inputs from 1. */
  reset(): void {
    this.pending = [];
    this.numbered = this.sent = this.onSocket = 0;
  }

  /** A datagram repeats every input that is not acknowledged, so that the next one makes up for a loss. */
  flush(now: number): void {
    if (now - this.sentAt >= SEND_MS) this.send(now, this.host.datagramsWork);
  }

  /** The room runs things in the order in which they come, so a message takes the inputs before it along on the socket. */
  send(now: number, unreliably: boolean): void {
    const { host, layout, term, pending } = this;
    if (!host.connected) return;
    const fitting = Math.min(
      MOST_INPUTS_PER_PACKET,
      Math.floor(MOST_ENTRY_BYTES / Math.max(1, layout.fields.is.maxBytes)),
    );
    const before = this.numbered - pending.length;
    const end = pending.findLastIndex(({ follows }) => follows?.state !== 'unsent') + 1;
    // A long frame may have made more new inputs than one packet holds.
    const repeated = unreliably ? Math.min(this.sent - before, end - fitting) : 0;
    const after = unreliably ? host.stream.awaited : 0;
    for (let at = Math.max(0, this.onSocket - before, repeated); at < end; at += fitting) {
      const inputs = pending.slice(at, Math.min(end, at + fitting)).map(({ stored }) => stored);
      host.send({ kind: 'inputs', message: layout, term, first: before + at + 1, inputs, after }, unreliably);
      this.sentAt = now;
    }
    this.sent = before + end;
    if (!unreliably) this.onSocket = this.sent;
  }
}
