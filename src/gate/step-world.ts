import type { CodecContext } from '../codec/codec.ts';
import { BY_RULE, EVERYONE } from '../room/audiences.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { FieldToken, Shape } from '../shape/shapes.ts';
import type { Entity, StepWorld } from '../shape/step.ts';
import { slotOf } from '../wire/net-id.ts';
import type { AnyHandle } from '../world/handle.ts';
import { RosterQuery } from '../world/query.ts';
import { CREATED } from '../world/rows.ts';

export type StepWorldParts = Pick<
  RoomModel,
  'store' | 'scopes' | 'audiences' | 'teams' | 'teleports' | 'time' | 'joins' | 'control' | 'vantages'
>;

/**
 * The room as a step may know it: only what its player may see, since the step's result is sent to them. That is not
 * the same as what they have been sent, or a client could walk through a wall by dropping or by not reading.
 */
export class ShownWorld implements StepWorld {
  readonly codecContext: CodecContext;
  private readonly parts: StepWorldParts;
  private readonly connection: Connection;

  constructor(parts: StepWorldParts, connection: Connection) {
    this.parts = parts;
    this.connection = connection;
    this.codecContext = parts.store.context;
  }

  body(): AnyHandle | null {
    return this.parts.control.bodyOf(this.connection.session);
  }

  area(): string | null {
    return this.parts.scopes.areaOf(this.connection.session)?.name ?? null;
  }

  find(netId: number): AnyHandle | null {
    const { store, vantages } = this.parts;
    const entity = store.entityOf(netId);
    if (!entity) return null;
    const isNear = this.isSeenFromAfar(netId) || vantages.reachOf(this.connection.session)(slotOf(netId));
    return isNear && this.maySee(entity) ? entity : null;
  }

  query(shape: Shape): Iterable<AnyHandle> {
    const { store, vantages } = this.parts;
    const reaches = vantages.reachOf(this.connection.session);
    const all: Iterable<AnyHandle> = new RosterQuery(store.tablesWith(shape).map((table) => table.roster));
    return [...all].filter(({ netId }) => this.isSeenFromAfar(netId) || reaches(slotOf(netId)));
  }

  nameOf(entity: Entity, token: FieldToken): string | undefined {
    return (entity as AnyHandle).$table.plan.model.memberOf.get(token)?.name;
  }

  /** An owner sees at any distance, and a view reaches somewhat beyond its radius. */
  private isSeenFromAfar(netId: number): boolean {
    const { store, teleports, time } = this.parts;
    const { connection } = this;
    const slot = slotOf(netId);
    if (store.ownerSlotOf(slot) === connection.session.slot) return true;
    return connection.isInView(netId) && !teleports.isAfter(store.tree.rootOf(slot), time.tick - 1);
  }

  /** By its scope and its audience as they are now, and not by distance. */
  private maySee(entity: AnyHandle): boolean {
    const { store, joins, control } = this.parts;
    const { session } = this.connection;
    const slot = store.slotOf(entity);
    if (!entity.$table.plan.model.description || joins.hides(slot)) return false;
    if (store.ownerSlotOf(slot) === session.slot) return true;
    // The game has until the end of its first tick to hide it.
    if (entity.$table.flagsAt(entity.$row) & CREATED) return false;
    if (!control.mayHold(session, entity)) return false;
    for (let each = slot; each !== 0; each = store.tree.parentOf(each)) if (!this.isInAudience(each)) return false;
    return true;
  }

  private isInAudience(slot: number): boolean {
    const { store, audiences, teams } = this.parts;
    const { session } = this.connection;
    const code = store.audienceAt(slot);
    if (code !== BY_RULE) return code === EVERYONE || code === teams.idOf(session);
    try {
      return audiences.rules.get(slot)?.(session.player, store.handleAt(slot)) === true;
    } catch {
      // The tick's own look at the rule reports this.
      return false;
    }
  }
}
