import { Holder } from '../../src/protocol/records.ts';
import { WireError } from '../../src/wire/errors.ts';
import { LAST_GENERATION, netIdOf, PROVISIONAL_SLOT, readNetId } from '../../src/wire/net-id.ts';
import type { ByteReader } from '../../src/wire/reader.ts';
import type { Replica } from './replica.ts';
import type { LeaveReason, Row } from './row.ts';
import type { SectionReader } from './section-reader.ts';
import type { Transaction } from './transaction.ts';

/** Up to here, a place for every slot costs at most 1 MB. */
const DENSE_SLOTS = 2 ** 17;

/** Decodes the records that say which entities a client has, and whose they are. */
export class EntityReader {
  /** Counts frames, over all connections. */
  frame = 0;
  private readonly replica: Replica;
  private readonly transaction: Transaction;
  private readonly sections: SectionReader;
  private playerId = 0;
  /** The first frame of this connection, until its first view is complete. */
  private firstFrame = 0;

  constructor(replica: Replica, transaction: Transaction, sections: SectionReader) {
    this.replica = replica;
    this.transaction = transaction;
    this.sections = sections;
  }

  beginConnection(playerId: number): void {
    this.playerId = playerId;
    this.firstFrame = this.frame + 1;
  }

  /** `code` is the op, less `Op.enter`. */
  enter(reader: ByteReader, slot: number, code: number): void {
    const { replica, frame } = this;
    const { effects } = this.transaction;
    const holder = code % 3;
    const table = replica.tables[(code - holder) / 3];
    const generation = reader.varUInt();
    if (!table?.layout || slot === 0 || slot >= PROVISIONAL_SLOT || generation > LAST_GENERATION)
      throw new WireError('an entity is out of range');
    const mine = holder === Holder.viewer;
    const ownerId = mine ? this.playerId : holder === Holder.other ? readNetId(reader) : 0;
    const epoch = mine ? reader.varUInt() : 0;
    const created = mine ? replica.provisional.get(reader.varUInt()) : undefined;
    const before = replica.bySlot[slot];
    if (before?.enteredIn === frame && before.rosterPlace < 0) throw new WireError('an entity enters twice');
    const known = before?.generation === generation ? before : created;
    if (before && before !== known) this.displace(before);
    const { sections } = table.layout;

    if (known) {
      if (known.table !== table) throw new WireError('an entity has changed its archetype');
      const gained = mine && !known.mine;
      this.confirm(known, slot, generation);
      if (effects.parents || !replica.families.isEmpty) this.setParent(known, 0);
      this.setShared(known, false);
      this.setOwner(known, ownerId, mine, epoch, known !== before);
      for (const section of sections)
        if (!known.hides(section))
          this.sections.set(reader, known, section, section.mask, section.audience === 'owner' && gained);
      return;
    }
    const row = replica.allocate(table);
    effects.entered.push(row);
    // A store far past its end would turn the array into a hash table.
    if (slot > replica.bySlot.length && slot < DENSE_SLOTS) replica.bySlot.length = slot;
    replica.bySlot[slot] = row;
    row.slot = slot;
    row.generation = generation;
    row.ownerId = ownerId;
    row.mine = mine;
    row.epoch = epoch;
    row.enteredIn = frame;
    for (let i = 0; i < sections.length; i++) if (!row.hides(sections[i])) this.sections.fill(reader, row, sections[i]);
  }

  /** An entity may leave one cell's view and enter another's in one frame. Then it stays. */
  leave(slot: number, reason: LeaveReason): void {
    const row = this.replica.bySlot[slot];
    if (row && row.enteredIn !== this.frame) this.transaction.effects.leave(row, reason);
  }

  setOwner(row: Row, ownerId: number, mine: boolean, epoch: number, quietly = false): void {
    const before = { ownerId: row.ownerId, mine: row.mine, epoch: row.epoch };
    if (before.ownerId === ownerId && before.mine === mine && before.epoch === epoch) return;
    const { undo, transferred } = this.transaction.effects;
    undo.push(() => Object.assign(row, before));
    Object.assign(row, { ownerId, mine, epoch });
    if (!quietly) transferred.push(row);
  }

  /** The row's team fields follow, whole. */
  share(reader: ByteReader, row: Row): void {
    this.setShared(row, true);
    for (const section of row.table.layout?.teamSections ?? []) {
      if (row.enteredIn === this.frame && row.rosterPlace < 0) this.sections.fill(reader, row, section);
      else this.sections.set(reader, row, section, section.mask);
    }
  }

  /** This player is no longer a teammate. With 0, nobody is. */
  partFrom(playerId: number): void {
    for (const { layout, roster } of this.replica.tables) {
      for (const handle of layout?.teamSections.length ? roster.entries : []) {
        const row = handle?.$row;
        if (row?.shared && (playerId === 0 || row.ownerId === playerId)) this.setShared(row, false);
      }
    }
  }

  /** It must come before a change of owner, which may show or hide team fields too. */
  setShared(row: Row, shared: boolean): void {
    if (!row.table.layout?.teamSections.length) return;
    const { effects } = this.transaction;
    const before = row.shared;
    if (!effects.hadTeamFields?.has(row)) (effects.hadTeamFields ??= new Map()).set(row, before || row.mine);
    effects.undo.push(() => (row.shared = before));
    row.shared = shared;
  }

  setParent(row: Row, parentId: number): void {
    if (!row.table.isSkipped) (this.transaction.effects.parents ??= new Map()).set(row, parentId);
  }

  /** The first view is complete, so what has not entered on this connection is no longer in view. */
  dropAbsent(): void {
    const { firstFrame } = this;
    if (firstFrame === 0) return;
    const { effects } = this.transaction;
    this.firstFrame = 0;
    effects.undo.push(() => (this.firstFrame = firstFrame));
    for (const { roster } of this.replica.tables) {
      for (const handle of roster.entries) {
        const row = handle?.$row;
        if (row && row.enteredIn >= 0 && row.enteredIn < firstFrame && !row.leaving) effects.leave(row, 'left');
      }
    }
  }

  /** A slot is used again only once its last holder has been deleted. */
  private displace(row: Row): void {
    const { effects } = this.transaction;
    effects.leave(row, 'deleted');
    effects.undo.push(() => (this.replica.bySlot[row.slot] = row));
  }

  /** Keeps a row that has entered again, or that this client created and the room has now placed. */
  private confirm(row: Row, slot: number, generation: number): void {
    const { bySlot, provisional } = this.replica;
    const { effects } = this.transaction;
    const { undo } = effects;
    const before = { slot: row.slot, generation: row.generation, enteredIn: row.enteredIn };
    undo.push(() => Object.assign(row, before));
    Object.assign(row, { slot, generation, enteredIn: this.frame, leaving: null });
    if (before.slot !== PROVISIONAL_SLOT) return;
    bySlot[slot] = row;
    provisional.delete(before.generation);
    undo.push(() => {
      bySlot[slot] = undefined;
      provisional.set(before.generation, row);
    });
    (effects.confirmed ??= new Map()).set(netIdOf(PROVISIONAL_SLOT, before.generation), row.handle.netId);
  }
}
