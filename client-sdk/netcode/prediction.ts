import { numbersFrom, turnOf, valueFrom, wrapTurn } from '../../src/codec/blend.ts';
import { type Codec, loadValue, readValue, writeValue } from '../../src/codec/codec.ts';
import { isRotation } from '../../src/codec/rotation.ts';
import { type InputsPacket, MOST_INPUTS_PER_PACKET } from '../../src/protocol/client-packets.ts';
import { MOST_LOOSE_BYTES } from '../../src/protocol/datagrams.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Message } from '../../src/shape/messages.ts';
import { validate } from '../../src/shape/schema.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import type { Replica } from '../replica/replica.ts';

/** A player's own character, run ahead of the server. */
export interface Prediction<Input, State> {
  /** Call it once a frame with what the player is pressing. It returns the state to draw. */
  update(input: Input): Readonly<State>;
  /** The predicted state as of the last `update`, with corrections smoothed over. */
  readonly state: Readonly<State>;
  /** How far the last word from the server moved the prediction. */
  readonly correction: number;
}

export interface PredictionHost {
  now(): number;
  readonly connected: boolean;
  readonly datagramsWork: boolean;
  send(packet: InputsPacket, unreliably: boolean): void;
  wake(): void;
}

type Values = Record<string, unknown>;

/** A visible error shrinks to 1/e in this time. */
const SMOOTHING_MS = 100;
/** A longer frame, as after a hidden tab, counts as this long. */
const LONGEST_FRAME_MS = 250;
const SEND_MS = 30;
const KEPT_SECONDS = 2;
/** An error larger than the field's teleport speed covers in this time is a jump, and is not smoothed. */
const JUMP_SECONDS = 0.5;

export class Predictor implements Prediction<Values, Values> {
  state: Values = {};
  correction = 0;
  private readonly replica: Replica;
  private readonly host: PredictionHost;
  private readonly layout: MessageLayout;
  private readonly message: Message;
  private readonly stepMs: number;
  /** The predicted fields whose errors can be smoothed. */
  private readonly gliding: readonly { name: string; codec: Codec; jump: number; error: number[] }[];
  private readonly writer = new ByteWriter();
  private predicted: Values;
  /** Inputs that the server has not yet run. The last is number `numbered`. */
  private pending: { readonly stored: Values; readonly input: Values }[] = [];
  private numbered = 0;
  private sent = 0;
  private sentAt = -Infinity;
  private acknowledgedAt = -Infinity;
  private updatedAt = NaN;
  private spareMs = 0;

  constructor(replica: Replica, host: PredictionHost, layout: MessageLayout, message: Message) {
    this.replica = replica;
    this.host = host;
    this.layout = layout;
    this.message = message;
    this.stepMs = 1000 / (layout.description.stepRate as number);
    const character = replica.kinds.find(({ name }) => name === 'MainCharacter');
    this.gliding = (message.options.predicts ?? []).flatMap((token) => {
      const codec = token.definition.codec as Codec;
      const { lane } = codec.is;
      if (!lane || isRotation(codec) || (lane !== 'position' && lane.form === 'integer')) return [];
      const jump = (character?.fieldOf.get(token)?.description.teleport ?? Infinity) * JUMP_SECONDS;
      return { name: token.name, codec, jump, error: new Array(codec.is.axes?.length ?? 1).fill(0) };
    });
    this.predicted = this.load(layout.reply.is.initial);
  }

  get isIdle(): boolean {
    return this.pending.length === 0;
  }

  update(given: Values): Values {
    const now = this.host.now();
    const elapsed = Math.min(now - this.updatedAt, LONGEST_FRAME_MS) || 0;
    const next = this.asServerGets(given);
    this.updatedAt = now;
    this.spareMs = this.host.connected ? this.spareMs + elapsed : 0;
    for (; this.spareMs >= this.stepMs - 1e-6; this.spareMs -= this.stepMs) {
      this.step(this.predicted, next.input, this.stepMs);
      this.numbered++;
      if (this.pending.push(next) * this.stepMs > KEPT_SECONDS * 1000) this.pending.shift();
    }
    // The part of a step that has passed is drawn too, so that an input shows on its own frame at any frame rate.
    const shown = this.copyOf(this.predicted);
    if (this.spareMs > 0) this.step(shown, next.input, this.spareMs);
    for (const { name, codec, error } of this.gliding) {
      for (let i = 0; i < error.length; i++) error[i] *= Math.exp(-elapsed / SMOOTHING_MS);
      shown[name] = valueFrom(
        codec,
        numbersFrom(codec, shown[name]).map((part, i) => part + error[i]),
      );
    }
    this.state = shown;
    this.flush(now);
    if (this.pending.length > 0) this.host.wake();
    return shown;
  }

