import { typed } from '../src/codec/typed.ts';
import type { Welcome } from '../src/protocol/control.ts';
import type { Refusal } from '../src/protocol/refusal.ts';
import type { AnyFields, MessageKind, MessageOfKind } from '../src/shape/advice.ts';
import type { Game } from '../src/shape/catalog.ts';
import type { CatalogDescription } from '../src/shape/description.ts';
import type { Maker } from '../src/shape/making.ts';
import type { Given, Message } from '../src/shape/messages.ts';
import type { FieldToken, Player, Shape } from '../src/shape/shapes.ts';
import type { WithHandles } from '../src/shape/types.ts';
import type { Listeners, Unsubscribe } from '../src/world/listeners.ts';
import type { Conditions } from './connection/conditions.ts';
import type { Dialer, Socket } from './connection/dialer.ts';
import type { Closure, ReconnectReason, Session, Status } from './connection/session.ts';
import { DrawnWorld } from './drawn/world.ts';
import type { AnyEntity, Entity, OwnCharacter, OwnPlayer } from './handles.ts';
import type { Guesses } from './making/guesses.ts';
import type { RoomClock } from './netcode/clock.ts';
import type { AnyMapping, FieldMapping, ShapeMapping } from './outbox/mappings.ts';
import type { Messages } from './outbox/messages.ts';
import type { Parts } from './parts.ts';
import { type Incoming, parsed } from './payloads.ts';
import type { Prediction } from './prediction/prediction.ts';
import { plainMessageKey } from './replica/inbox.ts';
import { liveRow } from './replica/row.ts';
import { Runtime } from './runtime.ts';
import type { Subscriptions } from './subscriptions.ts';
import { ClientWorld, scopeName } from './world.ts';

type Outgoing<G extends Game, Declared> = WithHandles<Given<Declared>, AnyEntity<G>>;
/** A payload may be left out when it needs no field. */
type Payload<Value> =
  Record<never, never> extends Value ? [payload?: Value, show?: Show] : [payload: Value, show?: Show];
/** Shows at once what the message's handler is expected to make. */
type Show = (maker: Maker) => void;
type Mapping<G extends Game, Target> = [Target] extends [FieldToken]
  ? FieldMapping<G, Target>
  : ShapeMapping<G, Target & Shape>;

export interface ClientScope<G extends Game> {
  readonly name: string;
  /** The player who has been in it longest. */
  readonly master: Entity<G, typeof Player> | null;
}

/** A client's place in a room: its replica, and all that it can send. */
export class ClientRoom<G extends Game = Game> {
  readonly world: ClientWorld<G>;
  /** The world at the render time. `world` is the newest. */
  readonly drawn: DrawnWorld<G>;
  readonly clock: RoomClock;
  /** @internal */
  readonly session: Session;
  readonly #runtime: Runtime;
  readonly #subscriptions: Subscriptions<Parts>;
  readonly #predictions = new Map<string, unknown>();
  #player: unknown;

  /** @internal */
  constructor(runtime: Runtime) {
    this.session = runtime.session;
    this.#runtime = runtime;
    this.#subscriptions = runtime.subscriptions;
    this.world = new ClientWorld(runtime.subscriptions);
    this.drawn = new DrawnWorld(runtime.subscriptions, this.world);
    this.clock = this.parts.clock;
    this.#player = this.player;
  }

  /** @internal */
  get parts(): Parts {
    return this.#subscriptions.target;
  }

  /** @internal */
  get runtime(): Runtime {
    return this.#runtime;
  }

