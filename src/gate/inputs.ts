import { sameValue } from '../codec/codec.ts';
import type { InputsPacket } from '../protocol/client-packets.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Message } from '../shape/messages.ts';
import { guarded } from '../world/listeners.ts';
import { checkPayload, checkRole } from './checks.ts';
import type { EntityChecks } from './entity-checks.ts';
import type { AnySender, Handler, Handlers } from './handlers.ts';
import { InputAcks } from './input-acks.ts';
import { InputQueue } from './input-queue.ts';
import { Steering, type SteeringParts } from './steering.ts';

type Parts = SteeringParts &
  Pick<RoomModel, 'game' | 'layout' | 'store' | 'time' | 'reporter' | 'undo'> & {
    readonly entityChecks: EntityChecks;
    readonly handlers: Handlers;
  };

/** One client's stream of one input. */
class InputStream {
  readonly layout: MessageLayout;
  readonly message: Message;
  readonly queue: InputQueue<Record<string, unknown>>;
  readonly steering: Steering;
  readonly acks: InputAcks;
  received = 0;
  lastReceived: unknown;

  constructor(parts: Parts, connection: Connection, layout: MessageLayout, settleTicks: number) {
    this.layout = layout;
    this.message = parts.game.model.messages[layout.index].message;
    this.queue = new InputQueue(layout.description.stepRate as number);
    this.steering = new Steering(parts, connection, layout);
    this.acks = new InputAcks(parts, connection, this.steering, settleTicks);
  }
}

/** Runs each client's numbered inputs at the declared rate, and tells it the state that they led to. */
export class Inputs {
  private readonly parts: Parts;
  private readonly settleTicks: number;
  private readonly messages: readonly Message[];
  private readonly streams = new Map<Connection, InputStream[]>();

  constructor(parts: Parts, settleTicks: number) {
    this.parts = parts;
    this.settleTicks = settleTicks;
    this.messages = parts.game.model.messages.map(({ message }) => message).filter(({ kind }) => kind === 'input');
  }

  connect(connection: Connection): void {
    const { layout } = this.parts;
    const { character } = connection.session;
    const inputs = layout.messages.filter(({ description }) => description.kind === 'input');
    if (!character || inputs.length === 0) return;
    this.streams.set(
      connection,
      inputs.map((each) => new InputStream(this.parts, connection, each, this.settleTicks)),
    );
  }

  disconnect(connection: Connection): void {
    this.streams.delete(connection);
  }

  receive(connection: Connection, packet: InputsPacket): void {
    const { message, first, inputs } = packet;
    const { entityChecks } = this.parts;
    checkRole(connection.session);
    const stream = this.streams.get(connection)?.find(({ layout }) => layout === message) as InputStream;
    const skipped = Math.max(0, stream.received + 1 - first);
    // Counted before they are checked, or one bad input would spoil every packet that repeats it.
    stream.received = Math.max(stream.received, first + inputs.length - 1);
    const fresh = inputs
      .slice(skipped)
      .map((stored) => checkPayload(stream.message.payload, entityChecks.load(connection, message.fields, stored)));
    for (const [i, input] of fresh.entries()) {
      stream.queue.add(first + skipped + i, input, sameValue(inputs[skipped + i], stream.lastReceived));
      stream.lastReceived = inputs[skipped + i];
    }
  }

  beginTick(): void {
    if (this.streams.size === 0) return;
    if (this.messages.some(this.isHandled)) this.parts.undo.inARow(this.runDue);
    else this.runDue();
  }

  acknowledge(): void {
    if (this.streams.size === 0) return;
    for (const streams of this.streams.values()) {
      for (const { acks, queue } of streams) {
        try {
          acks.acknowledge(queue.applied);
        } catch (error) {
          this.parts.reporter.report(error);
        }
      }
    }
  }

  private readonly isHandled = (message: Message): boolean => this.parts.handlers.handlerOf(message) !== undefined;

  private readonly runDue = (): void => {
    const { handlers, time, reporter } = this.parts;
    for (const [connection, streams] of this.streams) {
      for (const { queue, message, steering, acks } of streams) {
        const handler = handlers.handlerOf(message);
        for (let steps = queue.stepsDue(time.seconds, time.now, acks.atRest); steps > 0 && connection.isOpen; steps--) {
          const input = queue.take();
          if (steering.step(input, queue.applied) && handler)
            guarded(reporter.report, this.attempt, handler, handlers.senderOf(connection), input);
        }
      }
    }
  };

  private readonly attempt = (handler: Handler, sender: AnySender, input: Record<string, unknown>): unknown =>
    this.parts.undo.attempt(() => handler(sender, input));
}