  /** Starts again from the server's state after input `applied`, and replays the inputs since. */
  acknowledge(applied: number, stored: unknown, tick: number): void {
    if (tick <= this.acknowledgedAt) return;
    const first = this.acknowledgedAt === -Infinity;
    this.acknowledgedAt = tick;
    this.pending.splice(0, Math.max(0, this.pending.length - (this.numbered - applied)));
    const before = this.predicted;
    this.predicted = this.load(stored);
    for (const { input } of this.pending) this.step(this.predicted, input, this.stepMs);
    this.correction = 0;
    for (const { name, codec, jump, error } of first ? [] : this.gliding) {
      const after = numbersFrom(codec, this.predicted[name]);
      const moved = numbersFrom(codec, before[name]).map((part, i) => wrapTurn(part - after[i], turnOf(codec)));
      const distance = Math.hypot(...moved);
      this.correction = Math.max(this.correction, distance);
      for (let i = 0; i < error.length; i++) error[i] = distance <= jump ? error[i] + moved[i] : 0;
    }
    if (Number.isNaN(this.updatedAt)) this.state = this.copyOf(this.predicted);
  }

  /** A datagram repeats every input that is not acknowledged, so that the next one makes up for a loss. */
  flush(now: number): void {
    const { host, layout } = this;
    const unreliably = host.datagramsWork;
    if (!host.connected || now - this.sentAt < SEND_MS) return;
    const fitting = Math.min(
      MOST_INPUTS_PER_PACKET,
      Math.floor(MOST_LOOSE_BYTES / Math.max(1, layout.fields.is.maxBytes)),
    );
    const count = Math.min(this.pending.length, fitting, unreliably ? Infinity : this.numbered - this.sent);
    if (count === 0) return;
    const inputs = this.pending.slice(-count).map(({ stored }) => stored);
    host.send({ kind: 'inputs', message: layout, first: this.numbered - count + 1, inputs }, unreliably);
    if (!unreliably) this.sent = this.numbered;
    this.sentAt = now;
  }

  /** A connection numbers its inputs from 1. */
  reset(): void {
    this.pending = [];
    this.numbered = this.sent = 0;
  }

  /** The input after its codecs and schemas, since the server steps with that and not with what was pressed. */
  private asServerGets(given: Values): Predictor['pending'][number] {
    const { context, entityOf } = this.replica;
    const { fields, name } = this.layout;
    const stored = fields.is.store(given, name, context) as Values;
    writeValue(this.writer, fields, stored, context);
    const input = {
      ...(loadValue(fields, readValue(new ByteReader(this.writer.take()), fields, context), entityOf) as Values),
    };
    for (const [key, schema] of this.message.payload.schemas) {
      const outcome = validate(schema, input[key]);
      if (outcome.issues) throw new RangeError(`${name}.${key}: ${outcome.issues[0]?.message}`);
      input[key] = outcome.value;
    }
    return { stored, input };
  }

  private step(state: Values, input: Values, ms: number): void {
    this.message.options.step?.(state as never, input as never, ms / 1000);
  }

  private load(stored: unknown): Values {
    return this.copyOf(loadValue(this.layout.reply, stored, this.replica.entityOf) as Values);
  }

  /** Vectors are the only values that a step changes in place. */
  private copyOf(state: Values): Values {
    const copy = { ...state };
    for (const [name, codec] of Object.entries(this.message.reply.codecs))
      if (codec.is.axes) copy[name] = { ...(copy[name] as object) };
    return copy;
  }
}
