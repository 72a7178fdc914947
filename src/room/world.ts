import type { Vector2, Vector3 } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import { demandInCatalog, type Game } from '../shape/catalog.ts';
import { type Archetype, type FieldToken, MainCharacter, Player, type Shape } from '../shape/shapes.ts';
import { ChangeLog } from '../world/change-log.ts';
import { type Grid, MOST_VIEW_CELLS } from '../world/grid.ts';
import { Handle } from '../world/handle.ts';
import { type Unsubscribe, unsubscribeAll } from '../world/listeners.ts';
import { NeighbourIndex } from '../world/neighbours.ts';
import { type Query, RosterQuery } from '../world/query.ts';
import type { Table } from '../world/table.ts';
import type { Team } from './audiences.ts';
import type { AnyEntity, Entity, EntityWithAll, PlayerOf, Scope, ServerValue, Values } from './handles.ts';
import type { Realm } from './realm.ts';

/** Who may see an entity, among those in its scope and range. Its owner always does. A rule runs every tick. */
export type Audience<G extends Game, Of = AnyEntity<G>> =
  'everyone' | 'owner' | { readonly team: Team } | ((player: PlayerOf<G>, entity: Of) => boolean);

export interface CreateOptions<G extends Game, Of = AnyEntity<G>> {
  /** The server by default. */
  owner?: PlayerOf<G> | null;
  /** An area, a cell, or a player for that player's scope. The world by default. */
  scope?: Scope<G> | PlayerOf<G> | null;
  visibleTo?: Audience<G, Of>;
}

export interface ViewOptions<G extends Game> {
  /** An entity that has a position, or a point. Null goes back to the player's character. */
  centre?: AnyEntity<G> | Vector2 | Vector3 | null;
  radius?: number;
  bytesPerSecond?: number;
}

/** An earlier listener may have deleted the entity. */
const whileAlive =
  (listener: (entity: never, detail: never) => void) =>
  (entity: Handle, detail?: unknown): unknown =>
    entity.exists && listener(entity as never, detail as never);

/** A room's entities, as its game sees them. */
export class World<G extends Game = Game> {
  /** @internal */
  readonly changes = new ChangeLog();
  readonly #realm: Realm;
  readonly #grid: Grid | undefined;
  readonly #hasViews: boolean;
  readonly #queries = new Map<Shape, Query<never>>();
  readonly #neighbours = new Map<Table, NeighbourIndex>();

  /** @internal */
  constructor(realm: Realm, grid: Grid | undefined, hasViews: boolean) {
    this.#realm = realm;
    this.#grid = grid;
    this.#hasViews = hasViews;
  }

  /** The tick that is being simulated. What is written now is sent with it. */
  get tick(): number {
    return this.#realm.store.context.tick;
  }

  create<Of extends Archetype>(
    archetype: Of,
    values?: Values<G, Of>,
    options?: CreateOptions<G, Entity<G, Of>>,
  ): Entity<G, Of> {
    const realm = this.#realm;
    const table = realm.tableOf(archetype);
    if (archetype === (Player as Archetype) || archetype === (MainCharacter as Archetype)) {
      throw new TypeError(`The room makes each ${archetype.name} as a client joins`);
    }
    if (!options) return realm.announce(realm.create(table, values ?? {})) as never;
    const owner = options.owner ? realm.sessionOf(options.owner) : null;
    const scope = realm.scopes.resolve(options.scope);
    const audience = (options.visibleTo ?? 'everyone') as never;
    realm.audiences.codeOf(audience);
    const slot = realm.create(table, values ?? {});
    if (owner) realm.ownership.assign(slot, owner);
    realm.scopes.place(slot, scope);
    realm.audiences.set(slot, audience);
    return realm.announce(slot) as never;
  }

  delete(entity: AnyEntity<G>): void {
    this.#realm.delete(this.#movableSlot(entity, 'deleted'));
  }

