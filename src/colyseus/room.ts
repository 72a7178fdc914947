import { type Client, type Deferred, ErrorCode, Room, ServerError } from '@colyseus/core';
import type { Logger } from 'pino';
import type { Frozen } from '../codec/codec.ts';
import { typed } from '../codec/typed.ts';
import { type CompiledGame, compileGame } from '../engine/compile.ts';
import type { Engine } from '../engine/engine.ts';
import type { RoomOptions } from '../engine/options.ts';
import { Refusal } from '../protocol/refusal.ts';
import type { Route } from '../replication/delivery/recipients.ts';
import type { AnyEntity, CharacterOf, Entity, PlayerOf, Scope, ServerValue } from '../room/handles.ts';
import type { RoomStats } from '../room/stats.ts';
import type { World } from '../room/world.ts';
import type { MessageKind, MessageOfKind } from '../shape/advice.ts';
import type { Game } from '../shape/catalog.ts';
import type { Maker, SpawnState } from '../shape/making.ts';
import type { DictionaryMarker, ListMarker } from '../shape/markers.ts';
import type { Given, Message, Received } from '../shape/messages.ts';
import type { Physics } from '../shape/physics.ts';
import type { Archetype, FieldToken, Shape } from '../shape/shapes.ts';
import type { WithHandles } from '../shape/types.ts';
import type { Unsubscribe } from '../world/listeners.ts';
import { Binding } from './binding.ts';
import { checkCompatibility } from './compatibility.ts';
import { COMPILED } from './compiled-class.ts';
import { refusedHold } from './holds.ts';
import { internalsOf, type RoomInternals } from './internals.ts';
import { bindHooksLate } from './plugins.ts';
import type { Arrival } from './seat.ts';
import type { Seats } from './seats.ts';
import { isTaken } from './session-ids.ts';
import type { Letter } from './travel/letters.ts';
import { LETTER_BOX } from './travel/network.ts';
import { filterByWorld } from './worlds.ts';

/** A computed field has no value on the server, and so its token has no type. */
type Seen<G extends Game, Value> = [Value] extends [never] ? unknown : Frozen<ServerValue<G, Value>>;

/** Who sent a message. */
export interface Sender<G extends Game> {
  readonly player: PlayerOf<G>;
  /** Only a message whose `roles` let spectators in can find this null. */
  readonly character: CharacterOf<G>;
  readonly client: Client;
  /**
   * A field named in the message's `rewinds`, as the sender was drawing it, and at most `limits.rewindAge` old.
   * Undefined for an entity that was not yet created then, was not in their view, or has been teleported since.
   */
  asSeen<Token extends FieldToken>(
    entity: Entity<G, Token['shape']>,
    field: Token,
  ): Seen<G, Token['~value']> | undefined;
  /** The entities with this shape that the sender can have seen where `asSeen` puts them. */
  seen<Of extends Shape>(shape: Of): Entity<G, Of>[];
  /** Creates what the message lists in `makes`, as the entity that the sender may be showing already. */
  spawn<Of extends Archetype>(archetype: Of, values?: NoInfer<Partial<SpawnState<Of>>>): Entity<G, Of>;
  /** Emits what the message lists in `makes`. A sender that has played it does not play it again. */
  readonly emit: Maker['emit'];
}

type Incoming<G extends Game, Declared> = WithHandles<Received<Declared>, AnyEntity<G>>;
type Outgoing<G extends Game, Declared> = WithHandles<Given<Declared>, AnyEntity<G>>;
// biome-ignore lint/suspicious/noConfusingVoidType: a handler with no reply returns nothing
type Answer<G extends Game, Reply> = [keyof Reply] extends [never] ? void : Outgoing<G, Reply>;
type Handled<Kind, Answer> = [Kind] extends ['rpc'] ? Answer | Promise<Answer> : unknown;

