import { sameValue, writeValue } from '../codec/codec.ts';
import type { InputsPacket } from '../protocol/client-packets.ts';
import { Entry } from '../protocol/datagrams.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { writeUnreliableNote } from '../protocol/notes.ts';
import type { Connection } from '../room/connection.ts';
import { NO_ENTITIES } from '../room/message-queue.ts';
import type { RoomModel } from '../room/model.ts';
import type { Message } from '../shape/messages.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { AnyHandle } from '../world/handle.ts';
import { guarded } from '../world/listeners.ts';
import { checkPayload, checkRole } from './checks.ts';
import type { EntityChecks } from './entity-checks.ts';
import type { AnySender, Handler, Handlers } from './handlers.ts';
import { InputQueue } from './input-queue.ts';

type Parts = Pick<RoomModel, 'game' | 'layout' | 'store' | 'time' | 'reporter' | 'undo'> & {
  readonly entityChecks: EntityChecks;
  readonly handlers: Handlers;
};

/** One client's stream of one input. */
class InputStream {
  readonly layout: MessageLayout;
  readonly message: Message;
  /** The predicted fields of the character, as `step` gets them. */
  readonly state: Record<string, unknown> = {};
  readonly queue: InputQueue<Record<string, unknown>>;
  received = 0;
  lastReceived: unknown;
  atRest = false;
  acknowledged = -1;
  acknowledgedState: unknown;
  /** The tick on which the last acknowledgement is repeated reliably, or -1. */
  settlesAt = -1;

  constructor(layout: MessageLayout, message: Message, character: AnyHandle) {
    this.layout = layout;
    this.message = message;
    this.queue = new InputQueue(layout.description.stepRate as number);
    for (const token of message.options.predicts ?? []) {
      const name = character.$table.plan.model.memberOf.get(token)?.name as string;
      Object.defineProperty(this.state, token.name, {
        get: () => character[name],
        set: (value) => {
          character[name] = value;
        },
      });
    }
  }
}

/** Runs each client's numbered inputs at the declared rate, and tells it the state that they led to. */
export class Inputs {
  private readonly parts: Parts;
  private readonly settleTicks: number;
  private readonly messages: readonly Message[];
  private readonly streams = new Map<Connection, InputStream[]>();
  private readonly writer = new ByteWriter();

  constructor(parts: Parts, settleTicks: number) {
    this.parts = parts;
    this.settleTicks = settleTicks;
    this.messages = parts.game.model.messages.map(({ message }) => message).filter(({ kind }) => kind === 'input');
  }

  connect(connection: Connection): void {
    const { layout, game } = this.parts;
    const { character } = connection.session;
    const inputs = layout.messages.filter(({ description }) => description.kind === 'input');
    if (!character || inputs.length === 0) return;
    this.streams.set(
      connection,
      inputs.map((each) => new InputStream(each, game.model.messages[each.index].message, character)),
    );
  }

  disconnect(connection: Connection): void {
    this.streams.delete(connection);
  }

  receive(connection: Connection, { message, first, inputs }: InputsPacket): void {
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
    for (const [connection, streams] of this.streams) {
      for (const stream of streams) {
        try {
          this.acknowledgeOne(connection, stream);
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
      for (const { queue, message, state, atRest } of streams) {
        const handler = handlers.handlerOf(message);
        const step = message.options.step as (...args: unknown[]) => void;
        for (let steps = queue.stepsDue(time.seconds, time.now, atRest); steps > 0 && connection.isOpen; steps--) {
          const input = queue.take();
          guarded(reporter.report, step, state, input, 1 / queue.rate);
          if (handler) guarded(reporter.report, this.attempt, handler, handlers.senderOf(connection), input);
        }
      }
    }
  };

  private readonly attempt = (handler: Handler, sender: AnySender, input: Record<string, unknown>): unknown =>
    this.parts.undo.attempt(() => handler(sender, input));

  private acknowledgeOne(connection: Connection, stream: InputStream): void {
    const { context } = this.parts.store;
    const { tick } = this.parts.time;
    const { layout } = stream;
    const state = layout.reply.is.store(stream.state, layout.name, context);
    stream.atRest = sameValue(state, stream.acknowledgedState);
    const news = stream.queue.applied !== stream.acknowledged || !stream.atRest;
    if (!news && stream.settlesAt !== tick) return;
    const reliable = !news || stream.acknowledged < 0;
    if (news) stream.settlesAt = tick + this.settleTicks;
    stream.acknowledged = stream.queue.applied;
    stream.acknowledgedState = state;
    this.writer.varUInt(Entry.inputAck).varUInt(layout.index).varUInt(stream.queue.applied);
    writeValue(this.writer, layout.reply, state, context);
    const entry = this.writer.take();
    if (reliable)
      connection.send({
        bytes: writeUnreliableNote(this.writer, entry.length).raw(entry).take(),
        about: NO_ENTITIES,
        handled: null,
      });
    else connection.sendUnreliably(entry);
  }
}
