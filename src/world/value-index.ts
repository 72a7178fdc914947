/** Finds entities by the value of one field. */
export class ValueIndex<Entity> {
  private readonly holders = new Map<unknown, Set<Entity>>();

  add(value: unknown, entity: Entity): void {
    const holders = this.holders.get(value);
    if (holders) holders.add(entity);
    else this.holders.set(value, new Set([entity]));
  }

  remove(value: unknown, entity: Entity): void {
    const holders = this.holders.get(value);
    if (holders?.delete(entity) && holders.size === 0) this.holders.delete(value);
  }

  has(value: unknown, entity: Entity): boolean {
    return this.holders.get(value)?.has(entity) === true;
  }

  /** Those that have held the value longest come first. */
  find(value: unknown): Iterable<Entity> {
    return this.holders.get(value) ?? [];
  }
}