/** What an owner writes: the field's value, or one entry of a collection. */
type Written<G extends Game, Value> = ServerValue<
  G,
  [Value] extends [ListMarker<infer Item>]
    ? Item
    : [Value] extends [DictionaryMarker<unknown, infer Entry>]
      ? Entry
      : Value
>;

export interface OwnerWrite<G extends Game, Token extends FieldToken> {
  readonly player: PlayerOf<G>;
  /** It still has its old value. */
  readonly entity: Entity<G, Token['shape']>;
  readonly value: Written<G, Token['~value']>;
  /** For an entry of a collection: its index or key. */
  readonly key?: string | number | boolean;
  /** The value is the first of an entity that the player is creating, whose fields hold their defaults. */
  readonly creating: boolean;
  /** The entry in `value` is being removed from its collection. The check can only accept that or refuse it. */
  readonly removing: boolean;
  /** For an entry that is written over another: that one. */
  readonly replaced?: Written<G, Token['~value']>;
}

type AccountName = string | number | null;

const bindings = new WeakMap<object, Binding>();

/** Undefined for a room that is not one of ours. */
export const bindingOf = (room: object): Binding | undefined => bindings.get(room);

/** A Colyseus room whose state is a Shapewire world. Get a class to extend from `replicatedRoom`. */
export class ReplicatedRoom<G extends Game = Game> extends Room {
  readonly #binding: Binding;
  readonly #engine: Engine;
  readonly #seats: Seats;

