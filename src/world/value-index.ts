import { type Deletable, Roster, RosterQuery } from './query.ts';

/** Finds entities by the value of one field. */
export class ValueIndex<Entity extends Deletable> {
  /** Not sets: finding the first of a `Set` walks past all that were deleted from its front. */
  protected readonly holders = new Map<unknown, Roster<Entity>>();
  protected readonly places = new Map<Entity, number>();

  add(value: unknown, entity: Entity): void {
    let holders = this.holders.get(value);
    if (!holders) this.holders.set(value, (holders = new Roster()));
    this.place(entity, holders.add(entity));
  }

  remove(value: unknown, entity: Entity): void {
    if (!this.has(value, entity)) return;
    const holders = this.holders.get(value) as Roster<Entity>;
    holders.remove(this.places.get(entity) as number);
    this.places.delete(entity);
    if (holders.size === 0) this.holders.delete(value);
    else if (holders.isSparse) holders.compact(this.place);
  }

  has(value: unknown, entity: Entity): boolean {
    return this.holders.get(value)?.entries[this.places.get(entity) as number] === entity;
  }

  /** Those that have held the value longest come first. Nothing may change the index during a loop over them. */
  find(value: unknown): Iterable<Entity> {
    const holders = this.holders.get(value);
    return holders ? new RosterQuery([holders]) : [];
  }

  private readonly place = (entity: Entity, place: number): unknown => this.places.set(entity, place);
}
