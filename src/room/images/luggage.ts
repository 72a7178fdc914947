import { ValueError } from '../../codec/errors.ts';
import type { Column, RowPlan } from '../../world/columns.ts';
import type { AnyHandle } from '../../world/handle.ts';
import type { RoomModel } from '../model.ts';
import type { Session } from '../session.ts';
import { imageOfSlots, slotsToCapture } from './capture.ts';
import type { Image, ImageEntity, Json } from './image.ts';
import { Matching } from './matching.ts';
import { Restoration } from './restoration.ts';
import { carriedColumns, isPlayers, isSaved, isSavedArchetype } from './stored-fields.ts';
import { namesEntity } from './values.ts';

/** All of a traveller that the database does not have. */
export interface Luggage {
  readonly image: Image;
  /** For each of its entities that their account has: its id there. The image says only what that does not. */
  readonly stored: Readonly<Record<number, number>>;
}

/** An account that is being stored. */
export interface StoredIds {
  idAt(slot: number): number;
  /** 0 for one that it does not have. */
  slotWith(id: number): number;
}

type Parts = Pick<RoomModel, 'store' | 'sessions' | 'scopes' | 'time' | 'entities' | 'containment' | 'audiences'>;
type Fields = ImageEntity['fields'];

const isSavedColumn = ({ model }: RowPlan, { member }: Column): boolean => !!member && isSaved(model, member);

const only = (fields: Fields, isKept: (name: string, value: Json) => boolean): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([name, value]) => isKept(name, value)));

/** Packs a room's travellers, and unpacks those of other rooms. */
export class Porter {
  private readonly parts: Parts;
  /** Fields that came with an entity and that this catalog lacks. They go on with it. */
  private readonly unknown = new WeakMap<AnyHandle, Fields>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** With `among`, it leaves out the contents that are not in that, and all that those contain. */
  pack(session: Session, account: StoredIds | undefined, among?: ReadonlySet<AnyHandle>): Luggage {
    const { store } = this.parts;
    const slots = slotsToCapture(this.parts, [session.player]);
    const image = imageOfSlots(this.parts, slots, carriedColumns);
    const stored: Record<number, number> = {};
    const packed = new Set<number | undefined>([undefined]);
    const isUnsaved = (id: number): boolean => {
      const { model } = store.tableAt(slots[id - 1]).plan;
      return !isPlayers(model) && !isSavedArchetype(model);
    };
    const entities = image.entities.flatMap((entity, index) => {
      const slot = slots[index];
      const { plan } = store.tableAt(slot);
      const isContent = !isPlayers(plan.model);
      if (!packed.has(entity.parent) || (isContent && among?.has(store.handleAt(slot)) === false)) return [];
      packed.add(entity.id);
      if (account && isContent && !isUnsaved(entity.id)) stored[entity.id] = account.idAt(slot);
      const saved = new Set(
        account ? plan.columns.flatMap((each) => (isSavedColumn(plan, each) ? each.name : [])) : [],
      );
      // The database has null for a reference to something unsaved.
      const own = only(entity.fields, (name, value) => !saved.has(name) || namesEntity(value, isUnsaved));
      return { ...entity, fields: { ...this.unknown.get(store.handleAt(slot)), ...own } };
    });
    return { image: { ...image, entities }, stored };
  }

  /**
   * Adds it to a joining player, and returns what it has made. If it throws, it has changed nothing. `account` is one
   * that has filled the player already, and what that says stands.
   */
  unpack({ image, stored }: Luggage, session: Session, account: StoredIds | undefined): AnyHandle[] {
    const { store, entities, audiences, time } = this.parts;
    const matching = new Matching(store.tables, image.renames ?? [], ({ plan }) => carriedColumns(plan));
    const existing = new Map<number, number>();
    /** For a stored entity that is not here: what takes its unsaved contents. */
    const heirs = new Map<number | undefined, number | undefined>();
    const present = image.entities.flatMap((given) => {
      const entity = heirs.has(given.parent) ? { ...given, parent: heirs.get(given.parent) } : given;
      const slot = entity.id in stored ? (account?.slotWith(stored[entity.id]) ?? 0) : undefined;
      if (slot === 0) heirs.set(entity.id, entity.parent);
      if (slot === 0) return [];
      if (slot) existing.set(entity.id, slot);
      const match = matching.of(entity.archetype);
      if (!account || !match || (!slot && entity.parent !== undefined)) return entity;
      const isLoaded = (name: string): boolean => {
        const column = match.columns.get(name);
        return !!column && isSavedColumn(match.table.plan, column);
      };
      return {
        ...entity,
        fields: only(entity.fields, (name, value) => !isLoaded(name) || namesEntity(value, Boolean)),
      };
    });
    const restoration = new Restoration(this.parts, {
      entities: present,
      matching,
      ticksLater: time.tick - image.tick,
      session,
      existing,
      outside: () => null,
      placeRoot: () => {},
    });
    const lost = restoration.skipped.find(({ id, parent }) => parent !== undefined && !existing.has(id));
    if (lost) throw new ValueError(`The traveller has a ${lost.archetype}, for which this room has no place`);
    Array.from(restoration.run());
    const made: AnyHandle[] = [];
    for (const { slot, entity, unknown } of restoration.restored) {
      // Its ids mean nothing outside this image.
      const kept = unknown && only(unknown, (_, value) => !namesEntity(value, Boolean));
      if (kept) this.unknown.set(store.handleAt(slot), kept);
      // The database hides what was inside something hidden and unsaved.
      if (existing.has(entity.id) && !entity.visibleTo) audiences.set(slot, 'everyone');
      if (!existing.has(entity.id) && entity.parent !== undefined) made.push(store.handleAt(slot));
    }
    for (const entity of made) if (entity.exists) entities.announce(store.slotOf(entity));
    return made;
  }
}
