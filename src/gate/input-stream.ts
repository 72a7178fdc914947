import { sameValue } from '../codec/codec.ts';
import type { InputsPacket } from '../protocol/client-packets.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import { optionsOf } from '../shape/input.ts';
import type { Message } from '../shape/messages.ts';
import { checkPayload } from './checks.ts';
import { isRefusal } from './denial.ts';
import type { EntityChecks } from './entity-checks.ts';
import type { Handlers } from './handlers.ts';
import { defaultInput, Idling } from './idling.ts';
import { InputAcks } from './input-acks.ts';
import { InputQueue } from './input-queue.ts';
import type { SharedPhysics } from './shared-physics.ts';
import { Steering, type SteeringParts } from './steering.ts';

export type InputStreamParts = SteeringParts &
  Pick<RoomModel, 'game' | 'store' | 'time' | 'teleports' | 'reporter' | 'undo'> & {
    readonly entityChecks: EntityChecks;
    readonly handlers: Handlers;
    physicsOf(input: Message): SharedPhysics | undefined;
  };

type Values = Record<string, unknown>;

/** How often a client that predicts spawns is told that no more will come of its earlier inputs. */
const ENDING_MS = 100;

interface Input {
  readonly stored: Values;
  readonly values: Values;
}

/** One client's stream of one input, and the idle steps that take its place when it stops. */
export class InputStream {
  readonly layout: MessageLayout;
  readonly queue: InputQueue<Input>;
  readonly idling: Idling;
  readonly steering: Steering;
  readonly acks: InputAcks;
  readonly physics: SharedPhysics | undefined;
  private readonly parts: InputStreamParts;
  private readonly connection: Connection;
  private readonly message: Message;
  private received = 0;
  private lastReceived: unknown;
  private ended = 0;
  private endedAt = -Infinity;
  /** The last input that ran. Before the first there is nothing that could stop. */
  private last: Input | undefined;
  /** That input was for the body that the player has now. */
  private isLastCurrent: boolean;
  private term: number;

  /** `earlier` is that of the player's last connection. */
  constructor(
    parts: InputStreamParts,
    connection: Connection,
    layout: MessageLayout,
    settleTicks: number,
    earlier?: InputStream,
  ) {
    const rate = layout.description.stepRate as number;
    this.parts = parts;
    this.connection = connection;
    this.layout = layout;
    this.message = parts.game.model.messages[layout.index].message;
    this.physics = parts.physicsOf(this.message);
    this.queue = earlier?.queue ?? new InputQueue(rate, this.physics !== undefined);
    this.idling = earlier?.idling ?? new Idling(rate);
    this.steering = new Steering(parts, connection, layout);
    this.acks = new InputAcks(parts, connection, this.steering, settleTicks, this.physics?.reports);
    this.last = earlier?.last;
    this.isLastCurrent = earlier?.isLastCurrent ?? false;
    this.term = earlier?.term ?? 0;
  }

  /** Queues the inputs that are new. One that is invalid is left out, and its refusal is thrown once the rest are in. */
  receive(packet: InputsPacket, turn: number): void {
    const { first, inputs } = packet;
    // Those for an earlier body would fill the time of steps, and take none.
    if (packet.term !== this.steering.term) return;
    this.steering.receive(packet);
    let refusal: unknown;
    for (let i = Math.max(0, this.received + 1 - first); i < inputs.length; i++) {
      const stored = inputs[i];
      this.received = first + i;
      try {
        const input = { stored, values: this.load(stored) };
        this.queue.add({ number: first + i, input, repeats: sameValue(stored, this.lastReceived), turn });
        this.lastReceived = stored;
      } catch (error) {
        refusal ??= error;
      }
    }
    if (refusal) throw refusal;
  }

  /** Works out the steps that are due: `queue.due` of the client's, and then `idling.due` of the room's. */
  beginTick(): void {
    const { queue, idling, connection, physics } = this;
    const { now } = this.parts.time;
    const seconds = physics ? physics.due / physics.rate : this.parts.time.seconds;
    const { atRest } = this.acks;
    queue.beginTick(seconds, now, atRest);
    if (this.term !== this.steering.term) {
      this.term = this.steering.term;
      this.isLastCurrent = false;
      idling.restart();
    }
    if (this.last) idling.beginTick(queue.due, queue.surplus, atRest, connection.isOpen);
  }

  runInput(): void {
    const input = this.queue.take();
    try {
      const values = this.valuesOf(input);
      if (!values || !this.steering.step(values, this.queue.applied)) return;
      this.last = input;
      this.isLastCurrent = true;
      this.handle(values);
    } catch (error) {
      this.parts.reporter.report(error);
    }
  }

  /** One that changes nothing counts for nothing: it takes no time from late inputs, and runs no handler. */
  runIdle(): void {
    const { last, steering, message } = this;
    let changed = false;
    try {
      if (!last || !steering.body) return;
      const lastValues = { ...(this.valuesOf(last) ?? last.values) };
      const values = defaultInput(message.payload, lastValues);
      const chosen = this.isLastCurrent ? optionsOf(message).idle?.(lastValues) : undefined;
      for (const [name, value] of Object.entries(chosen ?? {})) if (value !== undefined) values[name] = value;
      const before = steering.state;
      changed = steering.step(values, 0) && !sameValue(before, steering.state);
      if (!changed) return;
      this.queue.noteIdleStep();
      this.handle(values);
    } catch (error) {
      this.parts.reporter.report(error);
    } finally {
      this.idling.noteStep(changed);
    }
  }

  /** As the tick ends. */
  acknowledge(): void {
    const { time, makings } = this.parts;
    const { applied } = this.queue;
    this.acks.acknowledge(applied);
    if (!this.message.options.makes?.length || applied <= this.ended || time.now - this.endedAt < ENDING_MS) return;
    this.ended = applied;
    this.endedAt = time.now;
    makings.end({ connection: this.connection, message: this.layout, key: applied });
  }

  /** An honest client goes on naming an entity until it hears that it has gone. */
  private load(stored: Values): Values {
    const loaded = this.parts.entityChecks.load(this.connection, this.layout.fields, stored, 'null');
    return checkPayload(this.message.payload, loaded);
  }

  /** An entity may have gone while the input waited. Undefined if the input's check then refuses it. */
  private valuesOf({ stored, values }: Input): Values | undefined {
    try {
      return this.layout.fields.is.load ? this.load(stored) : values;
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }

  private handle(values: Values): void {
    const { handlers, undo, reporter } = this.parts;
    const handler = handlers.handlerOf(this.message);
    if (!handler) return;
    const result = undo.attempt(() => handler(handlers.senderOf(this.connection), values));
    if (result instanceof Promise) result.catch(reporter.report);
  }
}
