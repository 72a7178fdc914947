import { INSPECT } from './showing.ts';

export interface Deletable {
  readonly exists: boolean;
}

/**
 * The live handles of one archetype, oldest first. A removal leaves a gap, and gaps are closed between ticks
 * into a new array, so a loop that is under way is never disturbed.
 */
export class Roster<Entity extends Deletable = Deletable> {
  entries: (Entity | null)[] = [];
  size = 0;
  /** Only gaps come before this place, so taking the oldest again and again never walks them twice. */
  start = 0;

  /** Returns the place to give to `remove`. */
  add(entity: Entity): number {
    this.size++;
    return this.entries.push(entity) - 1;
  }

  remove(place: number): void {
    this.size--;
    this.entries[place] = null;
    while (this.entries[this.start] === null) this.start++;
  }

  get isSparse(): boolean {
    return this.entries.length > this.size * 2 + 32;
  }

  /** Closes the gaps, and tells each entity its new place. */
  compact(moved: (entity: Entity, place: number) => void): void {
    this.entries = this.entries.filter((entity) => entity !== null);
    this.start = 0;
    (this.entries as Entity[]).forEach(moved);
  }
}

class QueryIterator<Entity extends Deletable> implements Iterator<Entity> {
  private readonly rosters: readonly Roster<Entity>[];
  private readonly lists: (Entity | null)[][];
  private readonly ends: number[];
  private readonly result: { done: boolean; value: Entity | undefined } = { done: false, value: undefined };
  private list = 0;
  private place = 0;

  constructor(rosters: readonly Roster<Entity>[]) {
    this.rosters = rosters;
    this.lists = rosters.map((roster) => roster.entries);
    this.ends = this.lists.map((entries) => entries.length);
  }

  next(): IteratorResult<Entity> {
    const { result } = this;
    for (; this.list < this.lists.length; this.list++, this.place = 0) {
      const entries = this.lists[this.list];
      const roster = this.rosters[this.list];
      if (this.place < roster.start && entries === roster.entries) this.place = roster.start;
      while (this.place < this.ends[this.list]) {
        // It is past the end if a creation was undone since the loop began.
        const entity = entries[this.place++] ?? null;
        // A loop that outlived a compaction holds an array that no longer hears of removals.
        if (entity === null || (entries !== roster.entries && !entity.exists)) continue;
        result.value = entity;
        return result as IteratorResult<Entity>;
      }
    }
    return { done: true, value: undefined };
  }
}

/** A live set of entities. A loop over it skips what is deleted meanwhile, and does not visit what is created. */
export interface Query<Entity> extends Iterable<Entity> {
  readonly count: number;
  first(): Entity | undefined;
}

export class RosterQuery<Entity extends Deletable> implements Query<Entity> {
  private readonly rosters: readonly Roster<Entity>[];

  constructor(rosters: readonly Roster<Entity>[]) {
    this.rosters = rosters;
  }

  get count(): number {
    return this.rosters.reduce((sum, roster) => sum + roster.size, 0);
  }

  first(): Entity | undefined {
    return this[Symbol.iterator]().next().value;
  }

  [Symbol.iterator](): Iterator<Entity> {
    return new QueryIterator(this.rosters);
  }

  [INSPECT](): Entity[] {
    return [...this];
  }
}
