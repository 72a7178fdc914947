import { loadValue, type Members, readValue, writeValue } from '../../src/codec/codec.ts';
import { MOST_INPUTS_PER_PACKET } from '../../src/protocol/client-packets.ts';
import { MOST_ENTRY_BYTES } from '../../src/protocol/datagrams.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Message } from '../../src/shape/messages.ts';
import { validate } from '../../src/shape/schema.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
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
  private sent = 0;
  private sentAt = -Infinity;
  private sentUnreliably = false;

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
    const entry = { ...pressed, number: ++this.numbered };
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
    this.numbered = this.sent = 0;
  }

  /** A datagram repeats every input that is not acknowledged, so that the next one makes up for a loss. */
  flush(now: number): void {
    const { host, layout, term } = this;
    const unreliably = host.datagramsWork;
    // Whatever the channel was carrying when it failed goes again.
    if (unreliably !== this.sentUnreliably) this.sent = 0;
    this.sentUnreliably = unreliably;
    if (!host.connected || now - this.sentAt < SEND_MS) return;
    const fitting = Math.min(
      MOST_INPUTS_PER_PACKET,
      Math.floor(MOST_ENTRY_BYTES / Math.max(1, layout.fields.is.maxBytes)),
    );
    // A long frame may have made more new inputs than one packet holds.
    const unsent = Math.max(this.numbered - this.sent, unreliably ? fitting : 0);
    for (let count = Math.min(this.pending.length, unsent); count > 0; count -= fitting) {
      const inputs = this.pending
        .slice(-count)
        .slice(0, fitting)
        .map(({ stored }) => stored);
      host.send({ kind: 'inputs', message: layout, term, first: this.numbered - count + 1, inputs }, unreliably);
      this.sentAt = now;
    }
    this.sent = this.numbered;
  }
}
