import type { Drawing, MessagePacket } from '../protocol/client-packets.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { Refusal } from '../protocol/refusal.ts';
import type { Connection } from '../room/connection.ts';
import { CALLS_REFUSED_ABOVE } from '../room/message-queue.ts';
import type { RoomModel } from '../room/model.ts';
import { checkOutgoing } from '../room/outgoing.ts';
import type { Session } from '../room/session.ts';
import { demandInCatalog } from '../shape/catalog.ts';
import { type Maker, makerOf } from '../shape/making.ts';
import type { Message } from '../shape/messages.ts';
import type { FieldToken, Shape } from '../shape/shapes.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Unsubscribe } from '../world/listeners.ts';
import { unwrapIfSettled } from '../world/settled.ts';
import type { Answers, Origin } from './answers.ts';
import { checkPayload, checkRole } from './checks.ts';
import { Denial, deny } from './denial.ts';
import type { EntityChecks } from './entity-checks.ts';
import type { Cause, Makings } from './makings.ts';
import type { Rates } from './rates.ts';
import type { Rewind } from './rewind.ts';
import type { Streams } from './streams.ts';

export interface AnySender extends Maker {
  readonly player: AnyHandle;
  readonly character: AnyHandle | null;
  readonly client: unknown;
  asSeen(entity: AnyHandle, field: FieldToken): unknown;
  seen(shape: Shape): AnyHandle[];
}
export type Handler = (sender: AnySender, payload: Record<string, unknown>) => unknown;

type Parts = Pick<RoomModel, 'game' | 'store' | 'time' | 'limits' | 'undo'> & {
  readonly rates: Rates;
  readonly answers: Answers;
  readonly entityChecks: EntityChecks;
  readonly rewind: Rewind;
  readonly makings: Makings;
  readonly streams: Streams;
};

export interface Commits {
  /** Resolves once all that has been written so far is stored. */
  whenSaved(): Promise<void>;
}

interface Waiting {
  readonly origin: Origin;
  readonly packet: MessagePacket;
}

const NONE: readonly Waiting[] = [];
const NO_MAKER = makerOf({ name: 'A command or RPC whose handler makes it', options: {} }, () => {});
const NOT_RUN = new Denial('offline', 'the connection was closed before it ran');

/** The game's handlers, and the commands and calls on their way to them. */
export class Handlers {
  private readonly parts: Parts;
  private readonly handlers = new Map<Message, Handler>();
  /** Each client's latest of each coalescing command. */
  private readonly latest = new Map<Connection, Map<MessageLayout, Waiting>>();
  /** Calls whose handlers have not finished, oldest first, with their deadlines. */
  private readonly inFlight = new Map<Origin, number>();
  /** Those of them whose handlers have finished after all, and whose answers wait for a commit. */
  private readonly committing = new Set<Origin>();
  private commits: Commits | undefined;
  private readonly inFlightCounts = new WeakMap<Session, number>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  get hasCallsInFlight(): boolean {
    return this.inFlight.size > this.committing.size;
  }

  /** From now on a durable call's answer waits for these. */
  awaitCommits(commits: Commits): void {
    this.commits = commits;
  }

