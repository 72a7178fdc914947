import { sameValue, writeValue } from '../codec/codec.ts';
import type { InputsPacket } from '../protocol/client-packets.ts';
import { Entry } from '../protocol/datagrams.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { writeUnreliableNote } from '../protocol/notes.ts';
import type { Realm } from '../room/realm.ts';
import { NO_ENTITIES, type Peer, type Session } from '../room/session.ts';
import type { Message } from '../shape/messages.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { AnyHandle } from '../world/handle.ts';
import { guarded } from '../world/listeners.ts';
import { checkPayload, checkRole, loadShown } from './checks.ts';
import type { Handlers } from './handlers.ts';
import { InputQueue } from './input-queue.ts';

/** One client's stream of one input. */
class Stream {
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
  private readonly realm: Realm;
  private readonly handlers: Handlers;
  private readonly settleTicks: number;
  private readonly streams = new Map<Session, Stream[]>();
  private readonly writer = new ByteWriter();

  constructor(realm: Realm, handlers: Handlers, settleTicks: number) {
    this.realm = realm;
    this.handlers = handlers;
    this.settleTicks = settleTicks;
  }

  /** A connection numbers its inputs from 1. */
  connect(session: Session): void {
    const { layout, game } = this.realm;
    const { character } = session;
    const inputs = layout.messages.filter(({ description }) => description.kind === 'input');
    if (!character || inputs.length === 0) return;
    this.streams.set(
      session,
      inputs.map((each) => new Stream(each, game.model.messages[each.index].message, character)),
    );
  }

  disconnect(session: Session): void {
    this.streams.delete(session);
  }

  receive(session: Session, { message, first, inputs }: InputsPacket): void {
    checkRole(session);
    const stream = this.streams.get(session)?.find(({ layout }) => layout === message) as Stream;
    const skipped = Math.max(0, stream.received + 1 - first);
    // Counted before they are checked, or one bad input would spoil every packet that repeats it.
    stream.received = Math.max(stream.received, first + inputs.length - 1);
    const fresh = inputs
      .slice(skipped)
      .map((stored) => checkPayload(stream.message.payload, loadShown(this.realm, session, message.fields, stored)));
    for (const [i, input] of fresh.entries()) {
      stream.queue.add(first + skipped + i, input, sameValue(inputs[skipped + i], stream.lastReceived));
      stream.lastReceived = inputs[skipped + i];
    }
  }

  beginTick(seconds: number): void {
    if (this.streams.size === 0) return;
    const { report, now } = this.realm;
    for (const [session, streams] of this.streams) {
      for (const { queue, message, state, atRest } of streams) {
        const handler = this.handlers.handlerOf(message);
        for (let steps = queue.stepsDue(seconds, now, atRest); steps > 0 && !session.left; steps--) {
          const input = queue.take();
          guarded(report, message.options.step as (...args: unknown[]) => void, state, input, 1 / queue.rate);
          if (handler) guarded(report, handler, this.handlers.senderOf(session), input);
        }
      }
    }
  }

  acknowledge(): void {
    if (this.streams.size === 0) return;
    for (const [session, streams] of this.streams) {
      for (const stream of streams) {
        try {
          this.acknowledgeOne(session.peer as Peer, stream);
        } catch (error) {
          this.realm.report(error);
        }
      }
    }
  }

  private acknowledgeOne(peer: Peer, stream: Stream): void {
    const { context } = this.realm.store;
    const { layout } = stream;
    const state = layout.reply.is.store(stream.state, layout.name, context);
    stream.atRest = sameValue(state, stream.acknowledgedState);
    const news = stream.queue.applied !== stream.acknowledged || !stream.atRest;
    if (!news && stream.settlesAt !== context.tick) return;
    const reliable = !news || stream.acknowledged < 0;
    if (news) stream.settlesAt = context.tick + this.settleTicks;
    stream.acknowledged = stream.queue.applied;
    stream.acknowledgedState = state;
    this.writer.varUInt(Entry.inputAck).varUInt(layout.index).varUInt(stream.queue.applied);
    writeValue(this.writer, layout.reply, state, context);
    const entry = this.writer.take();
    if (reliable)
      peer.post({
        bytes: writeUnreliableNote(this.writer, entry.length).raw(entry).take(),
        about: NO_ENTITIES,
        afterTick: -1,
      });
    else peer.postLoose(entry);
  }
}
