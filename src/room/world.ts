import type { Vector2, Vector3 } from '../codec/codec.ts';
import { typed } from '../codec/typed.ts';
import type { InCatalog } from '../shape/advice.ts';
import { demandInCatalog, type Game } from '../shape/catalog.ts';
import { type Archetype, type FieldToken, MainCharacter, Player, type Shape } from '../shape/shapes.ts';
import { type Unsubscribe, unsubscribeAll } from '../world/listeners.ts';
import { type Query, RosterQuery } from '../world/query.ts';
import type { Table } from '../world/table.ts';
import { type AnyAudience, demandAudience } from './audiences.ts';
import type { AnyEntity, Entity, EntityWithAll, PlayerOf, Scope, ServerValue, Values } from './handles.ts';
import { capture } from './images/capture.ts';
import type { Image } from './images/image.ts';
import { restore } from './images/restore.ts';
import type { RoomModel } from './model.ts';
import { demandNarrowing } from './narrowing.ts';
import { Neighbourhoods } from './neighbourhoods.ts';
import type { PlayerState } from './session.ts';
import type { Team } from './teams.ts';

/** Who may see an entity, among those in its scope and range. Its owner always does. A rule runs every tick. */
export type Audience<G extends Game, Of = AnyEntity<G>> =
  'everyone' | 'owner' | { readonly team: Team } | ((player: PlayerOf<G>, entity: Of) => boolean);

export interface CreateOptions<G extends Game, Of = AnyEntity<G>> {
  /** The server by default. */
  owner?: PlayerOf<G> | null;
  /** An area, a cell, or a player for that player's scope. The world by default. */
  scope?: Scope<G> | PlayerOf<G> | null;
  visibleTo?: Audience<G, Of>;
  /** The entity that contains it, whose owner and scope it has. */
  parent?: AnyEntity<G> | null;
}

/** The first three are for the image's roots, as in `create`. Without `scope`, each goes to the area that it was in. */
export interface RestoreOptions<G extends Game> extends Omit<CreateOptions<G>, 'visibleTo'> {
  /** Whose fields, character and belongings the image of a player becomes. */
  player?: PlayerOf<G>;
  /** Leaves out archetypes and fields that the catalog lacks, where they would throw. */
  skipUnknown?: boolean;
}

export interface ViewOptions<G extends Game> {
  /** An entity that has a position, or a point. Null goes back to the player's character. */
  centre?: AnyEntity<G> | Vector2 | Vector3 | null;
  /** Several at once, in place of `centre`. The player sees what is within the radius of any. None is like null. */
  centres?: Iterable<AnyEntity<G> | Vector2 | Vector3>;
  radius?: number;
  bytesPerSecond?: number;
}

const CREATE_OPTIONS = ['owner', 'scope', 'visibleTo', 'parent'];
const NEAR_OPTIONS = ['scope'];
const VIEW_OPTIONS = ['centre', 'centres', 'radius', 'bytesPerSecond'];

/** A room's entities, as its game sees them. Here the game's declared types meet the untyped model. */
export class World<G extends Game = Game> {
  readonly #model: RoomModel;
  readonly #neighbourhoods: Neighbourhoods;
  readonly #queries = new Map<Shape, Query<unknown>>();

  /** @internal */
  constructor(model: RoomModel) {
    this.#model = model;
    this.#neighbourhoods = new Neighbourhoods(model);
  }

  /** The tick that is being simulated. What is written now is sent with it. */
  get tick(): number {
    return this.#model.time.tick;
  }