  /** Gives an entity to a player, or with null to the server. */
  transfer(entity: AnyEntity<G>, to: PlayerOf<G> | null): void {
    this.#realm.ownership.transfer(
      this.#movableSlot(entity, 'transferred'),
      to === null ? null : this.#realm.sessionOf(to),
    );
  }

  /** The entity with this net id, if it still exists. */
  get(netId: number): AnyEntity<G> | undefined {
    return (this.#realm.store.entityOf(netId) ?? undefined) as never;
  }

  /** The entities that have all of these shapes. */
  query<const Shapes extends readonly [Shape, ...Shape[]]>(...shapes: Shapes): Query<EntityWithAll<G, Shapes>> {
    const known = shapes.length === 1 ? this.#queries.get(shapes[0]) : undefined;
    if (known) return known;
    const tables = shapes
      .map((shape) => this.#tablesWith(shape))
      .reduce((a, b) => a.filter((table) => b.includes(table)));
    const query = new RosterQuery(tables.map((table) => table.roster)) as Query<unknown> as Query<never>;
    if (shapes.length === 1) this.#queries.set(shapes[0], query);
    return query;
  }

  /** The entity whose indexed field has held this value longest. */
  lookup<Token extends FieldToken>(
    field: Token,
    value: ServerValue<G, Token['~value']>,
  ): Entity<G, Token['shape']> | undefined {
    for (const entity of this.#realm.store.lookup(field, value)) return entity as never;
    return undefined;
  }

  lookupAll<Token extends FieldToken>(
    field: Token,
    value: ServerValue<G, Token['~value']>,
  ): Entity<G, Token['shape']>[] {
    return [...this.#realm.store.lookup(field, value)] as never;
  }

  /** The entities with this shape within `radius` of a point, nearest first. With a `scope`, only those in it. */
  near<Of extends Shape>(
    point: Vector2 | Vector3,
    radius: number,
    shape: Of,
    options: { scope?: Scope<G> | null } = {},
  ): Entity<G, Of>[] {
    const { store, scopes } = this.#realm;
    const grid = this.#demandGrid('near()');
    if (!(radius >= 0)) throw new RangeError(`A radius is at least 0, not ${radius}`);
    const scope = options.scope === undefined ? undefined : scopes.resolve(options.scope);
    const centre = new Float64Array(3);
    grid.readPoint(point, centre);
    const placed = this.#tablesWith(shape).filter((table) => table.plan.position);
    if (placed.length === 0)
      throw new DeclarationError('notAPosition', shape.name, 'near() needs position() or motion()');
    const found: [slot: number, squared: number][] = [];
    for (const table of placed) {
      if (!this.#neighbours.has(table)) this.#neighbours.set(table, new NeighbourIndex(grid, table));
      this.#neighbours.get(table)?.search(centre, radius, (slot, squared) => {
        if (!scope || scopes.seenThrough(scopes.at(slot)) === scopes.seenThrough(scope)) found.push([slot, squared]);
      });
    }
    return found.sort((a, b) => a[1] - b[1] || a[0] - b[0]).map(([slot]) => store.handleAt(slot)) as never;
  }

  onCreate<Of extends Shape>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe {
    return this.#listen(shape, (table) => table.onCreate.add(whileAlive(listener)));
  }

  /** Runs once a tick for each entity that was written, before the tick is sent. */
  onChange<Of extends Shape>(
    shape: Of,
    listener: (entity: Entity<G, Of>, fields: readonly string[]) => void,
  ): Unsubscribe {
    return this.#listen(shape, (table) => this.changes.listen(table, whileAlive(listener)));
  }

  onTransfer<Of extends Shape>(
    shape: Of,
    listener: (entity: Entity<G, Of>, from: PlayerOf<G> | null) => void,
  ): Unsubscribe {
    return this.#listen(shape, (table) => table.onTransfer.add(whileAlive(listener)));
  }

  /** The listener can still read the entity's fields. */
  onDelete<Of extends Shape>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe {
    return this.#listen(shape, (table) => table.onDelete.add(listener as never));
  }

  createArea(name: string): Scope<G> {
    return this.#realm.scopes.create(this.#realm.scopes.world, name) as never;
  }

  createCell(area: Scope<G>, name: string): Scope<G> {
    return this.#realm.scopes.create(this.#realm.scopes.resolve(area, 'area'), name) as never;
  }

  area(name: string): Scope<G> | undefined {
    return this.#realm.scopes.world.cell(name) as never;
  }

  areaOf(player: PlayerOf<G>): Scope<G> | null {
    return this.#realm.sessionOf(player).area as never;
  }

  /** Deletes an area or a cell and the entities in it. Its players, and their characters, move out. */
  deleteScope(scope: Scope<G>): void {
    const { scopes } = this.#realm;
    scopes.delete(scopes.resolve(scope, scope?.kind === 'cell' ? 'cell' : 'area'));
  }

  /** Moves an entity to another scope, or a player, with their character, to another area. Null is the world. */
  move(entity: AnyEntity<G>, to: Scope<G> | PlayerOf<G> | null): void {
    const { scopes, sessions, store } = this.#realm;
    const slot = store.slotOf(entity);
    const session = sessions.get(slot);
    // It is a lookup that failed, and must not show the entity to everyone.
    if (to === undefined) throw new TypeError('move() takes an area, a cell, a player, or null for the world');
    if (session) scopes.movePlayer(session, to === null ? null : scopes.resolve(to, 'area'));
    else scopes.place(slot, scopes.resolve(to));
  }

  /** Lets a player see a cell of the area that they are in. */
  activate(player: PlayerOf<G>, cell: Scope<G>): void {
    this.#realm.scopes.activate(this.#realm.sessionOf(player), this.#realm.scopes.resolve(cell, 'cell'));
  }

  deactivate(player: PlayerOf<G>, cell: Scope<G>): void {
    this.#realm.scopes.deactivate(this.#realm.sessionOf(player), this.#realm.scopes.resolve(cell, 'cell'));
  }

  showTo<Of extends AnyEntity<G>>(entity: Of, audience: Audience<G, Of>): void {
    this.#realm.audiences.set(this.#realm.store.slotOf(entity), audience as never);
  }

  /** Lets a player see what is shown to this team. */
  setTeam(player: PlayerOf<G>, team: Team | null): void {
    const session = this.#realm.sessionOf(player);
    session.team = team === null ? 0 : this.#realm.audiences.teamId(team);
    session.outlook++;
  }

  /** Changes the given parts of one player's view. */
  setView(player: PlayerOf<G>, { centre, radius, bytesPerSecond }: ViewOptions<G>): void {
    const session = this.#realm.sessionOf(player);
    if (centre !== undefined || radius !== undefined) this.#checkView(centre, radius);
    if (bytesPerSecond !== undefined && !(bytesPerSecond > 0)) throw new RangeError('bytesPerSecond must be above 0');
    const { view } = session;
    if (centre !== undefined)
      view.centre = centre === null || centre instanceof Handle ? (centre as never) : { ...(centre as Vector2) };
    view.radius = radius ?? view.radius;
    view.bytesPerSecond = bytesPerSecond ?? view.bytesPerSecond;
    session.outlook++;
  }

  #checkView(centre: unknown, radius = 0): void {
    const grid = this.#demandGrid('setView()');
    if (!this.#hasViews) throw new DeclarationError('missingGrid', 'setView()', 'give the room a `viewRadius`');
    if (!(radius >= 0 && grid.cellsAround(radius) <= MOST_VIEW_CELLS)) {
      throw new RangeError(`A view of radius ${radius} must cover 0 to ${MOST_VIEW_CELLS} cells; raise grid.cellSize`);
    }
    if (!(centre instanceof Handle)) centre && grid.readPoint(centre as Vector2, new Float64Array(3));
    else if (!this.#realm.store.tableAt(this.#realm.store.slotOf(centre)).plan.position) {
      throw new DeclarationError('notAPosition', centre.archetype.name, 'a centre needs position() or motion()');
    }
  }

  #demandGrid(where: string): Grid {
    if (this.#grid) return this.#grid;
    throw new DeclarationError('missingGrid', where, 'give the room a `grid`');
  }

  #movableSlot(entity: unknown, done: string): number {
    const slot = this.#realm.store.slotOf(entity);
    if (this.#realm.isFixture(slot))
      throw new TypeError(`A ${(entity as Handle).archetype.name} stays with its client, and cannot be ${done}`);
    return slot;
  }

  #tablesWith(shape: Shape): readonly Table[] {
    demandInCatalog(this.#realm.game, shape);
    return this.#realm.store.tablesWith(shape);
  }

  #listen(shape: Shape, add: (table: Table) => Unsubscribe): Unsubscribe {
    return unsubscribeAll(this.#tablesWith(shape).map(add));
  }
}
