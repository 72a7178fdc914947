import type { CodecContext } from '../codec/codec.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { FieldToken, Shape } from '../shape/shapes.ts';
import type { Entity, StepWorld } from '../shape/step.ts';
import type { AnyHandle } from '../world/handle.ts';
import { RosterQuery } from '../world/query.ts';

export type StepWorldParts = Pick<RoomModel, 'store' | 'scopes' | 'audiences' | 'joins' | 'control'>;

/** The room as a step may know it: only what its player is shown, since the step's result is sent to them. */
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
    const { connection } = this;
    const entity = this.parts.store.entityOf(netId);
    return entity && (connection.isOpen ? connection.shows(netId) : this.isPublic(entity)) ? entity : null;
  }

  query(shape: Shape): Iterable<AnyHandle> {
    return new RosterQuery(this.parts.store.tablesWith(shape).map((table) => table.roster));
  }

  nameOf(entity: Entity, token: FieldToken): string | undefined {
    return (entity as AnyHandle).$table.plan.model.memberOf.get(token)?.name;
  }

  /** A player who has dropped is shown nothing, and must still stand on the floor. */
  private isPublic(entity: AnyHandle): boolean {
    const { store, audiences, joins, control } = this.parts;
    const { session } = this.connection;
    const slot = store.slotOf(entity);
    if (!entity.$table.plan.model.description || joins.hides(slot) || !control.mayHold(session, entity)) return false;
    if (store.ownerSlotOf(slot) === session.slot) return true;
    for (let each = slot; each !== 0; each = store.tree.parentOf(each))
      if (audiences.at(each) !== 'everyone') return false;
    return true;
  }
}
