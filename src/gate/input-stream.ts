import { type Members, sameValue } from '../codec/codec.ts';
import type { InputsPacket } from '../protocol/client-packets.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import { optionsOf } from '../shape/input.ts';
import type { Message } from '../shape/messages.ts';
import { guarded } from '../world/listeners.ts';
import type { Answers } from './answers.ts';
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
    readonly answers: Answers;
    readonly entityChecks: EntityChecks;
    readonly handlers: Handlers;
    physicsOf(input: Message): SharedPhysics | undefined;
  };

/** How often a client that predicts spawns is told that no more will come of its earlier inputs. */
const ENDING_MS = 100;

/** One client's stream of one input, and the idle steps that take its place when it stops. */
export class InputStream {
  readonly layout: MessageLayout;
  readonly queue: InputQueue<Members>;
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
  /** The last input that ran. */
  private last: Members | undefined;
  private lastStored: Members;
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
    this.lastStored = earlier?.lastStored ?? {};
    this.isLastCurrent = earlier?.isLastCurrent ?? false;
    this.term = earlier?.term ?? 0;
  }

  /** Queues the inputs that are new. Each is checked only as it runs, so a flood costs no more checks than steps. */
  receive(packet: InputsPacket, turn: number): void {
    const { first, inputs } = packet;
    // Those for an earlier body would fill the time of steps, and take none.
    if (packet.term !== this.steering.term) return;
    this.steering.receive(packet);
    for (let i = Math.max(0, this.received + 1 - first); i < inputs.length; i++) {
      const input = inputs[i];
      this.received = first + i;
      this.queue.add({ number: first + i, input, repeats: sameValue(input, this.lastReceived), turn });
      this.lastReceived = input;
    }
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
    if (this.mayIdle) idling.beginTick(queue.due, queue.surplus, atRest, connection.isOpen);
  }

  runInput(): void {
    const stored = this.queue.take();
    const values = this.check(stored);
    // A refused input has had its time, and a client must not stop its clock with those.
    if (!values) this.stepWithoutInput();
    if (!values || !this.steering.step(values, this.queue.applied)) return;
    this.lastStored = stored;
    this.last = values;
    this.isLastCurrent = true;
    this.handle(values);
  }

  /** One that changes nothing counts for nothing: it takes no time from late inputs, and runs no handler. */
  runIdle(): void {
    const changed = this.stepWithoutInput();
    if (changed) this.queue.noteIdleStep();
    this.idling.noteStep(changed);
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

  /** Before its player's first input a character has nothing that could stop. A body that they are given may have. */
  private get mayIdle(): boolean {
    return this.last !== undefined || (this.term > 0 && this.steering.body !== this.connection.session.character);
  }

  /** Returns whether the step changed something. */
  private stepWithoutInput(): boolean {
    const { last, steering, message } = this;
    if (!this.mayIdle || !steering.body) return false;
    try {
      const lastValues = { ...(last && (this.reloadLast() ?? last)) };
      const values = defaultInput(message.payload, lastValues);
      if (!values) return false;
      const chosen = this.isLastCurrent ? optionsOf(message).idle?.(lastValues) : undefined;
      for (const [name, value] of Object.entries(chosen ?? {})) if (value !== undefined) values[name] = value;
      const before = steering.state;
      if (!steering.step(values, 0) || sameValue(before, steering.state)) return false;
      this.handle(values);
      return true;
    } catch (error) {
      this.parts.reporter.report(error);
      return false;
    }
  }

  /** An honest client goes on naming an entity until it hears that it has gone. */
  private load(stored: Members): Members {
    const loaded = this.parts.entityChecks.load(this.connection, this.layout.fields, stored, 'null');
    return checkPayload(this.message.payload, loaded);
  }

  /** Undefined if it is refused. */
  private check(stored: Members): Members | undefined {
    const { connection, layout, parts } = this;
    try {
      return this.load(stored);
    } catch (error) {
      parts.answers.refuse({ connection, call: 0, subject: layout.name, tick: parts.time.tick }, error);
      return undefined;
    }
  }

  /** An entity that the last input names may have gone since. Undefined if it names none, or is refused for that. */
  private reloadLast(): Members | undefined {
    try {
      return this.layout.fields.is.load ? this.load(this.lastStored) : undefined;
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }

  private handle(values: Members): void {
    const { handlers, undo, reporter } = this.parts;
    const handler = handlers.handlerOf(this.message);
    if (handler)
      guarded(reporter.report, () => undo.attempt(() => handler(handlers.senderOf(this.connection), values)));
  }
}
