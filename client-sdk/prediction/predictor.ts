import { type Codec, loadValue, type Members, sameValue } from '../../src/codec/codec.ts';
import { courseOf } from '../../src/codec/course.ts';
import { Glides, type GlidingField } from '../../src/protocol/glides.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import { optionsOf } from '../../src/shape/input.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import type { InputAck } from '../replica/frame-sink.ts';
import type { Row } from '../replica/row.ts';
import { Forecast } from './forecast.ts';
import { InputLog } from './input-log.ts';
import { Mismatches } from './mismatches.ts';
import type { PredictedBodies } from './predicted-bodies.ts';
import type { Predicted, PredictionHost, Stage } from './prediction.ts';

/** A longer frame, as after a hidden tab, was a pause and counts as one step. */
export const LONGEST_FRAME_MS = 500;

const isUp = (value: unknown): boolean => (value ?? false) === false;

/** One input in one room: it steps with the game's frames, and starts again from each of the room's reports. */
export class Predictor implements Predicted {
  state: Members;
  correction = 0;
  updatedAt = -Infinity;
  readonly message: Message;
  readonly log: InputLog;
  readonly forecast: Forecast;
  readonly mismatches: Mismatches;
  readonly tokens: readonly FieldToken[];
  readonly bodies: PredictedBodies | undefined;
  private readonly host: PredictionHost;
  private readonly layout: MessageLayout;
  private readonly stepMs: number;
  private readonly stage: Stage;
  private fields: readonly GlidingField[] = [];
  private glides!: Glides;
  /** The last report. */
  private last: InputAck | undefined;
  /** A newer one, which waits for the next frame. */
  private waiting: InputAck | undefined;
  private applied = 0;
  /** How far the last step reaches past the present. */
  private aheadMs = 0;
  private lastStored: Members = {};
  /** Buttons and optional values given since the last step, as stored. The next step gets them even if they are gone again. */
  private tapped: Members = {};

  constructor(host: PredictionHost, layout: MessageLayout, message: Message, stage: Stage) {
    const initial = layout.reply.is.initial as Members;
    const { predicts, physics, rate } = optionsOf(message);
    this.host = host;
    this.layout = layout;
    this.message = message;
    this.stage = stage;
    this.stepMs = 1000 / rate;
    this.tokens = predicts;
    this.bodies = physics && new (physics.predictor as typeof PredictedBodies)(host.replica, message, stage);
    this.log = new InputLog(host, layout, message);
    this.forecast = new Forecast(host, message, initial, this.bodies);
    this.mismatches = new Mismatches(host, message);
    this.state = this.load(initial);
  }

  /** The room reports only on a body that this input steers. */
  get active(): boolean {
    return this.last?.term === this.host.replica.control.term;
  }

  get body(): Row | undefined {
    const { replica } = this.host;
    return this.active ? replica.entityOf(replica.control.netId)?.$row : undefined;
  }

  get movedAt(): Predicted['movedAt'] {
    return this.forecast.movedAt;
  }

  get isIdle(): boolean {
    return !this.active || this.log.pending.length === 0;
  }

  update(given: Members): Members {
    const { host } = this;
    const now = host.now();
    this.takeWaiting();
    if (this.isPaused) this.bodies?.stopDrawing();
    const passed = now - this.updatedAt;
    const elapsed = passed > LONGEST_FRAME_MS ? this.stepMs : passed;
    this.updatedAt = now;
    if (!this.active) {
      this.bodies?.close();
      return this.state;
    }
    if (host.connected) this.advance(given, elapsed);
    const share = elapsed / (elapsed + Math.max(0, this.aheadMs)) || 0;
    this.draw(share, elapsed);
    this.show(share, elapsed);
    this.flush(now);
    if (!this.isIdle) host.wake();
    return this.state;
  }

  acknowledge(ack: InputAck): void {
    const { host } = this;
    const { term, applied, tick } = ack;
    const last = this.waiting ?? this.last;
    // One that waited for the socket comes with a later tick than its own, and several may come with the same.
    if (term !== host.replica.control.term || (last?.term === term && (tick < last.tick || applied < this.applied)))
      return;
    this.applied = applied;
    this.waiting = ack;
    // An engine's replay is dear. With one for each report, a slow device would fall further and further behind.
    if (!this.bodies || this.isPaused || !this.active) this.takeWaiting();
  }