  /** @internal */
  constructor(compiled: CompiledGame) {
    const bound = bindHooksLate(new.target);
    super();
    bound();
    this.#binding = new Binding(typed(this), compiled);
    this.#engine = this.#binding.engine;
    this.#seats = this.#binding.seats;
    bindings.set(this, this.#binding);
  }

  get game(): G {
    return typed(this.#engine.compiled.game);
  }

  get world(): World<G> {
    return typed(this.#engine.world);
  }

  get stats(): Readonly<RoomStats> {
    return this.#engine.stats;
  }

  /** A pino logger whose lines carry the room's name and id. */
  get log(): Logger {
    return this.#binding.log as Logger;
  }

  /** Whether the world had been stored before, and so is loaded by the time of `onCreate`. */
  get restored(): boolean {
    return this.#engine.saving?.isRestored ?? false;
  }

  /** The same for a player's account. It also holds for a guest who has travelled here from a game that saves. */
  isRestored(player: PlayerOf<G>): boolean {
    const { saving, model } = this.#engine;
    const session = model.sessions.of(player);
    return !!(saving?.accountOf(session)?.isRestored || this.#seats.get(session.sessionId)?.entry.isEstablished);
  }

  /**
   * Moves a player, with all that they contain, to the room that `joinOrCreate` finds for this name and these options.
   * It resolves once they play there. If it rejects, with a `Refusal`, they play on here, unless they have left.
   */
  travel(player: PlayerOf<G>, roomName: string, options: Record<string, unknown> = {}): Promise<void> {
    const { sessionId } = this.#engine.model.sessions.of(player);
    const seat = this.#seats.get(sessionId);
    if (!seat) throw new TypeError('travel() is for onJoin and later');
    return this.#binding.travel.send(seat, roomName, options);
  }

  /** Undefined unless a room has sent this client here. No client can forge it, and it is there from `onAuth` on. */
  arrivalOf(client: Pick<Client, 'sessionId'>): Arrival | undefined {
    return this.#binding.travel.arrivalOf(client);
  }

  /** Commits the world and its accounts now. It rejects if the room closes before the database has taken them. */
  save(): Promise<void> {
    return this.#engine.saving?.save() ?? Promise.resolve();
  }

  /**
   * The account that a joining client's player is stored under, or null for a guest. Base it on `client.auth`: whoever
   * can name an account has it.
   */
  accountOf?(client: Client, options: Record<string, unknown>): AccountName | Promise<AccountName>;

  /** Runs on each tick, before the tick's changes are sent. */
  onTick?(seconds: number): void;

  /** Hears how long each tick took, in milliseconds, socket writes included, and how late it started. */
  onTicked(listener: (milliseconds: number, lateMilliseconds: number) => void): Unsubscribe {
    return this.#binding.loop.onTicked.add(listener);
  }

  /**
   * A joining client's roles. Base a privilege on `client.auth`, never on the options, which the client chose. A
   * `spectator` has no character, and may send nothing by default.
   */
  rolesOf(_client: Client, _options: Record<string, unknown>): readonly string[] {
    return ['player'];
  }

  /** Whether a player may take an entity that it asked for. No, unless the room says otherwise. */
  onOwnershipRequest(_player: PlayerOf<G>, _entity: AnyEntity<G>): boolean {
    return false;
  }

  /** Whether a player may enter an area (null: leave any), or enter or leave a cell. No, unless the room says otherwise. */
  onMoveRequest(_player: PlayerOf<G>, _scope: Scope<G> | null, _direction: 'enter' | 'leave'): boolean {
    return false;
  }

  /**
   * Whether to keep an entity that a client created within its archetype's `clientCreates`. Nobody has seen it yet. Yes,
   * unless the world would store it for a guest, who has a new allowance with each join.
   */
  onCreateRequest(player: PlayerOf<G>, entity: AnyEntity<G>): boolean {
    const { saving, model } = this.#engine;
    const isStored = typeof saving?.worldName === 'string' && model.holds.isSaved(model.store.slotOf(entity));
    if (!isStored || model.sessions.of(player).account !== null) return true;
    throw new Refusal('denied', 'a guest may create nothing that is saved, unless onCreateRequest allows it');
  }

  /** Handles a message that has passed the gate. Throw a `Refusal` to say no. An input's handler runs after each step. */
  handle<Declared, Reply, Kind extends MessageKind = 'rpc'>(
    message: MessageOfKind<'command' | 'rpc' | 'input', Kind, Declared, Reply>,
    handler: NoInfer<(sender: Sender<G>, payload: Incoming<G, Declared>) => Handled<Kind, Answer<G, Reply>>>,
  ): Unsubscribe;
  handle(message: Message, handler: (sender: never, payload: never) => unknown): Unsubscribe {
    return this.#engine.gate.handle(message, typed(handler));
  }

  /** Checks each owner's write to a field: return nothing to accept it, a value to store instead, or throw a `Refusal`. */
  checkWrite<Token extends FieldToken>(
    field: Token,
    // biome-ignore lint/suspicious/noConfusingVoidType: a check that accepts returns nothing
    check: (write: OwnerWrite<G, Token>) => Written<G, Token['~value']> | undefined | void,
  ): Unsubscribe {
    return this.#engine.gate.checkWrite(field, typed(check));
  }

  /** Sends an event with this tick's frame, after the state. */
  emit<Declared, Kind extends MessageKind = 'event'>(
    event: MessageOfKind<'event', Kind, Declared>,
    payload: NoInfer<Outgoing<G, Declared>>,
    route: Route<G>,
  ): void {
    this.#engine.replication.emit(typed(event), payload, typed(route));
  }

  /** There from the start of `onJoin` to the end of `onLeave`. */
  playerOf(client: Pick<Client, 'sessionId'>): PlayerOf<G> {
    const session = this.#seats.get(client.sessionId)?.session;
    if (session) return typed(session.player);
    throw new ReferenceError('That client has no player in this room');
  }

  /** Undefined while the player's connection is down. */
  clientOf(player: PlayerOf<G>): Client | undefined {
    const { sessions } = this.#engine.model;
    return this.clients.get(sessions.of(player).sessionId);
  }

  /** Where a player's unreliable shapes and events travel now. */
  channelOf(player: PlayerOf<G>): 'datagram' | 'websocket' {
    const { connections, model } = this.#engine;
    return connections.of(model.sessions.of(player))?.datagramsWork ? 'datagram' : 'websocket';
  }

  /** A physics engine's world as of its last step, to ask things of. Undefined while it has none. Do not keep it. */
  physicsWorld<EngineWorld>(physics: Physics<EngineWorld>, area: Scope<G> | null = null): EngineWorld | undefined {
    const { gate, model } = this.#engine;
    return typed(gate.physicsWorld(physics, area === null ? null : model.scopes.resolve(area, 'area')));
  }

  /** Removes a player for good, also one who has dropped. One who is connected gets this tick's frame first. */
  override kickClient(sessionId: string, closeCode?: number, reason = 'kicked'): void {
    const seat = this.#seats.get(sessionId);
    seat?.kick(closeCode, reason);
    super.kickClient(sessionId, closeCode, reason);
    seat?.closeIfJoining(closeCode, reason);
  }

  /** Sends each client what has been written and emitted so far, and then closes the room. */
  override disconnect(closeCode?: number): Promise<unknown> {
    return super.disconnect(this.#binding.beginClosing(closeCode));
  }

  /** The room does this itself at a drop, for `limits.reconnectionGrace`. A game's own call replaces that time. */
  override allowReconnection(client: Client, seconds: number | 'manual'): Deferred<Client> {
    return this.#seats.get(client.sessionId)?.hold(client, seconds) ?? refusedHold();
  }

  override checkReconnectionToken(token: string): string {
    if (this.#binding.reentries.isMoving)
      throw new ServerError(ErrorCode.MATCHMAKE_INVALID_ROOM_ID, 'the world has moved');
    return super.checkReconnectionToken(this.#seats.currentToken(token));
  }

  override hasReservedSeat(sessionId: string, token?: string): boolean {
    return super.hasReservedSeat(sessionId, this.#seats.currentToken(token));
  }

  override setTimestep(...[step, delay]: Parameters<Room['setTimestep']>): void {
    this.#binding.loop.gameTicksClock = step !== undefined;
    super.setTimestep(step && this.#binding.faults.guardTimed(step, 'setTimestep'), delay);
  }

  override setFixedTimestep(...[step, ...rest]: Parameters<Room['setFixedTimestep']>): void {
    this.#binding.loop.gameTicksClock = true;
    super.setFixedTimestep(this.#binding.faults.guardTimed(step, 'setFixedTimestep'), ...rest);
  }
}

// Colyseus declares these private, so they cannot be overridden in the class itself.
Object.assign(ReplicatedRoom.prototype, {
  __init(this: Room): void {
    bindingOf(this)?.init();
  },
  _onJoin(this: Room, ...args: Parameters<RoomInternals['_onJoin']>): Promise<void> | undefined {
    return bindingOf(this)?.accept(...args);
  },
  [LETTER_BOX](this: Room, letter: Letter): unknown {
    return bindingOf(this)?.travel.take(letter);
  },
  _onMessage(this: Room, client: Client, bytes: Buffer): void {
    bindingOf(this)?.arrivals.receive(client, bytes);
  },
  _reserveSeat(this: Room, ...args: Parameters<RoomInternals['_reserveSeat']>): Promise<boolean> {
    const [sessionId, , , , holds] = args;
    const inUse = !holds && (isTaken(this, sessionId) || bindingOf(this)?.seats.get(sessionId));
    return inUse ? Promise.resolve(false) : internalsOf(Room.prototype)._reserveSeat.apply(this, args);
  },
});

/** Compiles a catalog for these options, once, and returns the room class to extend. */
export function replicatedRoom<G extends Game>(game: G, options?: RoomOptions): new () => ReplicatedRoom<G> {
  checkCompatibility();
  const compiled = compileGame(game, options);
  filterByWorld();
  return class extends ReplicatedRoom<G> {
    static readonly [COMPILED] = compiled;

    constructor() {
      super(compiled);
    }
  };
}