  create<Of extends Archetype>(
    archetype: InCatalog<G, Of>,
    values?: Values<G, Of>,
    options?: CreateOptions<G, Entity<G, Of>>,
  ): Entity<G, Of>;
  create(archetype: Archetype, values?: object, options?: object): unknown {
    const { entities } = this.#model;
    const table = entities.tableOf(archetype);
    if (archetype === (Player as Archetype) || archetype === (MainCharacter as Archetype)) {
      throw new TypeError(`The room makes each ${archetype.name} as a client joins`);
    }
    if (this.#model.nesting.holdsParts(table)) return typed(this.#createWithParts(table, values ?? {}, options ?? {}));
    const slot = options ? this.#createWith(table, values ?? {}, options) : entities.create(table, values ?? {});
    return entities.announce(slot);
  }

  /** Deletes it with all that it contains. */
  delete(entity: AnyEntity<G>): void {
    this.#model.entities.delete(this.#movableSlot(entity, 'deleted'));
  }

  /** Gives an entity to a player, or with null to the server. */
  transfer(entity: AnyEntity<G>, to: PlayerOf<G> | null): void {
    const { ownership, sessions, holds } = this.#model;
    const slot = this.#movableSlot(entity, 'transferred');
    this.#demandRoot(slot, 'owner');
    // A new epoch ends the hold for an owner who is away.
    if (to === null && holds.ownerOf(slot) !== undefined) ownership.assign(slot, null);
    ownership.transfer(slot, to === null ? null : sessions.of(to));
  }

  /** Lets a player's inputs steer this entity, in place of their character and of anyone else's. Null gives it up. */
  control(player: PlayerOf<G>, entity: AnyEntity<G> | null): void {
    const { control, sessions } = this.#model;
    if (entity === undefined) throw new TypeError("control() takes an entity, or null for the player's character");
    control.grant(sessions.of(player), typed(entity));
  }

  /** What a player's inputs steer. Null for a spectator, and for a player whose character another controls. */
  controlledBy(player: PlayerOf<G>): AnyEntity<G> | null {
    const { control, sessions } = this.#model;
    return typed(control.bodyOf(sessions.of(player)));
  }

  controllerOf(entity: AnyEntity<G>): PlayerOf<G> | null {
    return typed(this.#model.control.controllerOf(typed(entity))?.player ?? null);
  }

  /** Puts an entity inside another, whose owner and scope it takes. Null takes it out, and it keeps those. */
  attach(entity: AnyEntity<G>, parent: AnyEntity<G> | null): void {
    const { store, containment } = this.#model;
    if (parent === undefined) throw new TypeError('attach() takes a parent, or null for none');
    containment.attach(store.slotOf(entity), parent === null ? 0 : store.slotOf(parent));
  }

  /**
   * Writes its position, as a jump for watchers, for its own predictor and for rewind. An entity that has several
   * vectors and no position needs the `field`.
   */
  teleport(entity: AnyEntity<G>, position: Vector2 | Vector3, field?: FieldToken): void {
    const { store, teleports } = this.#model;
    teleports.teleport(store.slotOf(entity), position, field);
  }

  /** An image of these entities with all that they contain, or of everything but the players. It is fit for JSON. */
  capture(entities?: Iterable<AnyEntity<G>>): Image {
    if (entities !== undefined && !entities?.[Symbol.iterator])
      throw new TypeError('capture() takes a list of entities, or nothing');
    return capture(this.#model, entities);
  }

  /** Makes new entities from an image, all or none, and returns them in its order. */
  restore(image: Image, options: RestoreOptions<G> = {}): AnyEntity<G>[] {
    return typed(restore(this.#model, image, options));
  }

  /** The account of the player who owns it, also while they are away. Null for the server and for a guest. */
  accountOf(entity: AnyEntity<G>): string | null {
    const { store, sessions, holds } = this.#model;
    const root = store.tree.rootOf(store.slotOf(entity));
    return sessions.ownerAt(root)?.account ?? holds.ownerOf(root) ?? null;
  }

  /** The entity with this net id, if it still exists. */
  get(netId: number): AnyEntity<G> | undefined {
    return typed(this.#model.store.entityOf(netId) ?? undefined);
  }

  /** The entities that have all of these shapes. */
  query<const Shapes extends readonly [Shape, ...Shape[]]>(...shapes: Shapes): Query<EntityWithAll<G, Shapes>> {
    const known = shapes.length === 1 ? this.#queries.get(shapes[0]) : undefined;
    if (known) return typed(known);
    const tables = shapes
      .map((shape) => this.#tablesWith(shape))
      .reduce((a, b) => a.filter((table) => b.includes(table)));
    const query = new RosterQuery(tables.map((table) => table.roster));
    if (shapes.length === 1) this.#queries.set(shapes[0], query);
    return typed(query);
  }

  /** The entity whose indexed field has held this value longest. */
  lookup<Token extends FieldToken>(
    field: Token,
    value: ServerValue<G, Token['~value']>,
  ): Entity<G, Token['shape']> | undefined {
    for (const entity of this.#model.store.lookup(field, value)) return typed(entity);
    return undefined;
  }

  lookupAll<Token extends FieldToken>(
    field: Token,
    value: ServerValue<G, Token['~value']>,
  ): Entity<G, Token['shape']>[] {
    return typed([...this.#model.store.lookup(field, value)]);
  }

  /** The entities with this shape within `radius` of a point, nearest first. With a `scope`, only those in it. */
  near<Of extends Shape>(
    point: Vector2 | Vector3,
    radius: number,
    shape: Of,
    options: { scope?: Scope<G> | null } = {},
  ): Entity<G, Of>[] {
    const { game, scopes } = this.#model;
    demandInCatalog(game, shape);
    demandNarrowing('near()', options, NEAR_OPTIONS);
    const scope = options.scope === undefined ? undefined : scopes.resolve(options.scope);
    return typed(this.#neighbourhoods.search(point, radius, shape, scope));
  }

  onCreate<Of extends Shape>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe {
    return this.#listen(shape, (table) => this.#model.listeners.onCreate(table, typed(listener)));
  }

  /** Runs once a tick for each entity that was written, before the tick is sent. */
  onChange<Of extends Shape>(
    shape: Of,
    listener: (entity: Entity<G, Of>, fields: readonly string[]) => void,
  ): Unsubscribe {
    return this.#listen(shape, (table) => this.#model.listeners.onChange(table, typed(listener)));
  }

  onTransfer<Of extends Shape>(
    shape: Of,
    listener: (entity: Entity<G, Of>, from: PlayerOf<G> | null) => void,
  ): Unsubscribe {
    return this.#listen(shape, (table) => this.#model.listeners.onTransfer(table, typed(listener)));
  }

  /** The listener can still read the entity's fields. */
  onDelete<Of extends Shape>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe {
    return this.#listen(shape, (table) => this.#model.listeners.onDelete(table, typed(listener)));
  }

  /** Where a player is in their life. No client sees one who is `joining`. */
  stateOf(player: PlayerOf<G>): PlayerState {
    return this.#model.sessions.of(player).state;
  }

  createArea(name: string): Scope<G> {
    const { scopes } = this.#model;
    return typed(scopes.create(scopes.world, name));
  }

  createCell(area: Scope<G>, name: string): Scope<G> {
    const { scopes } = this.#model;
    return typed(scopes.create(scopes.resolve(area, 'area'), name));
  }

  area(name: string): Scope<G> | undefined {
    const { world } = this.#model.scopes;
    return typed(world.cell(name));
  }

  areaOf(player: PlayerOf<G>): Scope<G> | null {
    const { scopes, sessions } = this.#model;
    return typed(scopes.areaOf(sessions.of(player)));
  }

  /** Deletes an area or a cell and the entities in it. Its players, and their characters, move out. */
  deleteScope(scope: Scope<G>): void {
    const { scopes, moves } = this.#model;
    moves.deleteScope(scopes.resolve(scope, scope?.kind === 'cell' ? 'cell' : 'area'));
  }

  /** Moves an entity to another scope, or a player, with their character, to another area. Null is the world. */
  move(entity: AnyEntity<G>, to: Scope<G> | PlayerOf<G> | null): void {
    const { scopes, sessions, store, moves } = this.#model;
    const slot = store.slotOf(entity);
    const session = sessions.at(slot);
    if (to === undefined) throw new TypeError('move() takes an area, a cell, a player, or null for the world');
    this.#demandRoot(slot, 'scope');
    if (session) moves.toArea(session, to === null ? null : scopes.resolve(to, 'area'));
    else moves.toScope(slot, scopes.resolve(to));
  }

  /** Lets a player see a cell of the area that they are in. */
  activate(player: PlayerOf<G>, cell: Scope<G>): void {
    const { moves, sessions, scopes } = this.#model;
    moves.activate(sessions.of(player), scopes.resolve(cell, 'cell'));
  }

  deactivate(player: PlayerOf<G>, cell: Scope<G>): void {
    const { moves, sessions, scopes } = this.#model;
    moves.deactivate(sessions.of(player), scopes.resolve(cell, 'cell'));
  }

  showTo<Of extends AnyEntity<G>>(entity: Of, audience: Audience<G, Of>): void;
  showTo(entity: unknown, audience: unknown): void {
    const { audiences, store } = this.#model;
    demandAudience(audience);
    audiences.set(store.slotOf(entity), audience);
  }

  /** Lets a player see what is shown to this team, and the team fields of what its players own. */
  setTeam(player: PlayerOf<G>, team: Team | null): void {
    const { teams, sessions } = this.#model;
    teams.set(sessions.of(player), team);
  }

  teamOf(player: PlayerOf<G>): Team | null {
    const { teams, sessions } = this.#model;
    return teams.teamOf(sessions.of(player)) ?? null;
  }

  /** Changes the given parts of one player's view. */
  setView(player: PlayerOf<G>, options: ViewOptions<G>): void {
    const { viewSettings, sessions } = this.#model;
    demandNarrowing('setView()', options, VIEW_OPTIONS);
    const { centre, centres, ...rest } = options;
    if (centres !== undefined && (centre !== undefined || !centres?.[Symbol.iterator]))
      throw new TypeError('setView(): "centres" takes a list of entities and points, in place of "centre"');
    const one = centre === undefined ? undefined : centre === null ? [] : [centre];
    viewSettings.change(sessions.of(player), typed({ ...rest, centres: centres ? [...centres] : one }));
  }

  #createWithParts(table: Table, values: object, options: CreateOptions<G, never>): unknown {
    return this.#model.nesting.create(table, values, (first) => this.#createWith(table, first, options));
  }

  #createWith(
    table: Table,
    values: object,
    options: { owner?: unknown; scope?: unknown; visibleTo?: unknown; parent?: unknown },
  ): number {
    const { entities, sessions, scopes, ownership, audiences } = this.#model;
    demandNarrowing('create()', options, CREATE_OPTIONS);
    const { owner = null, scope = null, visibleTo = 'everyone', parent = null } = options;
    demandAudience(visibleTo);
    if (parent !== null) {
      if ('owner' in options || 'scope' in options)
        throw new TypeError('create(): a child has the owner and the scope of its parent; give "parent" without them');
      return this.#createChild(table, values, parent, visibleTo);
    }
    const session = owner === null ? null : sessions.of(owner);
    const home = scopes.resolve(scope);
    const slot = entities.create(table, values);
    if (!home.exists) {
      entities.discard(slot);
      throw new ReferenceError(`The ${home.kind} "${home.name}" was deleted while an entity was being made in it`);
    }
    if (session) ownership.assign(slot, session);
    scopes.place(slot, home);
    audiences.set(slot, visibleTo);
    return slot;
  }

  #createChild(table: Table, values: object, parent: unknown, visibleTo: AnyAudience): number {
    const { store, entities, containment, audiences } = this.#model;
    store.slotOf(parent);
    const slot = entities.create(table, values);
    try {
      // A field's default is the game's code, and may have deleted the parent.
      containment.adopt(slot, store.slotOf(parent));
    } catch (error) {
      entities.discard(slot);
      throw error;
    }
    audiences.set(slot, visibleTo);
    return slot;
  }

  #demandRoot(slot: number, shared: 'owner' | 'scope'): void {
    const { store } = this.#model;
    const parent = store.parentOf(slot);
    if (!parent) return;
    const child = `This ${store.tableAt(slot).plan.model.name} has the ${shared} of the ${parent.archetype.name} that contains it`;
    throw new TypeError(`${child}; attach it to another parent, or to null first`);
  }

  #movableSlot(entity: AnyEntity<G>, done: string): number {
    const { store, sessions } = this.#model;
    const slot = store.slotOf(entity);
    if (sessions.isPlayerOrCharacter(slot))
      throw new TypeError(`A ${entity.archetype.name} stays with its client, and cannot be ${done}`);
    return slot;
  }

  #tablesWith(shape: Shape): readonly Table[] {
    const { game, store } = this.#model;
    demandInCatalog(game, shape);
    return store.tablesWith(shape);
  }

  #listen(shape: Shape, add: (table: Table) => Unsubscribe): Unsubscribe {
    return unsubscribeAll(this.#tablesWith(shape).map(add));
  }
}

// V8 inlines a function's calls ahead of its accessors, on one budget. These two would use it up in a game's step, whose
// every write would then be a call with a boxed number. A proxy is never inlined.
World.prototype.create = new Proxy(World.prototype.create, {});
World.prototype.delete = new Proxy(World.prototype.delete, {});
