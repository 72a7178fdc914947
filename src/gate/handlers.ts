import { ValueError } from '../codec/errors.ts';
import type { MessagePacket } from '../protocol/client-packets.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import type { Realm } from '../room/realm.ts';
import type { Session } from '../room/session.ts';
import { demandInCatalog } from '../shape/catalog.ts';
import type { Message, Payload } from '../shape/messages.ts';
import { validate } from '../shape/schema.ts';
import type { FieldToken } from '../shape/shapes.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Unsubscribe } from '../world/listeners.ts';
import type { Answers, Origin } from './answers.ts';
import { checkOwned, checkPayload, checkRate, checkRole, Denial, deny, isRefusal, loadShown } from './checks.ts';
import type { Rewind } from './rewind.ts';

export interface Sender {
  readonly player: AnyHandle;
  readonly character: AnyHandle | null;
  readonly client: unknown;
  asSeen(entity: AnyHandle, field: FieldToken): unknown;
}
export type Handler = (sender: Sender, payload: Record<string, unknown>) => unknown;

/** Checks what the server itself is about to send against the message's zod schemas. */
export function checkOutgoing({ schemas }: Payload, given: unknown, where: string): unknown {
  if (schemas.length === 0) return given ?? {};
  const checked: Record<string, unknown> = { ...(given as object) };
  for (const [name, schema] of schemas) {
    const outcome = validate(schema, checked[name]);
    if (outcome.issues) throw new ValueError(`${where}.${name}: ${outcome.issues[0]?.message}`);
    // The codec is made for the schema's input, so only a default is taken from its output.
    if (checked[name] === undefined) checked[name] = outcome.value;
  }
  return checked;
}

interface Waiting {
  readonly origin: Origin;
  readonly packet: MessagePacket;
}

/** The game's handlers, and the commands and calls on their way to them. */
export class Handlers {
  private readonly realm: Realm;
  private readonly answers: Answers;
  private readonly rewind: Rewind;
  private readonly handlers = new Map<Message, Handler>();
  /** Each client's latest of each coalescing command. */
  private readonly latest = new Map<Session, Map<MessageLayout, Waiting>>();
  /** Calls whose handlers have not finished, oldest first, with their deadlines. */
  private readonly inFlight = new Map<Origin, number>();

  constructor(realm: Realm, answers: Answers, rewind: Rewind) {
    this.realm = realm;
    this.answers = answers;
    this.rewind = rewind;
  }

  add(message: Message, handler: Handler): Unsubscribe {
    demandInCatalog(this.realm.game, message);
    if (message.kind === 'event') throw new TypeError(`${message.name} is an event: emit() it`);
    if (this.handlers.has(message)) throw new Error(`${message.name} has a handler already`);
    this.handlers.set(message, handler);
    return () => {
      if (this.handlers.get(message) === handler) this.handlers.delete(message);
    };
  }

  handlerOf(message: Message): Handler | undefined {
    return this.handlers.get(message);
  }

  senderOf(session: Session, seenAt?: number): Sender {
    const { player, character, client } = session;
    const at = this.rewind.allowedTime(seenAt);
    return { player, character, client, asSeen: this.asSeen.bind(this, at) };
  }

  receive(origin: Origin, packet: MessagePacket): void {
    const { realm } = this;
    const { session } = origin;
    const { rate, burst, roles, coalesce } = this.declarationOf(packet).options;
    checkRate(realm, session, packet.message.index, rate, burst);
    checkRole(session, roles);
    if (packet.kind === 'call' && session.callsInFlight >= realm.limits.callsInFlight) {
      deny('tooManyCalls', `limits.callsInFlight is ${realm.limits.callsInFlight}`);
    }
    const payload = this.check(session, packet);
    if (!coalesce) {
      this.run(origin, packet, payload);
      return;
    }
    const waiting = this.latest.get(session) ?? new Map();
    this.latest.set(session, waiting.set(packet.message, { origin, packet }));
  }

  beginTick(): void {
    if (this.inFlight.size + this.latest.size === 0) return;
    for (const [origin, deadline] of this.inFlight) {
      if (deadline > this.realm.now) break;
      this.settle(origin);
      this.answers.refuse(origin, new Denial('timeout', `limits.callTimeout is ${this.realm.limits.callTimeout} s`));
    }
    for (const [session, waiting] of this.latest) {
      this.latest.delete(session);
      for (const { origin, packet } of waiting.values()) {
        if (session.left || session.peer !== origin.peer) break;
        try {
          // Checked again, since an entity that it names may have gone or changed hands while it waited.
          this.run(origin, packet, this.check(session, packet));
        } catch (error) {
          this.answers.refuse(origin, error);
        }
      }
    }
  }

  private asSeen(at: number, entity: AnyHandle, field: FieldToken): unknown {
    return this.rewind.read(entity, field, at);
  }

  private declarationOf(packet: MessagePacket): Message {
    return this.realm.game.model.messages[packet.message.index].message;
  }

  private check(session: Session, packet: MessagePacket): Record<string, unknown> {
    const message = this.declarationOf(packet);
    const loaded = loadShown(this.realm, session, packet.message.fields, packet.payload) as Record<string, AnyHandle>;
    const { owns } = message.options;
    if (owns !== undefined) checkOwned(this.realm, session, loaded[owns], packet.epoch);
    return checkPayload(message.payload, loaded);
  }

  private run(origin: Origin, packet: MessagePacket, payload: Record<string, unknown>): void {
    const message = this.declarationOf(packet);
    const handler = this.handlers.get(message) ?? deny('unhandled', `the room has no handler for ${message.name}`);
    const result = handler(
      this.senderOf(origin.session, packet.message.description.timed ? packet.seenAt : undefined),
      payload,
    );
    const isCall = packet.kind === 'call';
    if (typeof (result as PromiseLike<unknown>)?.then !== 'function') {
      if (isCall) this.reply(origin, packet, result);
      return;
    }
    if (isCall) {
      origin.session.callsInFlight++;
      this.inFlight.set(origin, this.realm.now + this.realm.limits.callTimeout * 1000);
    }
    Promise.resolve(result)
      .then((value) => {
        if (isCall && this.inFlight.has(origin)) this.reply(origin, packet, value);
        this.settle(origin);
      })
      .catch((error) => {
        if (!isCall || this.settle(origin)) this.answers.refuse(origin, error);
        else if (!isRefusal(error))
          this.realm.reportFor(error, { sessionId: origin.session.sessionId, subject: origin.subject });
      });
  }

  private reply(origin: Origin, packet: MessagePacket, result: unknown): void {
    const where = `The reply of ${origin.subject}`;
    const given = checkOutgoing(this.declarationOf(packet).reply, result, where);
    this.answers.reply(origin, packet.message, packet.message.reply.is.store(given, where, this.realm.store.context));
  }

  /** Returns false if the call had timed out. */
  private settle(origin: Origin): boolean {
    const waited = this.inFlight.delete(origin);
    if (waited) origin.session.callsInFlight--;
    return waited;
  }
}