  /** Another entity after `onReenter` or `onTravel`, as are all the others. */
  get player(): OwnPlayer<G> {
    return typed((this.#player = this.world.get(this.#welcome.player) ?? this.#player));
  }

  /** Throws for a spectator, who has none. */
  get character(): OwnCharacter<G> {
    const character = this.world.get(this.#welcome.character);
    if (character) return typed(character);
    throw new TypeError('A spectator has no character; check `roles` first');
  }

  /** What this player's inputs steer: their character, or what the room gave them. Null if it is not in view. */
  get controlled(): AnyEntity<G> | null {
    return this.world.get(this.parts.replica.control.netId) ?? null;
  }

  get roles(): readonly string[] {
    return this.#welcome.roles;
  }

  get roomId(): string {
    return (this.session.socket as Socket).roomId;
  }

  get sessionId(): string {
    return (this.session.socket as Socket).sessionId;
  }

  /** A secret that resumes this session from another page or process. It changes with each connection. */
  get reconnectionToken(): string {
    return (this.session.socket as Socket).reconnectionToken;
  }

  /** Everything on the wire. A client with no shapes compiled in got it from the server. */
  get catalog(): CatalogDescription {
    return this.parts.catalog;
  }

  /** The tick of the last state frame. */
  get tick(): number {
    return this.parts.replica.tick;
  }

  get status(): Status {
    return this.session.status;
  }

  /** Why the status is `reconnecting`, and otherwise undefined. */
  get reconnectReason(): ReconnectReason | undefined {
    return this.status === 'reconnecting' ? this.session.reconnectReason : undefined;
  }

  /** Where unreliable shapes, events and inputs travel now. */
  get channel(): 'datagram' | 'websocket' {
    return this.session.datagramsWork ? 'datagram' : 'websocket';
  }

  /** The round trip in milliseconds. */
  get ping(): number {
    return this.session.ping;
  }

  /** Bytes so far, on both channels, without the transports' own headers. */
  get traffic(): { readonly bytesIn: number; readonly bytesOut: number } {
    return { ...this.session.traffic };
  }

  /** Whether the first view of this connection has all arrived. A large one takes several ticks. */
  get synced(): boolean {
    return this.parts.receiver.synced;
  }

  get area(): ClientScope<G> | null {
    return this.#scopes()[0] ?? null;
  }

  get cells(): ClientScope<G>[] {
    return this.#scopes().slice(1);
  }

  send<Declared = AnyFields, Kind extends MessageKind = 'command'>(
    command: MessageOfKind<'command', Kind, Declared, unknown, string>,
    ...payload: Payload<Outgoing<G, Declared>>
  ): void;
  send(command: Message | string, payload?: unknown, show?: Show): void {
    this.#showing(command, show, () => this.#messages.command(command, payload));
  }

  /** Resolves with the reply, once the state that its handler wrote is here, or rejects with a `Refusal`. */
  call<Declared = AnyFields, Reply = AnyFields, Kind extends MessageKind = 'rpc'>(
    rpc: MessageOfKind<'rpc', Kind, Declared, Reply, string>,
    ...payload: Payload<Outgoing<G, Declared>>
  ): Promise<Incoming<G, Reply>>;
  call(rpc: Message | string, payload?: unknown, show?: Show): Promise<unknown> {
    const answered = this.#showing(rpc, show, () => this.#messages.call(rpc, payload));
    return answered.then((reply) => parsed((rpc as Message).reply, reply));
  }

  on<Declared = AnyFields, Kind extends MessageKind = 'event'>(
    event: MessageOfKind<'event', Kind, Declared, unknown, string>,
    listener: (payload: Incoming<G, Declared>) => void,
  ): Unsubscribe;
  on(event: Message | string, listener: (payload: never) => void): Unsubscribe {
    const { name } = this.#messages.layoutOf(event, 'event');
    return this.#runtime.inbox.listen(name, (payload) => listener(typed(parsed((event as Message).payload, payload))));
  }

  /** Hears of commands, writes and creations that were refused or lost. With no listener they are logged. */
  onRefusal(listener: (refusal: Refusal, subject: string) => void): Unsubscribe {
    return this.#subscriptions.add(({ outbox }) => outbox.refusals.listeners.add(listener));
  }

  /** Runs after each state frame has been applied. */
  onTick(listener: (tick: number) => void): Unsubscribe {
    return this.#subscriptions.add(({ receiver }) => receiver.onTick.add(listener));
  }

  /** Runs when `area`, `cells` or one of their masters changes. */
  onPlace(listener: () => void): Unsubscribe {
    return this.#subscriptions.add(({ receiver }) => receiver.onPlace.add(listener));
  }

  /** Runs when `controlled` changes. */
  onControl(listener: (entity: AnyEntity<G> | null) => void): Unsubscribe {
    return this.#onChange({ add: (run) => this.onTick(() => run()) }, () => this.controlled, listener);
  }

  onStatus(listener: (status: Status) => void): Unsubscribe {
    return this.#onChange(this.#runtime.onStatus, () => this.status, listener);
  }

  onChannel(listener: (channel: 'datagram' | 'websocket') => void): Unsubscribe {
    return this.#onChange(this.#runtime.onChannel, () => this.channel, listener);
  }

  /** Runs when the server starts to shut down, with the seconds that the room has left at most. */
  onDraining(listener: (seconds: number) => void): Unsubscribe {
    return this.#runtime.onDraining.add(listener);
  }

  /** Runs once the client is back in its world, in a new room, after a deploy or a crash. */
  onReenter(listener: () => void): Unsubscribe {
    return this.#runtime.onArrival.add((destination) => destination === undefined && listener());
  }

  /** Runs once the client is in a room that the server has sent it to, with that room's name. */
  onTravel(listener: (roomName: string) => void): Unsubscribe {
    return this.#runtime.onArrival.add((destination) => destination !== undefined && listener(destination));
  }

  /** Runs once the connection is gone for good. */
  onClose(listener: (closure: Closure) => void): Unsubscribe {
    return this.#onChange(this.#runtime.onStatus, () => this.session.closure as Closure, listener);
  }

  /** Resolves once `synced` is true, or the connection has closed. */
  whenSynced(): Promise<void> {
    return this.#when(() => this.synced || this.status === 'closed');
  }

  /** Asks for an entity. The room decides, and by default says no. */
  async requestOwnership(entity: AnyEntity<G>): Promise<void> {
    await this.#messages.request({ type: 'own', entity: liveRow(entity).handle.netId });
  }

  /** Gives an entity back to the server, after all that this client has written to it. */
  async release(entity: AnyEntity<G>): Promise<void> {
    await this.#messages.request({ type: 'release', entity: entity.netId, epoch: liveRow(entity).epoch });
  }

  /** Asks to move to an area, or with null out of any. The room decides, and by default says no. */
  async requestArea(name: string | null): Promise<void> {
    await this.#messages.request({ type: 'area', name: name === null ? '' : scopeName(name, 'requestArea()') });
  }

  /** Asks to activate a cell of this player's area, or to deactivate it. */
  async requestCell(name: string, active = true): Promise<void> {
    await this.#messages.request({ type: active ? 'activate' : 'deactivate', name: scopeName(name, 'requestCell()') });
  }

  /** Joins a field, or all of a shape's own fields, to the game's own objects. It runs on every frame. */
  map<Target extends FieldToken | Shape>(target: Target, mapping: Mapping<G, Target>): Unsubscribe;
  map(target: FieldToken | Shape, mapping: object): Unsubscribe {
    const unsubscribe = this.#subscriptions.add(({ outbox }) => outbox.mappings.add(target, mapping as AnyMapping));
    this.#runtime.loop.wake();
    return unsubscribe;
  }

  /** The entity as it should be drawn now: every field is as it was at `clock.renderTick`. */
  smooth<Of extends AnyEntity<G>>(entity: Of): Of {
    return typed(this.parts.timeline.smooth(entity));
  }

  /** The prediction of what this player controls, under an input. */
  predict<Declared, State, Kind extends MessageKind = 'input'>(
    input: MessageOfKind<'input', Kind, Declared, State>,
  ): Prediction<Outgoing<G, Declared>, WithHandles<State, AnyEntity<G>>>;
  predict(input: Message): unknown {
    const { name } = this.#messages.layoutOf(input, 'input');
    const predictors = this.#welcome.character === 0 ? undefined : this.parts.predictors;
    if (!this.#predictions.has(name)) {
      if (!predictors) throw new TypeError('Prediction needs a character, and the shapes compiled in');
      this.#predictions.set(name, predictors.lasting(name, this.#subscriptions));
    }
    return this.#predictions.get(name);
  }

  /** Runs mappings and bindings, and sends writes, now. The client does this by itself; call it to keep in step with a game loop. */
  update(): void {
    this.#runtime.updateForGame();
  }

  /** Sends one of Colyseus's plain messages, for the room's `onMessage`. Returns false if the connection is down. */
  sendMessage(type: string | number, payload?: unknown): boolean {
    if (this.status === 'connected') this.session.sendMessage(type, payload);
    return this.status === 'connected';
  }

  /** Hears one of Colyseus's plain messages, from the room's `broadcast` or `client.send`. */
  onMessage<Value = unknown>(type: string | number, listener: (payload: Value) => void): Unsubscribe {
    return this.#runtime.inbox.listen(plainMessageKey(type), typed(listener));
  }

  /** Makes this client's network worse, for trying a game by hand. Each call replaces the last. */
  setConditions(conditions: Conditions): void {
    this.session.setConditions(conditions);
  }

  /** Drops the connection as a network fault would, for trying reconnection. */
  drop(): void {
    if (this.status === 'connected') this.session.drop();
  }

  leave(): Promise<void> {
    this.parts.outbox.leave();
    return this.#when(() => this.status === 'closed');
  }

  get #welcome(): Welcome {
    return this.parts.welcome;
  }

  get #messages(): Messages {
    return this.parts.outbox.messages;
  }

  /** A message that is turned away before it is sent shows nothing. */
  #showing<Result>(message: Message | string, show: Show | undefined, send: () => Result): Result {
    const { guesses, outbox } = this.parts;
    if (show && !(message as Message).options?.makes?.length)
      throw new TypeError('To show something, list it in `makes`');
    const before = outbox.stream.lastMessage;
    const result = send();
    const sent = outbox.stream.lastMessage;
    if (sent && sent !== before) show?.((guesses as Guesses).makerFor(message as Message, sent));
    return result;
  }

