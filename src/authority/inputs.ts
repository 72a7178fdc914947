import { sameValue, writeValue } from '../codec/codec.ts';
import type { InputsPacket } from '../protocol/client-packets.ts';
import { Entry } from '../protocol/datagrams.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { writeLooseNote } from '../protocol/notes.ts';
import type { Message } from '../shape/messages.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { AnyHandle } from '../world/handle.ts';
import { guarded } from '../world/listeners.ts';
import { checkPayload, checkRole, loadShown } from './checks.ts';
import type { Handlers } from './handlers.ts';
import type { Realm } from './realm.ts';
import { NO_ENTITIES, type Peer, type Session } from './session.ts';

/** Seconds of unused steps that a client may catch up on after a gap. It can never get ahead of the room's time. */
const CATCH_UP_SECONDS = 0.25;

/** One client's stream of one input. */
class Stream {
  readonly layout: MessageLayout;
  readonly message: Message;
  /** The predicted fields of the character, as `step` gets them. */
  readonly state: Record<string, unknown> = {};
  readonly queue: { readonly number: number; readonly input: Record<string, unknown> }[] = [];
  received = 0;
  applied = 0;
  credit = 0;
  acknowledged = -1;
  acknowledgedState: unknown;
  /** The tick on which the last acknowledgement is repeated reliably, or -1. */
  settlesAt = -1;

  constructor(layout: MessageLayout, message: Message, character: AnyHandle) {
    this.layout = layout;
    this.message = message;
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
    const fresh = inputs.slice(skipped).map((stored, i) => ({
      number: first + skipped + i,
      input: checkPayload(stream.message.payload, loadShown(this.realm, session, message.fields, stored)),
    }));
    stream.received = fresh.at(-1)?.number ?? stream.received;
    // A backlog would be lag for as long as it lasted, so the oldest inputs give way.
    const most = Math.ceil(2 * this.mostCredit(stream, 1 / this.realm.layout.parameters.tickRate));
    stream.queue.splice(0, Math.max(0, stream.queue.push(...fresh) - most));
  }

  beginTick(seconds: number): void {
    const { report } = this.realm;
    for (const [session, streams] of this.streams) {
      for (const stream of streams) {
        const rate = stream.layout.description.stepRate as number;
        const handler = this.handlers.handlerOf(stream.message);
        stream.credit = Math.min(stream.credit + rate * seconds, this.mostCredit(stream, seconds));
        while (stream.queue.length > 0 && stream.credit > 1 - 1e-6 && !session.left) {
          const { number, input } = stream.queue.shift() as Stream['queue'][number];
          stream.credit--;
          stream.applied = number;
          guarded(report, stream.message.options.step as (...args: unknown[]) => void, stream.state, input, 1 / rate);
          if (handler) guarded(report, handler, this.handlers.senderOf(session), input);
        }
      }
    }
  }

  acknowledge(): void {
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
    const news = stream.applied !== stream.acknowledged || !sameValue(state, stream.acknowledgedState);
    if (!news && stream.settlesAt !== context.tick) return;
    const reliable = !news || stream.acknowledged < 0;
    if (news) stream.settlesAt = context.tick + this.settleTicks;
    stream.acknowledged = stream.applied;
    stream.acknowledgedState = state;
    this.writer.varUInt(Entry.inputAck).varUInt(layout.index).varUInt(stream.applied);
    writeValue(this.writer, layout.reply, state, context);
    const entry = this.writer.take();
    if (reliable)
      peer.post({
        bytes: writeLooseNote(this.writer, entry.length).raw(entry).take(),
        about: NO_ENTITIES,
        afterTick: -1,
      });
    else peer.postLoose(entry);
  }

  private mostCredit({ layout }: Stream, seconds: number): number {
    return (layout.description.stepRate as number) * (seconds + CATCH_UP_SECONDS) + 1;
  }
}