  add(message: Message, handler: Handler): Unsubscribe {
    demandInCatalog(this.parts.game, message);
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

  senderOf(connection: Connection, drawing?: Drawing, cameAt?: number, { spawn, emit }: Maker = NO_MAKER): AnySender {
    const { rewind } = this.parts;
    const { player, character } = connection.session;
    const look = rewind.lookOf(connection, drawing, cameAt);
    return {
      player,
      character,
      client: connection.socket.client,
      asSeen: rewind.read.bind(rewind, look),
      seen: rewind.seen.bind(rewind, look),
      spawn,
      emit,
    };
  }

  receive(origin: Origin, packet: MessagePacket): void {
    const { streams, makings } = this.parts;
    const { connection } = origin;
    if (!this.declarationOf(packet).options.makes) {
      this.admit(origin, packet);
      return;
    }
    // Its sender may be showing what it expects, and must hear when there is no more to wait for.
    const cause = { connection, message: packet.message, key: streams.of(connection)?.receipt.taken ?? 0 };
    let running: Promise<void> | undefined;
    try {
      running = this.admit(origin, packet, cause);
    } finally {
      if (running) void running.then(() => makings.end(cause));
      else makings.end(cause);
    }
  }

  /** Returns a promise if the handler is still running. */
  private admit(origin: Origin, packet: MessagePacket, cause?: Cause): Promise<void> | undefined {
    const { rates, limits } = this.parts;
    const { connection } = origin;
    const { session } = connection;
    const { rate, burst, roles, coalesce } = this.declarationOf(packet).options;
    rates.check(session, packet.message.index, rate, burst);
    checkRole(session, roles);
    if (packet.kind === 'call' && (this.inFlightCounts.get(session) ?? 0) >= limits.callsInFlight) {
      deny('tooManyCalls', `limits.callsInFlight is ${limits.callsInFlight}`);
    }
    if (packet.kind === 'call' && !connection.messages.takesCalls)
      deny('tooManyCalls', `more than ${CALLS_REFUSED_ABOVE} times limits.queuedBytes is waiting to be sent`);
    const payload = this.check(connection, packet);
    if (!coalesce) return this.run(origin, packet, payload, cause);
    const waiting = this.latest.get(connection) ?? new Map();
    this.latest.set(connection, waiting.set(packet.message, { origin, packet }));
    return undefined;
  }

  beginTick(): void {
    if (this.inFlight.size + this.latest.size === 0) return;
    const { time, limits, answers } = this.parts;
    for (const [origin, deadline] of this.inFlight) {
      if (deadline > time.now) break;
      this.land(origin);
      answers.refuse(origin, new Denial('timeout', `limits.callTimeout is ${limits.callTimeout} s`));
    }
    for (const connection of this.latest.keys()) this.runWaitingOf(connection);
  }

  /** Runs its coalescing commands, but for those of which a later one is still to come on this tick. */
  runWaitingOf(connection: Connection, isToCome?: (message: MessageLayout) => boolean): void {
    for (const { origin, packet } of this.takeWaiting(connection, isToCome)) {
      try {
        if (!connection.isOpen) throw NOT_RUN;
        // Checked again, since an entity that it names may have gone or changed hands while it waited.
        this.run(origin, packet, this.check(connection, packet));
      } catch (error) {
        this.parts.answers.refuse(origin, error);
      }
    }
  }

  refuseWaitingOf(connection: Connection): void {
    for (const { origin } of this.takeWaiting(connection)) this.parts.answers.refuse(origin, NOT_RUN);
  }

  private takeWaiting(connection: Connection, isLeft?: (message: MessageLayout) => boolean): readonly Waiting[] {
    const waiting = this.latest.get(connection);
    if (!waiting) return NONE;
    const taken = [...waiting.values()].filter(({ packet }) => !isLeft?.(packet.message));
    for (const { packet } of taken) waiting.delete(packet.message);
    if (waiting.size === 0) this.latest.delete(connection);
    return taken;
  }

  private declarationOf(packet: MessagePacket): Message {
    return this.parts.game.model.messages[packet.message.index].message;
  }

  private check(connection: Connection, packet: MessagePacket): Record<string, unknown> {
    const { entityChecks } = this.parts;
    const message = this.declarationOf(packet);
    const loaded = entityChecks.load(connection, packet.message.fields, packet.payload) as Record<string, AnyHandle>;
    const { owns } = message.options;
    if (owns !== undefined) entityChecks.owned(connection.session, loaded[owns], packet.epoch);
    return checkPayload(message.payload, loaded);
  }

  private run(
    origin: Origin,
    packet: MessagePacket,
    payload: Record<string, unknown>,
    cause?: Cause,
  ): Promise<void> | undefined {
    const message = this.declarationOf(packet);
    const handler = this.handlers.get(message) ?? deny('unhandled', `the room has no handler for ${message.name}`);
    const maker = cause && makerOf(message, (made) => this.parts.makings.make(cause, made));
    const sender = this.senderOf(origin.connection, packet.drawing, origin.tick, maker);
    try {
      // A reply that does not fit fails its handler, so one that is ready is part of the attempt.
      const waiting = this.parts.undo.attempt(() => {
        const result = unwrapIfSettled(handler(sender, payload));
        if (typeof (result as PromiseLike<unknown>)?.then === 'function') return { result };
        if (packet.kind === 'call') this.reply(origin, packet, result);
        return undefined;
      });
      return waiting && this.await(origin, packet, waiting.result);
    } catch (error) {
      // What a handler wrote before it refused stands.
      if (!(error instanceof Refusal && this.isDurable(packet))) throw error;
      this.answer(origin, packet, () => this.parts.answers.refuse(origin, error));
      return undefined;
    }
  }

  private await(origin: Origin, packet: MessagePacket, result: unknown): Promise<void> {
    const { answers } = this.parts;
    const isCall = packet.kind === 'call';
    if (isCall) this.takeOff(origin);
    return Promise.resolve(result)
      .then((value) => {
        if (this.inFlight.has(origin)) this.reply(origin, packet, value);
      })
      .catch((error) => {
        if (isCall && !this.inFlight.has(origin)) answers.reportIfFault(origin, error);
        else this.answer(origin, packet, () => answers.refuse(origin, error));
      });
  }

  private reply(origin: Origin, packet: MessagePacket, result: unknown): void {
    const { answers, store } = this.parts;
    const where = `The reply of ${origin.subject}`;
    const given = checkOutgoing(this.declarationOf(packet).reply, result, where);
    const stored = packet.message.reply.is.store(given, where, store.context);
    this.answer(origin, packet, () => answers.reply(origin, packet.message, stored));
  }

  private isDurable(packet: MessagePacket): boolean {
    return this.commits !== undefined && this.declarationOf(packet).options.durable === true;
  }

  /** A durable call gets no answer if its commit fails, since nobody knows then whether it was stored. */
  private answer(origin: Origin, packet: MessagePacket, send: () => void): void {
    if (!this.isDurable(packet)) {
      send();
      this.land(origin);
      return;
    }
    if (!this.inFlight.has(origin)) this.takeOff(origin);
    this.committing.add(origin);
    origin.connection.commitsAwaited++;
    this.commits?.whenSaved().then(
      () => this.land(origin) && send(),
      () => this.land(origin),
    );
  }

  private takeOff(origin: Origin): void {
    const { time, limits } = this.parts;
    this.countInFlight(origin, 1);
    this.inFlight.set(origin, time.now + limits.callTimeout * 1000);
  }

  /** Returns false if the call had timed out. */
  private land(origin: Origin): boolean {
    const waited = this.inFlight.delete(origin);
    if (waited) this.countInFlight(origin, -1);
    if (waited && this.committing.delete(origin)) origin.connection.commitsAwaited--;
    return waited;
  }

  private countInFlight({ connection }: Origin, step: number): void {
    const { session } = connection;
    connection.callsRunning += step;
    this.inFlightCounts.set(session, (this.inFlightCounts.get(session) ?? 0) + step);
  }
}