  /** Tells each new value once, even if an earlier listener has changed it again. */
  #onChange<Value>(
    signal: Pick<Listeners<[]>, 'add'>,
    read: () => Value,
    listener: (value: Value) => void,
  ): Unsubscribe {
    let last = read();
    return signal.add(() => last !== read() && listener((last = read())));
  }

  #scopes(): ClientScope<G>[] {
    return this.parts.receiver.place.map(({ name, master }) => ({
      name,
      master: typed(this.world.get(master) ?? null),
    }));
  }

  #when(holds: () => boolean): Promise<void> {
    if (holds()) return Promise.resolve();
    const settled = new Promise<void>((resolve) => {
      const check = (): void => {
        if (!holds()) return;
        for (const stop of stops) stop();
        resolve();
      };
      const stops = [
        this.#subscriptions.add(({ receiver }) => receiver.onSynced.add(check)),
        this.#runtime.onStatus.add(check),
      ];
    });
    this.session.dialer.awaiting?.(settled);
    return settled;
  }
}

/** Joins through any dialer. */
export async function openRoom<G extends Game>(
  game: G | null,
  dialer: Dialer,
  reconnectionToken?: string,
): Promise<ClientRoom<G>> {
  const runtime = new Runtime(game, dialer);
  await runtime.start(reconnectionToken);
  return new ClientRoom(runtime);
}
