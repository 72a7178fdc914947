import { loadValue } from '../codec/codec.ts';
import { netIdOf, SLOT_COUNT, slotOf } from '../wire/net-id.ts';
import type { Column } from './columns.ts';
import type { UndoLog } from './undo-log.ts';

/** Stands for a saved entity that is not in the room. A field keeps it, and reads null, until the entity is back. */
export class Absent {
  /** It has slot 0, and so travels as no entity. */
  readonly netId: number;

  /** `number` is above 0. */
  constructor(number: number) {
    this.netId = netIdOf(0, number);
  }
}

/** Which fields refer to each entity, so that its deletion can reach them. Fields that hold no reference never come here. */
export class References {
  /** Hears that a field which holds parts has taken one, or let go of it. */
  onPart: ((netId: number, holderSlot: number) => void) | undefined;
  /** By the target's net id, then by the holder's column and slot: how many times it is referred to there. */
  private readonly holders = new Map<number, Map<number, number>>();
  private readonly exists: (netId: number) => unknown;
  private readonly log: UndoLog;
  // The arguments of `count`, kept here so that a write makes no closure.
  private holder = 0;
  private step = 0;
  private isPart = false;
  private allExist = true;

  constructor(exists: (netId: number) => unknown, log: UndoLog) {
    this.exists = exists;
    this.log = log;
  }

  get isEmpty(): boolean {
    return this.holders.size === 0;
  }

  /** Whether a field may keep this id, which is not 0: it is a live entity's, or an `Absent`'s. */
  lasts(netId: number): boolean {
    return slotOf(netId) === 0 || this.exists(netId) !== null;
  }

  isHeld(netId: number): boolean {
    return this.holders.has(netId);
  }

  /** Counts the references in a stored value or entry. Returns false if one of them is dead already. */
  add(slot: number, column: Column, stored: unknown): boolean {
    return this.count(slot, column, stored, 1);
  }

  remove(slot: number, column: Column, stored: unknown): void {
    this.count(slot, column, stored, -1);
  }

  /** Forgets a deleted entity, and visits each field that referred to it. */
  release(netId: number, visit: (slot: number, column: number) => void): void {
    const holders = this.holders.get(netId);
    if (!holders) return;
    this.log.unset(this.holders, netId);
    for (const holder of holders.keys()) visit(slotOf(holder), Math.floor(holder / SLOT_COUNT));
  }

  /** Visits each field that refers to any of these, once. */
  visitHolders(netIds: Iterable<number>, visit: (slot: number, column: number) => void): void {
    const found = new Set<number>();
    for (const netId of netIds) for (const holder of this.holders.get(netId)?.keys() ?? []) found.add(holder);
    for (const holder of found) visit(slotOf(holder), Math.floor(holder / SLOT_COUNT));
  }

  /** How many references there are in all. */
  total(): number {
    let total = 0;
    for (const holders of this.holders.values()) for (const count of holders.values()) total += count;
    return total;
  }

  private count(slot: number, column: Column, stored: unknown, step: number): boolean {
    this.holder = column.index * SLOT_COUNT + slot;
    this.step = step;
    this.isPart = column.member?.definition.part !== undefined;
    this.allExist = true;
    loadValue(column.codecs[0], stored, this.countOne);
    return this.allExist;
  }

  private readonly countOne = (netId: number): void => {
    if (!this.lasts(netId)) {
      this.allExist = false;
      return;
    }
    if (this.isPart) this.onPart?.(netId, slotOf(this.holder));
    let holders = this.holders.get(netId);
    if (!holders) this.log.set(this.holders, netId, (holders = new Map()));
    const count = (holders.get(this.holder) ?? 0) + this.step;
    if (count > 0) this.log.set(holders, this.holder, count);
    else this.log.unset(holders, this.holder);
    if (holders.size === 0) this.log.unset(this.holders, netId);
  };
}