  flush(now: number): void {
    if (this.isPaused) this.takeWaiting();
    if (this.active) this.log.flush(now);
  }

  /** For a new connection. */
  reset(): void {
    this.applied = 0;
    this.waiting = undefined;
    this.log.reset();
  }

  /** The game is not calling `update`, so `state` follows the room. */
  private get isPaused(): boolean {
    return this.host.now() - this.updatedAt > LONGEST_FRAME_MS;
  }

  /** Starts again from the room's state after input `applied`, and replays the inputs since. */
  private takeWaiting(): void {
    const { host, log, forecast, last, waiting: ack } = this;
    this.waiting = undefined;
    if (ack?.term !== host.replica.control.term) return;
    const { term, applied, state, tick } = ack;
    this.last = ack;
    if (this.isPaused) this.bodies?.stopDrawing();
    if (last?.term !== term) {
      this.beginTerm(ack, last?.tick ?? tick);
      return;
    }
    const { body } = this;
    const jumped = !!body && host.replica.teleportIn(body, last.tick, tick) !== undefined;
    const before = forecast.state;
    const entry = log.acknowledge(applied);
    forecast.restart(ack, log.pending, log.numbered - applied);
    this.correction = this.glides.correct(before, forecast.state, jumped || this.isPaused);
    if (this.bodies) this.correction = this.bodies.correct(last.tick, tick) ?? this.correction;
    if (this.isPaused) this.draw(1, Infinity);
    if (entry && !jumped) this.mismatches.check(this.fields, last.state, entry, state);
  }

  private beginTerm(ack: InputAck, lastTick: number): void {
    const { controls, predicts } = optionsOf(this.message);
    const { body } = this;
    const table = body?.table ?? this.host.replica.tables.find(({ shapes }) => shapes.has(controls.name));
    this.fields = predicts.map((token) => {
      const codec = token.definition.codec as Codec;
      return { name: token.name, codec, course: courseOf(table?.fieldOf.get(token) ?? { codec }) };
    });
    this.log.beginTerm(ack.term);
    this.forecast.restart(ack, [], this.log.numbered - ack.applied);
    this.bodies?.correct(lastTick, ack.tick);
    this.glides = new Glides(this.fields, this.forecast.state);
    this.glides.continueFrom((name) => {
      const field = table?.fieldOf.get(predicts.find((token) => token.name === name) as FieldToken);
      return body && field && this.stage.before(body, field);
    });
    this.correction = this.aheadMs = 0;
    this.tapped = {};
    this.draw(1, 0);
    if (!this.isPaused) this.show(0, 0);
  }

  /** Steps until the prediction covers the present. */
  private advance(given: Members, elapsed: number): void {
    const pressed = { ...given };
    for (const key in this.tapped) {
      if (isUp(given[key]))
        pressed[key] = loadValue(this.message.payload.codecs[key], this.tapped[key], this.host.replica.entityOf);
    }
    const next = this.log.asServerGets(pressed);
    this.aheadMs -= elapsed;
    // A changed input takes its step early, so that it shows on its own frame at any frame rate.
    for (
      let early = !sameValue(next.stored, this.lastStored);
      this.aheadMs < (early ? this.stepMs : 0) - 1e-6;
      early = false
    ) {
      this.aheadMs += this.stepMs;
      this.lastStored = next.stored;
      this.tapped = {};
      this.forecast.advance(this.log.add(next));
    }
    for (const key in given) {
      if (!isUp(given[key]) && !sameValue(next.stored[key], this.lastStored[key])) this.tapped[key] = next.stored[key];
    }
  }

  private draw(share: number, passedMs: number): void {
    const { state } = this.forecast;
    this.state = { ...this.load(state), ...this.glides.draw(state, share, passedMs) };
  }

  private show(share: number, passedMs: number): void {
    this.stage.show(this, this.message);
    this.bodies?.draw(share, passedMs);
  }

  private load(stored: Members): Members {
    return loadValue(this.layout.reply, stored, this.host.replica.entityOf) as Members;
  }
}
