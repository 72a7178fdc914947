import { numbersFrom, turnOf, valueFrom, wrapTurn } from '../../src/codec/blend.ts';
import { type Codec, loadValue, readValue, sameValue, writeValue } from '../../src/codec/codec.ts';
import { isRotation } from '../../src/codec/rotation.ts';
import { typed } from '../../src/codec/typed.ts';
import { type InputsPacket, MOST_INPUTS_PER_PACKET } from '../../src/protocol/client-packets.ts';
import { MOST_ENTRY_BYTES } from '../../src/protocol/datagrams.ts';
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

/** A predicted field that is drawn between its steps. */
interface Gliding {
  readonly name: string;
  readonly codec: Codec;
  /** A longer correction is a teleport. */
  readonly jump: number;
  /** On its way to the predicted value, which is up to two steps ahead of the present. */
  drawn: number[];
  /** What is still to fade of the corrections. */
  error: number[];
}

/** A visible error shrinks to 1/e in this time. */
const SMOOTHING_MS = 100;
/** A longer frame, as after a hidden tab, was a pause and counts as one step. */
const LONGEST_FRAME_MS = 500;
const SEND_MS = 30;
const KEPT_SECONDS = 2;
/** An error larger than the field's teleport speed covers in this time is a jump, and is not smoothed. */
const JUMP_SECONDS = 0.5;

const difference = (codec: Codec, a: readonly number[], b: readonly number[]): number[] =>
  a.map((part, i) => wrapTurn(part - b[i], turnOf(codec)));

export class Predictor implements Prediction<Values, Values> {
  state: Values = {};
  correction = 0;
  private readonly replica: Replica;
  private readonly host: PredictionHost;
  private readonly layout: MessageLayout;
  private readonly message: Message;
  private readonly stepMs: number;
  private readonly gliding: readonly Gliding[];
  private readonly writer = new ByteWriter();
  private predicted: Values;
  /** Inputs that the server has not yet run. The last is number `numbered`. */
  private pending: { readonly stored: Values; readonly input: Values }[] = [];
  private numbered = 0;
  private sent = 0;
  private sentAt = -Infinity;
  private sentUnreliably = false;
  private acknowledgedAt = -Infinity;
  private applied = 0;
  private updatedAt = NaN;
  /** How far the last step reaches past the present. */
  private aheadMs = 0;
  private lastStored: Values = {};
  /** Buttons that went down since the last step, which the next step gets even if they are up again. */
  private tapped: Values = {};

  constructor(replica: Replica, host: PredictionHost, layout: MessageLayout, message: Message) {
    this.replica = replica;
    this.host = host;
    this.layout = layout;
    this.message = message;
    this.stepMs = 1000 / (layout.description.stepRate as number);
    const character = replica.tables.find(({ name }) => name === 'MainCharacter');
    this.gliding = (message.options.predicts ?? []).flatMap((token) => {
      const codec = token.definition.codec as Codec;
      const { lane } = codec.is;
      if (!lane || isRotation(codec) || (lane !== 'position' && lane.form === 'integer')) return [];
      const jump = (character?.fieldOf.get(token)?.description.teleport ?? Infinity) * JUMP_SECONDS;
      const zeros = new Array(codec.is.axes?.length ?? 1).fill(0);
      return { name: token.name, codec, jump, drawn: zeros, error: zeros };
    });
    this.predicted = this.load(layout.reply.is.initial);
  }

  get isIdle(): boolean {
    return this.pending.length === 0;
  }

  update(given: Values): Values {
    const now = this.host.now();
    const passed = Number.isNaN(this.updatedAt) ? Infinity : now - this.updatedAt;
    const elapsed = passed > LONGEST_FRAME_MS ? this.stepMs : passed;
    if (this.host.connected) this.advance(given, elapsed);
    this.updatedAt = now;
    this.state = this.copyOf(this.predicted);
    const share = elapsed / (elapsed + Math.max(0, this.aheadMs)) || 0;
    for (const field of this.gliding) {
      const { name, codec } = field;
      const left = difference(codec, numbersFrom(codec, this.predicted[name]), field.drawn);
      field.drawn = field.drawn.map((part, i) => part + left[i] * share);
      field.error = field.error.map((part) => part * Math.exp(-passed / SMOOTHING_MS));
      this.state[name] = valueFrom(
        codec,
        field.drawn.map((part, i) => wrapTurn(part + field.error[i], turnOf(codec))),
      );
    }
    this.flush(now);
    if (this.pending.length > 0) this.host.wake();
    return this.state;
  }

  /** Starts again from the server's state after input `applied`, and replays the inputs since. */
  acknowledge(applied: number, stored: unknown, tick: number): void {
    // One that waited for the socket comes with a later tick than its own, and several may come with the same.
    if (tick < this.acknowledgedAt || applied < this.applied) return;
    const first = this.acknowledgedAt === -Infinity;
    this.acknowledgedAt = tick;
    this.applied = applied;
    this.pending.splice(0, Math.max(0, this.pending.length - (this.numbered - applied)));
    const before = this.predicted;
    this.predicted = this.load(stored);
    for (const { input } of this.pending) this.step(input);
    this.correction = 0;
    for (const field of this.gliding) {
      const { name, codec, jump } = field;
      const after = numbersFrom(codec, this.predicted[name]);
      const moved = difference(codec, numbersFrom(codec, before[name]), after);
      const distance = Math.hypot(...moved);
      const glides = distance <= jump && !first && !Number.isNaN(this.updatedAt);
      if (!first) this.correction = Math.max(this.correction, distance);
      field.drawn = glides ? field.drawn.map((part, i) => part - moved[i]) : after;
      field.error = field.error.map((part, i) => (glides ? part + moved[i] : 0));
    }
    if (Number.isNaN(this.updatedAt)) this.state = this.copyOf(this.predicted);
  }

  /** A datagram repeats every input that is not acknowledged, so that the next one makes up for a loss. */
  flush(now: number): void {
    const { host, layout } = this;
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
      host.send({ kind: 'inputs', message: layout, first: this.numbered - count + 1, inputs }, unreliably);
      this.sentAt = now;
    }
    this.sent = this.numbered;
  }

  /** A connection numbers its inputs from 1. */
  reset(): void {
    this.pending = [];
    this.applied = 0;
    this.numbered = this.sent = 0;
  }

  /** Steps until the prediction covers the present. */
  private advance(given: Values, elapsed: number): void {
    const next = this.asServerGets({ ...given, ...this.tapped });
    this.aheadMs -= elapsed;
    // A changed input takes its step early, so that it shows on its own frame at any frame rate.
    for (
      let early = !sameValue(next.stored, this.lastStored);
      this.aheadMs < (early ? this.stepMs : 0) - 1e-6;
      early = false
    ) {
      this.step(next.input);
      this.numbered++;
      this.aheadMs += this.stepMs;
      this.lastStored = next.stored;
      this.tapped = {};
      if (this.pending.push(next) * this.stepMs > KEPT_SECONDS * 1000) this.pending.shift();
    }
    for (const key in given) if (given[key] === true && !this.lastStored[key]) this.tapped[key] = true;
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

  private step(input: Values): void {
    this.message.options.step?.(this.predicted, typed(input), 1 / (this.layout.description.stepRate as number));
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
