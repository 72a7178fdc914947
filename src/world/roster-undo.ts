import type { Deletable, Roster } from './query.ts';
import type { UndoLog } from './undo-log.ts';
import { ValueIndex } from './value-index.ts';

// Clients use rosters and indexes too, and undo nothing, so this is kept apart from them.

function restoreLength(roster: Roster, length: number, size: number): void {
  roster.entries.length = length;
  roster.size = size;
}

function restorePlace(roster: Roster, place: number, entity: Deletable | null, size: number): void {
  roster.entries[place] = entity;
  roster.size = size;
  roster.start = Math.min(roster.start, place);
}

export function keepBeforeAdding(log: UndoLog, roster: Roster): void {
  log.note(restoreLength, roster, roster.entries.length, roster.size);
}

export function keepBeforeRemoving(log: UndoLog, roster: Roster, place: number): void {
  log.note(restorePlace, roster, place, roster.entries[place], roster.size);
}

/** An index whose changes can be undone, with its order. */
export class UndoableIndex<Entity extends Deletable> extends ValueIndex<Entity> {
  private readonly log: UndoLog;

  constructor(log: UndoLog) {
    super();
    this.log = log;
  }

  override add(value: unknown, entity: Entity): void {
    const { log } = this;
    if (log.isOpen) {
      const holders = this.holders.get(value);
      log.keepEntry(this.places, entity);
      if (holders) keepBeforeAdding(log, holders);
      else log.keepEntry(this.holders, value);
    }
    super.add(value, entity);
  }

  override remove(value: unknown, entity: Entity): void {
    const { log } = this;
    if (log.isOpen && this.has(value, entity)) {
      const holders = this.holders.get(value) as Roster<Entity>;
      log.keepEntry(this.holders, value);
      log.keepEntry(this.places, entity);
      keepBeforeRemoving(log, holders, this.places.get(entity) as number);
      log.note(this.restoreGaps, holders, holders.entries, holders.start);
    }
    super.remove(value, entity);
  }

  /** A removal may have closed the gaps. */
  private readonly restoreGaps = (holders: Roster<Entity>, entries: (Entity | null)[], start: number): void => {
    holders.start = start;
    if (holders.entries === entries) return;
    holders.entries = entries;
    for (const [place, entity] of entries.entries()) if (entity) this.places.set(entity, place);
  };
}
