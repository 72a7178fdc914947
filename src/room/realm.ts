import type { Layout } from '../protocol/layout.ts';
import { Refusal } from '../protocol/refusal.ts';
import { demandInCatalog, type Game } from '../shape/catalog.ts';
import { type Archetype, MainCharacter, Player } from '../shape/shapes.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { ErrorReporter } from '../world/listeners.ts';
import { EntityStore, SCOPE, type StoreOptions } from '../world/store.ts';
import type { Table } from '../world/table.ts';
import { Audiences } from './audiences.ts';
import type { Limits } from './limits.ts';
import { Ownership } from './ownership.ts';
import { Scopes } from './scopes.ts';
import { Session, SPECTATOR } from './session.ts';
import { RoomStats } from './stats.ts';

/** The part of a pino logger that the engine uses. */
export interface Log {
  debug(details: object, message: string): void;
  info(details: object, message: string): void;
  warn(details: object, message: string): void;
  error(details: object, message: string): void;
}

export interface RealmOptions extends Pick<StoreOptions, 'archetypes' | 'firstTick'> {
  readonly game: Game;
  readonly layout: Layout;
  readonly limits: Limits;
  readonly log: Log;
}

/** One room's entities and players, and the rules that tie their lives together. */
export class Realm {
  /** The room's time in milliseconds, as last given to the engine. */
  now = 0;
  readonly game: Game;
  readonly layout: Layout;
  readonly limits: Limits;
  readonly log: Log;
  readonly stats = new RoomStats();
  readonly store: EntityStore;
  readonly scopes = new Scopes(this);
  readonly ownership = new Ownership(this);
  readonly audiences: Audiences;
  /** By the slot of the player. */
  readonly sessions = new Map<number, Session>();
  /** Who created each entity that a client created, by slot. */
  readonly creators = new Map<number, Session>();
  private readonly tables: ReadonlyMap<Archetype, Table>;
  /** Slots whose delete listeners are running. */
  private readonly dying = new Set<number>();

  constructor({ game, layout, limits, log, archetypes, firstTick }: RealmOptions) {
    this.game = game;
    this.layout = layout;
    this.limits = limits;
    this.log = log;
    this.store = new EntityStore({
      archetypes,
      firstTick,
      position: layout.position,
      host: {
        report: this.report,
        scopeOf: (slot) => (this.store.get(slot, SCOPE) === 0 ? null : this.scopes.at(slot)),
        playerAt: (slot) => this.sessions.get(slot) as Session,
        clamped: () => this.stats.clamps++,
      },
    });
    this.audiences = new Audiences(this.store);
    this.tables = new Map(this.store.tables.map((table) => [table.plan.model.archetype, table]));
  }

  readonly report: ErrorReporter = (error) => this.reportFor(error, {});

  reportFor(err: unknown, details: object): void {
    this.stats.errors++;
    this.log.error({ ...details, err }, 'game code threw');
  }

  tableOf(archetype: Archetype): Table {
    const table = this.tables.get(archetype);
    if (table) return table;
    demandInCatalog(this.game, archetype);
    throw new TypeError(`${archetype.name} is not an archetype`);
  }

  sessionOf(player: unknown): Session {
    const session = this.sessions.get(this.store.slotOf(player));
    if (session) return session;
    throw new TypeError('Expected a Player');
  }

  ownerAt(slot: number): Session | undefined {
    const owner = this.store.ownerSlotOf(slot);
    return owner === 0 ? undefined : this.sessions.get(owner);
  }

  /** A `Player` or a `MainCharacter`: it lives exactly as long as its player, who always owns it. */
  isFixture(slot: number): boolean {
    const { archetype } = this.store.tableAt(slot).plan.model;
    return archetype === Player || archetype === MainCharacter;
  }

  /** Makes an entity that no listener has heard of yet. */
  create(table: Table, values: object): number {
    this.demandRoomFor(1);
    return this.store.create(table, values);
  }

  announce(slot: number): AnyHandle {
    const entity = this.store.handleAt(slot);
    const { onCreate } = this.store.tableAt(slot);
    if (!onCreate.isEmpty) onCreate.call(this.report, entity);
    return entity;
  }

  delete(slot: number): void {
    const { onDelete } = this.store.tableAt(slot);
    if (!onDelete.isEmpty) {
      if (this.dying.has(slot)) return;
      this.dying.add(slot);
      onDelete.call(this.report, this.store.handleAt(slot));
      this.dying.delete(slot);
    }
    this.discard(slot);
  }

  /** Deletes, and tells no listener. */
  discard(slot: number): void {
    const { store, creators, audiences } = this;
    this.ownerAt(slot)?.owned.delete(slot);
    if (store.get(slot, SCOPE) !== 0) this.scopes.at(slot).$slots.delete(slot);
    if (audiences.rules.size > 0) audiences.rules.delete(slot);
    if (creators.size > 0) {
      creators.get(slot)?.forgetCreated(slot);
      creators.delete(slot);
    }
    store.delete(slot);
  }

  admit(sessionId: string, roles: readonly string[]): Session {
    const { store } = this;
    const spectator = roles.includes(SPECTATOR);
    this.demandRoomFor(spectator ? 1 : 2);
    const slots = [this.create(this.tableOf(Player), { sessionId, connected: true })];
    if (!spectator) slots.push(this.create(this.tableOf(MainCharacter), {}));
    const session = new Session(sessionId, roles, store.handleAt(slots[0]));
    session.character = spectator ? null : store.handleAt(slots[1]);
    this.sessions.set(session.slot, session);
    for (const slot of slots) this.ownership.assign(slot, session);
    for (const slot of slots) this.announce(slot);
    this.scopes.pass(session, [], this.scopes.world);
    return session;
  }

  dismiss(session: Session): void {
    if (session.left) return;
    session.left = true;
    const { scopes, store } = this;
    if (session.character) this.delete(store.slotOf(session.character));
    session.character = null;
    this.deletePersonalScope(session);
    scopes.movePlayer(session, null);
    scopes.pass(session, [scopes.world], null);
    this.delete(session.slot);
    // What a listener gave to the player just now has nobody to go to.
    this.deletePersonalScope(session);
    for (const slot of session.owned.keys()) this.ownership.assign(slot, null);
    for (const slot of session.created.keys()) this.creators.delete(slot);
    this.sessions.delete(session.slot);
  }

  private deletePersonalScope(session: Session): void {
    if (session.personalScope) this.scopes.delete(session.personalScope);
  }

  private demandRoomFor(count: number): void {
    if (this.store.count + count <= this.limits.entities) return;
    throw new Refusal('entityLimit', `The room is full: limits.entities is ${this.limits.entities}`);
  }
}
